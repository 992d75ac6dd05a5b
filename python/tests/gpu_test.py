"""What only a card shows. No test here depends on its speed."""

import ctypes
import os
import subprocess
import sys
import threading

import pytest

import kerf

pytestmark = pytest.mark.usefixtures("gpu")

SPIN = """__global__ void spin(long long nanoseconds) {
  long long start, now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}"""


@pytest.fixture
def spin(torch):
    """A function that keeps the card busy for so many microseconds."""
    kernel = kerf.Kernel(SPIN.replace("spin(", "spin(int*, "), grid=1, block=1)
    on_card = torch.zeros(1, dtype=torch.int32, device="cuda")
    return lambda microseconds: kernel(on_card, 1000 * microseconds)


def test_a_call_is_on_the_current_stream(scale, torch, spin):
    x, y = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda")
    scale(y, x, 1000, 1.0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        spin(50_000)
        x.fill_(3)
        scale(y, x, 1000, 2.0)
        assert (y == 6).all()
    thread = threading.Thread(target=scale, args=(y, x, 1000, 3.0))
    thread.start()
    thread.join()
    assert (y == 9).all()


def test_a_first_call_can_be_captured(scale, torch):
    x, y = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        scale(y, x, 1000, 2.0, params={"BLOCK": 96})
        scale(x, y, 1000, 3.0, params={"BLOCK": 96})
    assert not y.any()
    graph.replay()
    graph.replay()
    assert (x == 36).all()


def test_cupy_and_dlpack(scale, torch):
    import cupy

    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    x, y = cupy.arange(1000, dtype="float32"), cupy.zeros(1000, "float32")
    assert scale.run(y, x, 1000, 2.0, expect={"out": lambda in_: 2 * in_}).status == "ok"
    assert scale.run(Foreign(y), Foreign(x), 1000, 2.0, expect={"out": 2 * x}).status == "ok"
    with cupy.cuda.Stream():
        scale(y, x, 1000, 2.0)
        assert (y == 2 * x).all()
    scale(Foreign(y), Foreign(x), 1000, 3.0)
    assert (y == 3 * x).all()
    with pytest.raises(kerf.UsageError, match="in_ is on the host"):
        scale(y, x.get(), 1000, 3.0)


@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_memory_that_cannot_be_exported(allocator):
    script = """import kerf, torch
kernel = kerf.Kernel("__global__ void k(float* y, const float* x) { y[threadIdx.x] = -x[threadIdx.x]; }", grid=1, block=64)
x = torch.randn(64, device="cuda")
print(kernel.run(torch.empty_like(x), x, expect={"y": -x}).status)"""
    env = os.environ | {"PYTORCH_CUDA_ALLOC_CONF": allocator}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "ok\n"


def test_a_fault_and_a_hang_leave_the_caller_whole(torch):
    source = (
        SPIN.replace("__global__", "__device__")
        + """
    __global__ void k(float* y, const float* x) {
      if (HOW == 1) spin(3e9);
      y[threadIdx.x + (HOW == 2 ? 1ll << 40 : 0)] = 2 * x[threadIdx.x];
    }"""
    )
    x, y = torch.randn(64, device="cuda"), torch.zeros(64, device="cuda")
    tuning = kerf.Kernel(source, grid=1, block=64).tune(
        y, x, params={"HOW": [2, 1, 0]}, expect={"y": 2 * x}, timeout=1.5
    )
    assert [r.status for r in tuning.results] == ["fault", "timeout", "ok"]
    assert not y.any()
    tuning.kernel(y, x)
    assert torch.equal(y, 2 * x)


def test_loaded_specs_launch_here(torch, examples):
    kerf.tune(examples / "reduce", set={"n": 50_000, "BLOCK": 128}, out="reduce.jsonl")
    total = torch.zeros(1, device="cuda")
    kerf.load("reduce.jsonl")(torch.ones(70_001, device="cuda"), total)
    assert total.item() == 70_001

    kerf.tune(examples / "stencil", set={"width": 64, "height": 64}, budget=1, out="stencil.jsonl")
    image, filtered = torch.ones(20, 30, device="cuda"), torch.zeros(20, 30, device="cuda")
    kerf.load("stencil.jsonl")(filtered, image, torch.full([9], 0.25, device="cuda"), width=30, height=20)
    assert (filtered[1:-1, 1:-1] == 9 / 16).all()


def test_a_tensor_map_by_value(torch, examples):
    if torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("it needs Hopper")
    source = (
        (examples / "tma/tma.cu").read_text().replace("const CUtensorMap* to", "const __grid_constant__ CUtensorMap to")
    )
    with open("tma.cu", "w") as file:
        file.write(source.replace('"l"(to)', '"l"(&to)'))
    with open("tma.toml", "w") as file:
        file.write((examples / "tma/tma.toml").read_text().replace("&y_tiles", "y_tiles"))
    kerf.tune("tma.toml", set={"rows": 256, "cols": 256}, budget=1, out="tma.jsonl")
    x, y = torch.randn(100, 512, device="cuda"), torch.zeros(100, 512, device="cuda")
    kerf.load("tma.jsonl")(x=x, y=y, rows=100, cols=512)
    assert torch.equal(x, y)


def test_time_leaves_out_the_host(spin):
    def slow_host():
        sum(range(100_000))
        spin(100)

    assert 100 <= kerf.time(slow_host).low < 500
    assert kerf.compare(lambda: spin(100), lambda: spin(50), cache="warm").verdict == "faster"


def test_work_on_other_streams(torch, spin):
    side = torch.cuda.Stream()

    def on_side(fork, join):
        spin(10)
        if fork:
            side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            spin(100)
        if join:
            torch.cuda.current_stream().wait_stream(side)

    assert kerf.time(lambda: on_side(True, True)).median >= 110
    for fork, join in (False, False), (True, False), (False, True):
        with pytest.raises(kerf.UsageError, match="works on another stream"):
            kerf.time(lambda: on_side(fork, join))  # noqa: B023
    with torch.cuda.stream(side):
        assert kerf.time(lambda: spin(100)).median >= 100


def test_what_cannot_be_timed_is_refused(torch):
    x = torch.ones(8, device="cuda")
    holding_the_lock = ctypes.PyDLL("libcuda.so.1").cuCtxSynchronize
    for function in lambda: x.sum().item(), lambda: (x + 1, holding_the_lock()):
        with pytest.raises(kerf.UsageError, match="the function waits for the GPU"):
            kerf.time(function)
    with pytest.raises(kerf.UsageError, match="b gives the GPU no work"):
        kerf.compare(lambda: x + 1, lambda: None)
    calls = iter(range(9))
    with pytest.raises(StopIteration):
        kerf.time(lambda: x + next(calls))
    assert kerf.time(lambda: x + 1).median > 0


def test_a_rival_that_updates_in_place():
    with open("k.py", "w") as file:
        file.write(
            "import torch\ndef forward(y): return y * 2\ndef rival(y): y.mul_(2)\ndef waits(y): y.mul_(2).cpu()\n"
        )
    with open("k.toml", "w") as file:
        file.write(
            """reference = [{ python = "k.py:forward", outputs = ["y"] }]
            variant = [{ name = "rival", python = "k.py:rival" }, { name = "waits", python = "k.py:waits" }]
            buffers.y = { type = "bf16", size = 4096, fill = "uniform(1, 2)" }"""
        )
    rival, waits = kerf.run("k.toml").results
    assert (rival.status, waits.status) == ("ok", "launch_error")
    assert rival.time_us.median > 0
    assert "waits for the GPU" in waits.message
