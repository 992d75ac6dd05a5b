"""Arrays of any library, and the ways in which their content reaches kerf."""

import contextlib
import ctypes
import functools
import math
import numbers
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _dlpack, _driver
from ._errors import misuse

# The names that NumPy and PyTorch have for kerf's types.
TYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
}
TYPES |= {f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}
_PAIRS = {"complex64": "f32", "complex128": "f64"}


def type_bytes(name: str) -> int:
    return 1 if name.startswith("f8") else int(name.lstrip("bfiu")) // 8


class Array(NamedTuple):
    """Elements with no gaps between them."""

    owner: object  # keeps the memory alive
    pointer: int
    type: str
    shape: tuple[int, ...]
    card: int | None  # None on the host
    writable: bool

    def size(self) -> int:
        """Return the number of bytes."""
        return math.prod(self.shape) * type_bytes(self.type)

    def memory(self) -> memoryview:
        return memoryview((ctypes.c_char * self.size()).from_address(self.pointer)).cast("B")


def library_of(value: object) -> Any:
    """Return the module of a tensor or an array of PyTorch, CuPy or NumPy, and otherwise None."""
    for name, kind in ("torch", "Tensor"), ("cupy", "ndarray"), ("numpy", "ndarray"):
        if isinstance(value, getattr(sys.modules.get(name), kind, ())):
            return sys.modules[name]
    return None


def as_number(value: Any) -> bool | int | float | None:
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if issubclass(type(value), getattr(sys.modules.get("numpy"), "generic", ())):
        return as_number(value.item())
    return None


def as_array(name: str, value: Any) -> Array:
    library, writable = getattr(library_of(value), "__name__", ""), True
    owner, card = value, None
    if library == "torch" and value.device.type in ("cpu", "cuda") and not value.is_sparse:
        pointer, type_name, contiguous = (
            value.data_ptr(),
            str(value.dtype).removeprefix("torch."),
            value.is_contiguous(),
        )
        shape, card = tuple(value.shape), value.device.index if value.is_cuda else None
    elif library == "cupy":
        pointer, type_name, contiguous = value.data.ptr, value.dtype.name, value.flags.c_contiguous
        shape, card = value.shape, value.device.id
    elif library == "numpy":
        pointer, type_name, contiguous = value.ctypes.data, value.dtype.name, value.flags.c_contiguous
        shape, writable = value.shape, value.flags.writeable
        type_name = type_name if value.dtype.isnative else "byte-swapped " + type_name
    elif (
        library == ""
        and hasattr(value, "__dlpack__")
        and value.__dlpack_device__()[0] in _dlpack.HOST_DEVICES + _dlpack.CARD_DEVICES
    ):
        tensor, owner = _dlpack.read(value)
        pointer, type_name, contiguous = tensor.data + tensor.byte_offset, tensor.type_name(), tensor.is_contiguous()
        shape, card = (
            tuple(tensor.sizes[: tensor.rank]),
            tensor.device_id if tensor.device_type in _dlpack.CARD_DEVICES else None,
        )
    else:
        raise misuse(
            f"{name} is a {type(value).__name__}, and must be a number, None, a dict for a struct, or a dense array on the host or a GPU"
        )
    if not contiguous:
        raise misuse(f"{name} is a view that is not contiguous: pass {name}.contiguous(), or ascontiguousarray({name})")
    if type_name in _PAIRS:
        return Array(owner, pointer, _PAIRS[type_name], (*shape, 2), card, writable)
    if type_name not in TYPES and type_name != "bool":
        raise misuse(f"{name} holds {type_name}, which kerf has no type for")
    return Array(owner, pointer, TYPES.get(type_name, "u8"), shape, card, writable)


def converted(value: Any, like: Any) -> Any:
    """Return a right answer with no gaps, and with the element type of like where the libraries can tell it."""
    own, other = library_of(value), library_of(like)
    library = own or (None if hasattr(value, "__dlpack__") else other)
    if [getattr(each, "__name__", "") for each in (own, other)] == ["numpy", "torch"] and value.dtype.isbuiltin == 1:
        library, value = other, value.copy()  # NumPy has no bf16 to convert to
    if library is None:
        return value
    dtype = getattr(like, "dtype", None)
    dtype = dtype if library is other else getattr(library, str(dtype).removeprefix("torch."), None)
    if library.__name__ == "torch":
        return library.as_tensor(value, dtype=dtype).detach().contiguous()
    return library.ascontiguousarray(value, dtype=dtype)


def copy_of(value: Any) -> Any:
    return value.clone() if hasattr(value, "clone") else value.copy() if hasattr(value, "copy") else value


def current_stream(library: Any, card: int) -> Callable[[], int]:
    """Return a function that gives the stream on which a library now works."""
    if getattr(library, "__name__", "") == "torch":
        return functools.partial(library._C._cuda_getCurrentRawStream, card)
    if getattr(library, "__name__", "") == "cupy":
        return lambda: int(library.cuda.get_current_stream(card).ptr)
    return int


def lend(array: Array, on_host: bool, cleanup: contextlib.ExitStack) -> dict[str, Any]:
    """Return where kerf finds the content until the cleanup: in the card's memory, or else in a file that has no name."""
    if array.card is None or array.size() == 0:
        return {"file": _memory_file(array.memory(), cleanup)}
    with _driver.context(array.card):
        _driver.call("cuCtxSynchronize")
        if on_host:
            content = ctypes.create_string_buffer(array.size())
            _driver.call("cuMemcpyDtoH_v2", content, array.pointer, array.size())
            return {"file": _memory_file(memoryview(content), cleanup)}
        with contextlib.suppress(_driver.DriverError):
            return {"card": _driver.export(array.pointer)}
        # Expandable segments and asynchronous pools cannot be exported.
        copy = _driver.get("cuMemAlloc_v2", array.size())
        cleanup.callback(_free, array.card, copy)
        _driver.call("cuMemcpyDtoD_v2", copy, array.pointer, array.size())
        _driver.call("cuCtxSynchronize")
        return {"card": _driver.export(copy)}


def _free(card: int, pointer: int) -> None:
    with _driver.context(card):
        _driver.call("cuMemFree_v2", pointer)


def _memory_file(content: memoryview, cleanup: contextlib.ExitStack) -> str:
    close_on_exec = 1
    descriptor = ctypes.CDLL(None).memfd_create(b"kerf", close_on_exec)  # conda's Python has no os.memfd_create
    file = cleanup.enter_context(os.fdopen(descriptor, "wb"))
    file.write(content)
    file.flush()
    return f"/proc/{os.getpid()}/fd/{file.fileno()}"
