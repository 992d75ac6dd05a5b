"""The steps that kerf has this process queue while it times functions. kerf decides which, and how many."""

import ctypes
import functools
import itertools
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from . import _arrays, _driver

_CLOCK_KHZ, _SM_COUNT, _L2_BYTES, _MAJOR = 13, 16, 38, 75  # a card's attributes
_FLUSH_THREADS, _FLUSH_BLOCKS_PER_SM = 256, 8


def _current_place() -> tuple[int, int]:
    """Return the card and the stream on which the array library in use now works."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized():
        card = torch.cuda.current_device()
        return card, _arrays.current_stream(torch, card)()
    card = cupy.cuda.Device().id if cupy else 0
    return card, _arrays.current_stream(cupy, card)()


class _Card:
    """What timing keeps on a card, for as long as the process lasts."""

    def __init__(self, card: int, ptx: str) -> None:
        mapped, non_blocking, untimed = 2, 1, 2
        name = ctypes.create_string_buffer(256)
        _driver.call("cuDeviceGetName", name, len(name), card)
        clock, sms, l2 = (
            _driver.get("cuDeviceGetAttribute", attribute, card) for attribute in (_CLOCK_KHZ, _SM_COUNT, _L2_BYTES)
        )
        self.info = {
            "kind": "cuda",
            "name": name.value.decode(),
            "uuid": _driver.card_uuid(card),
            "sms": sms,
            "l2_bytes": l2,
            "clock_mhz": clock // 1000,
        }
        module = _driver.get("cuModuleLoadData", ptx.encode())
        self.kernels = {
            name: _driver.get("cuModuleGetFunction", module, name.encode()) for name in ("idle", "flush", "gate")
        }
        self.flush_blocks, self.zeros, self.zero_bytes = (
            sms * _FLUSH_BLOCKS_PER_SM,
            _driver.get("cuMemAlloc_v2", 2 * l2),
            2 * l2,
        )
        _driver.call("cuMemsetD8_v2", self.zeros, 0, self.zero_bytes)
        self.gate = (ctypes.c_uint32 * 2).from_address(_driver.get("cuMemHostAlloc", 8, mapped))
        self.own_stream, self.order_event = (
            _driver.get("cuStreamCreate", non_blocking),
            _driver.get("cuEventCreate", untimed),
        )
        self.events: list[ctypes.c_void_p] = []
        self.graphs: dict[str, int] = {}

    def launcher(self, kernel: str, stream: int, blocks: int = 1, threads: int = 1, *words: int) -> Callable[[], None]:
        values = [ctypes.c_uint64(word) for word in words]
        pointers = (ctypes.POINTER(ctypes.c_uint64) * len(values))(*map(ctypes.pointer, values))
        return _driver.prepared(
            "cuLaunchKernel", self.kernels[kernel], blocks, 1, 1, threads, 1, 1, 0, stream, pointers, None
        )

    def record(self, name: str, launches: int) -> None:
        thread_local = 1
        if name in self.graphs:
            return
        _driver.call("cuStreamBeginCapture_v2", self.own_stream, thread_local)
        for _ in range(launches):
            self.launcher("idle", self.own_stream, 1, _FLUSH_THREADS)()
        graph = ctypes.c_void_p()
        _driver.call("cuStreamEndCapture", self.own_stream, ctypes.byref(graph))
        self.graphs[name] = _driver.get("cuGraphInstantiateWithFlags", graph, 0)
        _driver.call("cuGraphDestroy", graph)
        _driver.call("cuGraphLaunch", self.graphs[name], self.own_stream)  # the first launch sets things up
        _driver.call("cuStreamSynchronize", self.own_stream)


_card = functools.cache(_Card)


class Timer:
    """Answers kerf's requests timer/open, timer/record and timer/run."""

    def __init__(self, functions: Sequence[Callable[[], object]], restore: Callable[[], None] = lambda: None) -> None:
        _driver.library()
        self._ordinal, self._stream = _current_place()
        self._steps = {f"call{i}": function for i, function in enumerate(functions)} | {"restore": restore}

    def answer(self, method: str, params: dict[str, Any]) -> Any:
        with _driver.context(self._ordinal):
            return getattr(self, "_" + method.removeprefix("timer/"))(**params)

    def _open(self, ptx: str, ptx_sm_80: str) -> dict[str, Any]:
        major = _driver.get("cuDeviceGetAttribute", _MAJOR, self._ordinal)
        self._card = card = _card(self._ordinal, ptx_sm_80 if major >= 8 else ptx)
        stream, context, event = self._stream, _driver.primary_context(self._ordinal), card.order_event

        def hold_all() -> None:
            _driver.call("cuEventRecord", event, stream)
            _driver.call("cuCtxWaitEvent", context, event)

        def join_all() -> None:
            _driver.call("cuCtxRecordEvent", context, event)
            _driver.call("cuStreamWaitEvent", stream, event, 0)

        self._steps |= {
            "idle": card.launcher("idle", stream, 1, _FLUSH_THREADS),
            "flush": card.launcher("flush", stream, card.flush_blocks, _FLUSH_THREADS, card.zeros, card.zero_bytes),
            "hold_all": hold_all,
            "join_all": join_all,
        }
        return {"card": card.info, "stream": stream, "orders_streams": hasattr(_driver.library(), "cuCtxRecordEvent")}

    def _record(self, name: str, launches: int) -> None:
        self._card.record(name, launches)
        self._steps[name] = _driver.prepared("cuGraphLaunch", self._card.graphs[name], self._stream)

    def _run(self, steps: list[str], gate_ns: int, hold_ns: int) -> dict[str, Any]:
        card, driver, stream = self._card, _driver.library(), ctypes.c_void_p(self._stream)
        card.events += [
            ctypes.c_void_p(_driver.get("cuEventCreate", 0)) for _ in range(steps.count("mark") - len(card.events))
        ]
        events = card.events[: steps.count("mark")]
        unused = iter(events)
        queue = [
            functools.partial(driver.cuEventRecord, next(unused), stream) if step == "mark" else self._steps[step]
            for step in steps
        ]
        card.gate[:] = [0, 0]
        if gate_ns:
            card.launcher("gate", self._stream, 1, 1, ctypes.addressof(card.gate), gate_ns)()
        started = time.perf_counter()
        try:
            for step in queue:
                step()
            seconds = time.perf_counter() - started
            if hold_ns:
                time.sleep(hold_ns / 1e9)
        finally:
            card.gate[0] = 1
            _driver.call("cuCtxSynchronize")
        milliseconds, gaps = ctypes.c_float(), []
        for start, end in itertools.pairwise(events):
            if status := driver.cuEventElapsedTime(ctypes.byref(milliseconds), start, end):
                raise _driver.DriverError(_driver.describe(status))
            gaps.append(1000 * milliseconds.value)
        return {"gaps_us": gaps, "host_us": 1e6 * seconds, "expired": card.gate[1] != 0}
