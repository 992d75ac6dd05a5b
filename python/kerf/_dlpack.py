"""Reading the capsule of an array that speaks DLPack."""

import ctypes
from typing import Any

HOST_DEVICES = (1, 3)  # ordinary and pinned memory
CARD_DEVICES = (2, 13)  # a card's own and managed memory
_LEGACY_DEFAULT_STREAM = 1
_TYPE_NAMES = {
    0: "int{}",
    1: "uint{}",
    2: "float{}",
    4: "bfloat{}",
    5: "complex{}",
    6: "bool",
    10: "float8_e4m3fn",
    12: "float8_e5m2",
}


class Tensor(ctypes.Structure):
    """A DLTensor."""

    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("sizes", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )

    def type_name(self) -> str:
        name = _TYPE_NAMES.get(self.code, f"DLPack's type {self.code}").format(self.bits)
        return name if self.lanes == 1 else f"{name}x{self.lanes}"

    def is_contiguous(self) -> bool:
        step = 1
        for axis in reversed(range(self.rank if self.strides else 0)):
            if self.sizes[axis] > 1 and self.strides[axis] != step:
                return 0 in self.sizes[: self.rank]
            step *= self.sizes[axis]
        return True


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def read(value: Any) -> tuple[Tensor, object]:
    """Return the array's description, with the capsule that keeps it valid."""
    on_card = value.__dlpack_device__()[0] in CARD_DEVICES
    capsule = value.__dlpack__(stream=_LEGACY_DEFAULT_STREAM) if on_card else value.__dlpack__()
    return Tensor.from_address(_capsule_pointer(capsule, b"dltensor")), capsule
