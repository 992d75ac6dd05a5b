"""Launches in this process, from the layout that kerf's method bind gives."""

import base64
import ctypes
import functools
import struct
from collections.abc import Callable
from typing import Any

from . import _driver
from ._errors import KernelError, misuse

_FORMATS = {"": "Q", "f32": "f", "f64": "d", "i32": "i", "u32": "I", "i64": "q", "u64": "Q"}
_ALIGNMENT = 128  # of a tensor map, which is the most that an argument needs
_MAX_DYNAMIC_SHARED, _CARVEOUT, _LARGE_CLUSTERS = 8, 9, 14  # a function's attributes
_COOPERATIVE, _CLUSTER = 2, 4  # a launch's
_OTHER_CONTEXT = (201, 400)

# A step takes the numbers and addresses of a call, and the stream.
Step = Callable[[list[Any], int], None]


class _Attribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("value", ctypes.c_uint32 * 16))


class _Config(ctypes.Structure):
    _fields_ = (
        ("grid", ctypes.c_uint32 * 3),
        ("block", ctypes.c_uint32 * 3),
        ("shared", ctypes.c_uint32),
        ("stream", ctypes.c_uint64),
        ("attributes", ctypes.POINTER(_Attribute)),
        ("count", ctypes.c_uint32),
    )


@functools.cache
def _module(card: int, image: str) -> int:
    """Load an image for good, since a CUDA graph may hold its kernels."""
    return _driver.get("cuModuleLoadData", base64.b64decode(image))


