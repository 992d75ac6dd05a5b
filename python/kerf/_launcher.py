"""Calling a kernel as a function."""

import contextlib
import itertools
import struct
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from threading import get_ident
from typing import Any

from . import _arrays, _client, _torch_op
from ._arguments import Arguments, Parameter, by_parameter
from ._binding import Binding, Step
from ._errors import KernelError, misuse

_MOST_BINDINGS = 4096
_handles = itertools.count()

# A Key has all that a Binding rests on. That includes the thread, since a Binding keeps a call's arguments in its own memory.
Key = tuple[Any, ...]
# A Binding's launch, and the function that gives the current stream.
Known = tuple[Step, Callable[[], int]]


class Launcher:
    """A function that launches kernels.

    With arrays on a GPU it queues them in this process, on the current stream. With arrays on the host
    they run in kerf's worker, on the GPU or else the emulator, and the results are written back.
    """

    _needs_shapes = False  # of the arrays, and not only their lengths

    def __init__(self) -> None:
        # Text, since torch.compile would make a number that varies a symbol.
        self._handle = f"kernel{next(_handles)}"
        _torch_op.launchers[self._handle] = weakref.proxy(self)
        weakref.finalize(self, _torch_op.launchers.pop, self._handle)
        self._forget()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what belongs to this process."""
        return vars(self) | {"_bindings": {}, "_variants": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Launcher.__init__(self)

    def _forget(self) -> None:
        """Drop what was compiled, so that the next call reads the source again."""
        self._bindings: dict[Key, Known] = {}
        self._names: list[str] = []  # of the parameters, once there is a Binding
        self._tensor_types: tuple[type, ...] = ()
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
        torch = _torch_op.tracing_torch()
        if torch is not None:
            return _torch_op.trace(torch, self._handle, params, values, {**named, **(args or {})})
        if params is not None:
            return self._variant(params)(*values, args=args, **named)
        if named or args:
            named = {**named, **args} if args else named
            rest = self._names[len(values) :]
            if named.keys() != set(rest):
                return self._launch_slowly(values, named)
            values += tuple(map(named.__getitem__, rest))

        # What follows is the cost of a call, for PyTorch's tensors and plain numbers of sizes that have been seen.
        key: list[Any] = [get_ident()]
        numbers = []
        for value, is_free in zip(values, self._free):  # noqa: B905 (strict is slower)
            kind = type(value)
            if kind in self._tensor_types and value.is_contiguous():
                key += value.dtype, value.get_device(), value.shape if self._needs_shapes else value.numel()
                numbers.append(value.data_ptr())
            elif kind is int or kind is float or kind is bool:
                key.append(... if is_free else value)
                numbers.append(value)
            elif value is None:
                key.append(None)
            else:
                return self._launch_slowly(values, {})
        quick_key = (len(values), *key)
        if known := self._bindings.get(quick_key):
            try:
                return known[0](numbers, known[1]())
            except (struct.error, OverflowError):
                pass  # kerf converts the number, or says what is wrong with it
        return self._launch_slowly(values, {}, quick_key if len(values) <= len(self._free) else None)

    def _launch_slowly(self, values: Sequence[Any], named: Mapping[str, Any], quick_key: Key | None = None) -> None:
        torch = sys.modules.get("torch")
        if torch is not None and any(hasattr(value, "fake_mode") for value in (*values, *named.values())):
            return _torch_op.trace(torch, self._handle, None, values, named)  # as under torch.export
        parameters = self._parameters(len(values))
        arguments = Arguments(parameters, by_parameter(self._title(), parameters, values, named))
        if (card := arguments.card()) is None:
            return self._launch_in_worker(arguments)
        self._tensor_types = (torch.Tensor, torch.nn.Parameter) if torch else ()
        known = self._launch_here(arguments, card)
        if quick_key and known:
            self._bindings[quick_key] = known

    def _launch_here(self, arguments: Arguments, card: int) -> Known | None:
        """Launch on the card, and return the Binding that did so if it was there already."""
        for name, array in arguments.arrays.items():
            if array.card is None:
                raise misuse(f"{name} is on the host, and the other arrays are on cuda:{card}")
        names, numbers, arrays = list(arguments.leaves), arguments.numbers, arguments.arrays
        values = [numbers[name] if name in numbers else arrays[name].pointer for name in names]
        library = next(filter(None, map(_arrays.library_of, arguments.leaves.values())), None)

        def key() -> Key:
            shapes = [(array.type, array.shape) for array in arrays.values()]
            fixed = [name in self._free_names or repr(number) for name, number in numbers.items()]
            return repr(arguments.args), get_ident(), card, library, *shapes, *fixed

        if known := self._bindings.get(key()):
            with contextlib.suppress(struct.error, OverflowError):
                known[0](values, known[1]())
                return known
        params = self._target(arguments) | {"arguments": arguments.describe(), "device": f"cuda:{card}"}
        layout = _client.request("bind", params)
        stream = _arrays.current_stream(library, card)
        # The layout has this call's own numbers in it already, converted as kerf does that.
        Binding(layout, names, [], card, library).launch(values, stream())
        if len(self._bindings) > _MOST_BINDINGS or layout["free"] != self._free_names:
            self._bindings.clear()
        self._free_names = layout["free"]
        self._bindings[key()] = Binding(layout, names, self._free_names, card, library).launch, stream
        self._names = [p.name for p in arguments.parameters]
        self._free = [name in self._free_names for name in self._names]
        return None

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
