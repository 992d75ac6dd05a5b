"""Calling a kernel as a function."""

import contextlib
import itertools
import struct
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _arrays, _client, _torch_op
from ._arguments import Arguments, Parameter, by_parameter
from ._binding import Binding
from ._errors import KernelError, misuse

_MOST_BINDINGS = 4096
_handles = itertools.count()


class Launcher:
    """A function that launches kernels.

    With arrays on a GPU it queues them in this process, on the current stream. With arrays on the host
    they run in kerf's worker, on the GPU or else the emulator, and the results are written back.
    """

    def __init__(self) -> None:
        # Text, since torch.compile would make a number that varies a symbol.
        self._handle = f"kernel{next(_handles)}"
        _torch_op.launchers[self._handle] = weakref.proxy(self)
        weakref.finalize(self, _torch_op.launchers.pop, self._handle)
        self._forget()

    def _forget(self) -> None:
        """Drop what was compiled, so that the next call reads the source again."""
        self._bindings: dict[tuple[Any, ...] | None, tuple[Binding, Callable[[], int]]] = {}
        # The numbers whose every value a Binding holds for: by name, and as a flag for each parameter.
        self._free_names: Sequence[str] = ()
        self._free: list[bool] = []
        self._known_parameters: list[Parameter] | None = None
        self._variants: dict[str, Launcher] = {}

    def _title(self) -> str:
        raise NotImplementedError

    def _read_parameters(self) -> list[Parameter] | None:
        """Return None if the source does not show them."""
        raise NotImplementedError

    def _target(self, arguments: Arguments) -> dict[str, Any]:
        """Return the parameters of a request that say what to launch."""
        raise NotImplementedError

    def with_params(self, params: Mapping[str, Any]) -> "Launcher":
        """Return the same kernel with these values of its parameters."""
        raise NotImplementedError

    def _variant(self, params: Mapping[str, Any]) -> "Launcher":
        key = repr(params)
        if key not in self._variants:
            self._variants[key] = self.with_params(params)
        return self._variants[key]

    def _parameters(self, count: int) -> list[Parameter]:
        if self._known_parameters is None:
            self._known_parameters = self._read_parameters()
        if self._known_parameters is None:
            return [Parameter(f"arg{i + 1}", "", True) for i in range(count)]
        return self._known_parameters

    def __call__(
        self,
        /,
        *values: Any,
        params: Mapping[str, Any] | None = None,
        args: Mapping[str, Any] | None = None,
        **named: Any,
    ) -> None:
        """Launch with these arguments, by position or by name. args holds any that is itself called params or args."""
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_compiling():
            _torch_op.trace(torch, self._handle, params, values, {**named, **(args or {})})
        elif params is not None:
            self._variant(params)(*values, args=args, **named)
        elif named or args:
            self._launch_named(
                by_parameter(self._title(), self._parameters(len(values)), values, {**named, **(args or {})})
            )
        else:
            self._launch(values, torch and torch.Tensor)

    def _launch(self, values: Sequence[Any], tensor: Any) -> None:
        """Launch at once if these are PyTorch's tensors and plain numbers, of sizes that have been seen."""
        key: list[Any] = []
        numbers = []
        for value, is_free in zip(values, self._free):  # noqa: B905 (strict is slower)
            kind = type(value)
            if kind is int or kind is float or kind is bool:
                key.append(is_free or (value, kind))
                numbers.append(value)
            elif tensor and isinstance(value, tensor) and value.is_contiguous():
                key.append((value.dtype, value.shape, value.get_device()))
                numbers.append(value.data_ptr())
            elif value is None:
                key.append(None)
            else:
                break
        quick_key = tuple(key) if len(key) == len(values) else None
        if known := self._bindings.get(quick_key):
            try:
                return known[0].launch(numbers, known[1]())
            except (struct.error, OverflowError):
                pass  # kerf converts the number, or says what is wrong with it
        self._launch_named(by_parameter(self._title(), self._parameters(len(values)), values, {}), quick_key)

    def _launch_named(self, given: dict[str, Any], quick_key: tuple[Any, ...] | None = None) -> None:
        arguments = Arguments(self._parameters(len(given)), given)
        card = arguments.card()
        if card is None:
            self._launch_in_worker(arguments)
            return
        for name, array in arguments.arrays.items():
            if array.card is None:
                raise misuse(f"{name} is on the host, and the other arrays are on cuda:{card}")
        names = list(arguments.leaves)
        values = [
            arguments.numbers[name] if name in arguments.numbers else arguments.arrays[name].pointer for name in names
        ]
        library = next(filter(None, map(_arrays.library_of, arguments.leaves.values())), None)
        shapes = (
            repr(arguments.args),
            card,
            library,
            *[(array.type, array.shape) for array in arguments.arrays.values()],
        )

        def key(free: Sequence[str]) -> tuple[Any, ...]:
            return (*shapes, *[name in free or repr(number) for name, number in arguments.numbers.items()])

        known = self._bindings.get(key(self._free_names))
        with contextlib.suppress(struct.error, OverflowError):
            if known:
                known[0].launch(values, known[1]())
                if quick_key:
                    self._bindings[quick_key] = known
                return
        layout = _client.request(
            "bind", self._target(arguments) | {"arguments": arguments.describe(), "device": f"cuda:{card}"}
        )
        stream = _arrays.current_stream(library, card)
        # The layout has this call's own numbers in it already, converted as kerf does that.
        Binding(layout, names, [], card, library).launch(values, stream())
        if len(self._bindings) > _MOST_BINDINGS or layout["free"] != self._free_names:
            self._bindings.clear()
        self._free_names = layout["free"]
        self._bindings[key(self._free_names)] = Binding(layout, names, self._free_names, card, library), stream
        self._free = [p.name in self._free_names for p in arguments.parameters]

    def _launch_in_worker(self, arguments: Arguments) -> None:
        arguments.join_aliases()
        files = {}
        with contextlib.ExitStack() as cleanup:

            def more(name: str, array: _arrays.Array) -> dict[str, Any]:
                data = _arrays.lend(array, True, cleanup)
                if name not in arguments.writable or not array.writable:
                    return {"data": data, "role": "in"}
                files[data["file"]] = array
                return {"data": data, "role": "state"}

            result = _client.request("call", self._target(arguments) | {"arguments": arguments.describe(more)})[
                "results"
            ][0]
            if result["status"] not in ("ok", "unchecked"):
                raise KernelError(f"{result['status']}: {result['message']}")
            for path, array in files.items():
                with open(path, "rb") as file:
                    file.readinto(array.memory())