class Binding:
    """One configuration on one card, for arrays of one size. One thread may use it at a time."""

    def __init__(self, layout: dict[str, Any], names: list[str], free: list[str], card: int, library: Any) -> None:
        self._card, self._library, self._bytes, self._free = card, library, layout["bytes"], free
        self._scratch = [name for name in self._bytes if name not in names]
        if self._scratch and library is None:
            raise misuse(f"{self._scratch[0]} is scratch, which can be allocated only beside arrays of PyTorch or CuPy")
        self._index = {name: i for i, name in enumerate(names + self._scratch)}
        self._steps: list[Step] = []
        with _driver.context(card):
            modules = {name: _module(card, image) for name, image in layout["images"].items()}
            for symbol in layout["symbols"]:
                self._add_symbol(modules[symbol["image"]], symbol["variable"], symbol["buffer"])
            for launch in layout["launches"]:
                for name in launch["zero"]:
                    self._add_zero(name)
                self._add_launch(modules[launch["image"]], launch)
        # launch raises struct.error or OverflowError for a number that does not suit its parameter.
        self.launch: Step = self._steps[0] if len(self._steps) == 1 and not self._scratch else self._launch_all

    def _launch_all(self, values: list[Any], stream: int) -> None:
        kept = [self._allocate(self._bytes[name]) for name in self._scratch]
        values = values + [pointer for _, pointer in kept]
        for step in self._steps:
            step(values, stream)

    def _allocate(self, size: int) -> tuple[object, int]:
        """Take memory from the library's pool, which does not hand it out again before the stream is done with it."""
        if self._library.__name__ == "torch":
            tensor = self._library.empty(size, dtype=self._library.uint8, device=self._card)
            return tensor, tensor.data_ptr()
        with self._library.cuda.Device(self._card):
            memory = self._library.cuda.alloc(size)
        return memory, memory.ptr

    def _add_driver_call(self, name: str, make_args: Callable[[list[Any], int], tuple[Any, ...]]) -> None:
        def step(values: list[Any], stream: int) -> None:
            with _driver.context(self._card):
                _driver.call(name, *make_args(values, stream))

        self._steps.append(step)

    def _add_symbol(self, module: int, variable: str, name: str) -> None:
        target, index, size = (
            _driver.get("cuModuleGetGlobal_v2", None, module, variable.encode()),
            self._index[name],
            self._bytes[name],
        )
        self._add_driver_call("cuMemcpyDtoDAsync_v2", lambda values, stream: (target, values[index], size, stream))

    def _add_zero(self, name: str) -> None:
        index, size = self._index[name], self._bytes[name]
        self._add_driver_call("cuMemsetD8Async", lambda values, stream: (values[index], 0, size, stream))

    def _add_tensor_map(self, target: int, hole: dict[str, Any]) -> None:
        m, index = hole["tensor_map"], self._index[hole["name"]]
        lists = [(ctypes.c_uint64 * 5)(*m[key] or ()) for key in ("dims", "strides")] + [
            (ctypes.c_uint32 * 5)(*m[key]) for key in ("box", "steps")
        ]
        rest = (*lists, m["interleave"], m["swizzle"], m["l2_promotion"], m["fill"])
        self._add_driver_call(
            "cuTensorMapEncodeTiled",
            lambda values, _: (target, m["type"], len(m["dims"]), values[index] + hole["offset"], *rest),
        )

    def _add_launch(self, module: int, launch: dict[str, Any]) -> None:
        function = ctypes.c_void_p(_driver.get("cuModuleGetFunction", module, launch["symbol"].encode()))
        config = _configure(function, launch)
        args = [base64.b64decode(arg) for arg in launch["args"]]
        block = ctypes.create_string_buffer(sum(len(arg) + _ALIGNMENT for arg in args) + 1)
        start, end, offsets = ctypes.addressof(block), 0, []
        for arg in args:
            offsets.append(end + -(start + end) % _ALIGNMENT)
            end = offsets[-1] + len(arg)
            ctypes.memmove(start + offsets[-1], arg, len(arg))
        holes = []
        for hole in launch["holes"]:
            at = offsets[hole["arg"]] + hole["at"]
            if "tensor_map" in hole:
                self._add_tensor_map(start + at, hole)
            elif "type" not in hole or hole["name"] in self._free:
                pack = struct.Struct("<" + _FORMATS[hole.get("type", "")]).pack_into
                holes.append((pack, at, self._index[hole["name"]], hole["offset"]))
        pointers = (ctypes.c_void_p * len(args))(*[start + offset for offset in offsets])
        launch_kernel, config_pointer, card = _driver.library().cuLaunchKernelEx, ctypes.byref(config), self._card

        def step(values: list[Any], stream: int) -> None:
            for pack, at, index, offset in holes:
                pack(block, at, values[index] + offset if offset else values[index])
            config.stream = stream
            if status := launch_kernel(config_pointer, function, pointers, None):
                if status in _OTHER_CONTEXT:
                    with _driver.context(card):
                        status = launch_kernel(config_pointer, function, pointers, None)
                if status:
                    raise KernelError(
                        f"launching {launch['kernel']}: {_driver.describe(status)} (run() checks a launch, and names the cause)"
                    )

        self._steps.append(step)


def _configure(function: ctypes.c_void_p, launch: dict[str, Any]) -> _Config:
    grids, block, shared = launch["grids"], launch["block"], launch["shared"]
    attributes = [_Attribute(_COOPERATIVE, (1,))] if launch["cooperative"] else []
    try:
        # Bindings share the function, so its limit only ever grows.
        if shared > _driver.get("cuFuncGetAttribute", _MAX_DYNAMIC_SHARED, function):
            _driver.call("cuFuncSetAttribute", function, _MAX_DYNAMIC_SHARED, shared)
    except _driver.DriverError:
        raise KernelError(
            f"{launch['kernel']}: {shared:,} bytes of dynamic shared memory are more than a block can have"
        ) from None
    _driver.call("cuFuncSetAttribute", function, _CARVEOUT, launch["carveout"])
    if "cluster" in launch:
        _driver.call("cuFuncSetAttribute", function, _LARGE_CLUSTERS, 1)
        attributes.append(_Attribute(_CLUSTER, tuple(launch["cluster"])))
    resident = (
        _driver.get("cuOccupancyMaxActiveBlocksPerMultiprocessor", function, block[0] * block[1] * block[2], shared)
        if grids[1:]
        else 1
    )
    grid = grids[min(max(resident, 1), len(grids)) - 1]
    return _Config(tuple(grid), tuple(block), shared, 0, (_Attribute * len(attributes))(*attributes), len(attributes))
