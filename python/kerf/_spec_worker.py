"""Runs the Python functions of a spec. kerf starts this in a process of its own, and sends it one request a line."""

import contextlib
import functools
import importlib
import importlib.util
import inspect
import io
import json
import math
import mmap
import os
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, TextIO

from . import _arrays, _driver
from ._timer import Timer

_IMPORTS_TORCH = re.compile(rb"^\s*(from\s+torch\b|import\s.*\btorch\b)", re.MULTILINE)
_LIBRARY_NAMES = {own: name for name, own in _arrays.TYPES.items()}


class _CardBytes:
    def __init__(self, pointer: int, size: int) -> None:
        self.__cuda_array_interface__ = {"shape": (size,), "typestr": "|u1", "data": (pointer, False), "version": 3}


def _import(files: list[str]) -> Any:
    """Import a file afresh, with the modules beside it."""
    for name, module in list(sys.modules.items()):
        if inspect.ismodule(module) and vars(module).get("__file__") in files:
            del sys.modules[name]
    folder, name = os.path.dirname(files[0]), os.path.basename(files[0]).removesuffix(".py")
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    sys.dont_write_bytecode = True  # a cached file is judged by whole seconds, and could hide an edit
    importlib.invalidate_caches()
    found = importlib.util.spec_from_file_location(name, files[0])
    assert found and found.loader
    module = importlib.util.module_from_spec(found)
    sys.modules.setdefault(name, module)
    found.loader.exec_module(module)
    return module


class _Worker:
    def __init__(self) -> None:
        self._modules: dict[str, tuple[str, Any]] = {}  # by path, each with its digest
        self._cleanup = contextlib.ExitStack()
        self._card: int | None = None

    def load(self, call: dict[str, Any], card: str) -> dict[str, Any]:
        path = call["files"][0]
        with open(path, "rb") as file:
            uses_torch = _IMPORTS_TORCH.search(file.read())
        self._library: Any = importlib.import_module("torch" if uses_torch else "numpy")
        self._on_card = bool(uses_torch and card and self._library.cuda.is_available())
        if self._on_card and self._card is None:
            self._card = next(i for i in range(_driver.get("cuDeviceGetCount")) if _driver.card_uuid(i) == card)
            self._library.cuda.set_device(self._card)
            self._library.cuda.synchronize()
        if self._modules.get(path, ("",))[0] != call["digest"]:
            self._modules[path] = call["digest"], _import(call["files"])
        self._function: Callable[..., Any] = functools.reduce(
            getattr, call["function"].split("."), self._modules[path][1]
        )
        known = [*(call["buffers"] or ()), *call["numbers"]]
        wanted = inspect.signature(self._function).parameters.values()
        for p in wanted:
            if p.name not in known and p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
                raise TypeError(f"{call['function']} takes {p.name}, and the spec can give it {', '.join(known)}")
        self._takes = [name for name in known if any(p.name == name or p.kind is p.VAR_KEYWORD for p in wanted)]
        return {"takes": self._takes, "on_card": self._on_card}

    def open(self, call: dict[str, Any], arrays: dict[str, Any], outputs: list[str] | None) -> None:
        restores: list[tuple[Any, Any]] = []
        opened = {name: self._open_array(array, array.get("card")) for name, array in arrays.items()}
        for name, array in arrays.items():
            if "first" in array:
                restores.append((opened[name], self._open_array(array, array["first"])))
        values = call["numbers"] | opened
        self._outputs = {name: opened[name] for name in outputs or ()}
        self._bound = functools.partial(self._function, **{name: values[name] for name in self._takes})

        def restore() -> None:
            for target, first in restores:
                target.copy_(first)

        if self._on_card:
            self.timer = Timer([self._bound], restore)

    def _open_array(self, array: dict[str, Any], exported: dict[str, Any] | None) -> Any:
        library, name, shape = self._library, _LIBRARY_NAMES[array["type"]], array["shape"]
        size = math.prod(shape) * _arrays.type_bytes(array["type"])
        dtype = getattr(library, name, None) or getattr(importlib.import_module("ml_dtypes"), name)
        if size == 0:
            return library.empty(shape, dtype=dtype, **{"device": "cuda"} if exported else {})
        if exported:
            pointer = _driver.open_exported(exported, self._cleanup)
            return library.as_tensor(_CardBytes(pointer, size), device="cuda").view(dtype).reshape(shape)
        with open(array["file"], "r+b") as file:
            return library.frombuffer(mmap.mmap(file.fileno(), size), dtype=dtype).reshape(shape)

    def call(self) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self._store(self._bound())
        self.check()
        return printed.getvalue()

    def _store(self, returned: Any) -> None:
        names = list(self._outputs)
        if isinstance(returned, Mapping):
            returned = [returned[name] for name in names]
        values = returned if isinstance(returned, tuple | list) else [returned]
        if len(values) != len(names) or not all(
            hasattr(value, "shape") or _arrays.as_number(value) is not None for value in values
        ):
            if set(names) <= set(self._takes):
                return  # it has written them in place
            raise TypeError(
                f"the function must return, or take and write, {' and '.join(names)}; it returned a {type(returned).__name__}"
            )
        for name, value in zip(names, values, strict=True):
            output, value = (
                self._outputs[name],
                self._library.asarray(value.detach() if hasattr(value, "detach") else value),
            )
            if math.prod(value.shape) != math.prod(output.shape):
                raise ValueError(
                    f"{name} has the shape {tuple(output.shape)}, and the function returned {tuple(value.shape)}"
                )
            output[...] = value.reshape(output.shape)

    def check(self) -> None:
        """Wait for the card. After a kernel's fault this fails for good."""
        if self._card is not None:
            _driver.call("cuCtxSynchronize")

    def close(self) -> None:
        for name in "_outputs", "_bound", "timer":
            vars(self).pop(name, None)
        self.check()
        self._cleanup.close()


def serve(requests: TextIO, responses: TextIO) -> None:
    worker = _Worker()
    for line in requests:
        request = json.loads(line)
        method, params = request["method"], request["params"] or {}
        try:
            response = {
                "result": worker.timer.answer(method, params) if "/" in method else getattr(worker, method)(**params)
            }
        except (Exception, SystemExit) as error:  # noqa: BLE001 (kerf shows whatever the user's code raises)
            report = traceback.TracebackException.from_exception(error)
            report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(("<kerf>", "<frozen"))]
            response = {"traceback": "".join(report.format())}
        print(json.dumps(response), file=responses, flush=True)
