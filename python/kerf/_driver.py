"""The few functions of NVIDIA's driver that must be called in this process."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

from ._errors import MachineError

_LIBRARY = "libcuda.so.1"


class DriverError(MachineError):
    """A call of the driver's that failed."""


class MemoryHandle(ctypes.Structure):
    """A CUipcMemHandle."""

    _fields_ = (("bytes", ctypes.c_ubyte * 64),)


@functools.cache
def library() -> ctypes.CDLL:
    try:
        driver = ctypes.CDLL(_LIBRARY)
    except OSError:
        raise MachineError(f"this needs a GPU, and no NVIDIA driver is installed ({_LIBRARY} was not found)") from None
    if status := driver.cuInit(0):
        raise MachineError(f"this needs a GPU, and the NVIDIA driver does not start (CUDA error {status})")
    return driver


def describe(status: int) -> str:
    text = ctypes.c_char_p()
    library().cuGetErrorString(status, ctypes.byref(text))
    return (text.value or b"CUDA error %d" % status).decode()


def prepared(name: str, *args: Any) -> Callable[[], None]:
    """Return a call that is quick to make. Each int is passed as 64 bits, which suits both pointers and C's int."""
    function, converted = (
        getattr(library(), name),
        [ctypes.c_uint64(arg) if isinstance(arg, int) else arg for arg in args],
    )

    def make() -> None:
        if status := function(*converted):
            raise DriverError(f"{name}: {describe(status)}")

    return make


def call(name: str, *args: Any) -> None:
    prepared(name, *args)()


def get(name: str, *args: Any) -> int:
    """Call a function whose first argument is where its result goes."""
    result = ctypes.c_uint64()
    call(name, ctypes.byref(result), *args)
    return result.value


@functools.cache
def primary_context(card: int) -> int:
    return get("cuDevicePrimaryCtxRetain", card)


@contextlib.contextmanager
def context(card: int) -> Iterator[None]:
    """Make the context that PyTorch and CuPy use the current one."""
    call("cuCtxPushCurrent_v2", primary_context(card))
    try:
        yield
    finally:
        get("cuCtxPopCurrent_v2")


def has_context(card: int) -> bool:
    """Report whether this process has a context on the card, without starting the driver."""
    try:
        driver = ctypes.CDLL(_LIBRARY, mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    flags, active = ctypes.c_uint(), ctypes.c_int()
    return driver.cuDevicePrimaryCtxGetState(card, ctypes.byref(flags), ctypes.byref(active)) == 0 and active.value != 0


def card_uuid(card: int) -> str:
    data = ctypes.create_string_buffer(16)
    call("cuDeviceGetUuid_v2", data, card)
    return "GPU-" + "-".join(data.raw[start:end].hex() for start, end in ((0, 4), (4, 6), (6, 8), (8, 10), (10, 16)))


def export(pointer: int) -> dict[str, Any]:
    """Describe memory of the current context so that another process can open it."""
    start, handle = ctypes.c_uint64(), MemoryHandle()
    call("cuMemGetAddressRange_v2", ctypes.byref(start), None, pointer)
    call("cuIpcGetMemHandle", ctypes.byref(handle), start)
    return {"handle": bytes(handle).hex(), "offset": pointer - start.value}


def open_exported(exported: dict[str, Any], cleanup: contextlib.ExitStack) -> int:
    """Map another process's memory until the cleanup."""
    lazy_peer_access = 1
    start = get(
        "cuIpcOpenMemHandle_v2", MemoryHandle.from_buffer_copy(bytes.fromhex(exported["handle"])), lazy_peer_access
    )
    cleanup.callback(call, "cuIpcCloseMemHandle", start)
    return start + int(exported["offset"])
