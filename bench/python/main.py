"""The Python package against PyTorch's and Triton's own tools. Run it from the repository's root, on a GPU.

PYTHONPATH=python python3 bench/python/main.py [edit] [timer] [call] [soak] [rivals]
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import kerf
import torch
from torch.utils.cpp_extension import load_inline
from triton.testing import do_bench

SOFTMAX = Path("examples/rivals/rivals.cu").read_text()
RELU = """__global__ void relu(float* y, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0);
}
"""
WRAPPER = """void run(torch::Tensor y, torch::Tensor x) {
  softmax<256><<<x.size(0), 256>>>(y.data_ptr<float>(), x.data_ptr<float>(), x.size(0), x.size(1));
}
"""
RELU_SPEC = """source = "relu.cu"
buffers.x = { type = "f32", size = 65536, fill = "normal(0, 1)" }
buffers.y = { type = "f32", size = 65536, expect = "fmaxf(x[i], 0)" }
launch = [{ kernel = "relu", grid = 256, block = 256, args = ["y", "x", 65536] }]
"""


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def against(met: bool, target: str) -> str:
    return f"which {'meets' if met else 'MISSES'} the target of {target}"


def edited() -> str:
    """Return the softmax with a constant that no cache has seen."""
    return SOFTMAX.replace("-FLT_MAX", f"-{random.uniform(1, 3)}e38f")


def edit() -> None:
    x = torch.randn(16384, 4096, device="cuda")
    y = torch.empty_like(x)

    def through_kerf() -> None:
        kernel = kerf.Kernel(edited(), "softmax<256>", grid="rows", block=256)
        result = kernel.run(y, x, *x.shape, expect={"y": lambda x: torch.softmax(x, -1)})
        assert result.status == "ok" and result.time_us, result

    def through_torch() -> None:
        with tempfile.TemporaryDirectory() as folder:
            declaration = "void run(torch::Tensor y, torch::Tensor x);"
            module = load_inline("edited", declaration, edited() + WRAPPER, functions=["run"], build_directory=folder)
        module.run(y, x)
        torch.testing.assert_close(y, torch.softmax(x, -1))
        do_bench(lambda: module.run(y, x))

    first, *later = (seconds(through_kerf) for _ in range(6))
    own, peer = statistics.median(later), seconds(through_torch)
    print(f"an edit with 256 MiB: load_inline {peer:.1f} s; kerf {own:.3f} s, and {first:.2f} s the first time")
    print(f"  {peer / own:.0f} times faster,", against(peer / own >= 50, "50"))


def small_relu() -> tuple[kerf.Kernel, torch.Tensor, torch.Tensor]:
    x = torch.randn(65536, device="cuda")
    return (kerf.Kernel(RELU, grid="ceil_div(n, BLOCK)", block="BLOCK", params={"BLOCK": 256}), torch.empty_like(x), x)


def timer() -> None:
    relu, y, x = small_relu()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "relu.cu").write_text(RELU)
        Path(folder, "relu.toml").write_text(RELU_SPEC)
        of_run = statistics.median(t.median for _ in range(5) if (t := kerf.run(folder).results[0].time_us))
    relu(y, x, len(x))
    own: list[float] = []
    peers: list[float] = []
    walls = [seconds(lambda: own.append(kerf.time(lambda: relu(y, x, len(x))).median)) for _ in range(10)]
    peer_walls = [seconds(lambda: peers.append(1000 * do_bench(lambda: relu(y, x, len(x))))) for _ in range(10)]
    for name, times, spans in (("kerf.time", own, walls), ("do_bench", peers, peer_walls)):
        print(f"{name}: µs", *(f"{t:.3f}" for t in times), "in ms", *(f"{1000 * span:.0f}" for span in spans))
    spread, off = max(own) / min(own) - 1, statistics.median(own) / of_run - 1
    print(f"  ten calls agree within {spread:.1%},", against(spread <= 0.03, "3%"))
    print(f"  kerf run gives {of_run:.3f} µs, {off:+.1%},", against(abs(off) <= 0.05, "5%"))
    quick = max(walls) <= statistics.median(peer_walls)
    print(f"  the longest takes {max(walls):.3f} s,", against(quick, "no longer than do_bench"))


def call() -> None:
    relu, y, x = small_relu()
    n = len(x)
    fast = relu.tune(y, x, n, params={"BLOCK": [128, 256]}, expect={"y": torch.relu(x)}).kernel

    def host_microseconds(function: Callable[[], object]) -> float:
        torch.cuda.synchronize()
        return 1e6 * seconds(lambda: [function() for _ in range(200)]) / 200  # too few to fill the queue

    rounds = [(host_microseconds(lambda: fast(y, x, n)), host_microseconds(lambda: torch.relu(x))) for _ in range(101)]
    own, peer = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"a call costs the host {own:.2f} µs, and torch.relu {peer:.2f},", against(own <= peer, "no more"))


def resident_mib() -> float:
    """Add up this process and its descendants."""
    total, pids = 0, [os.getpid()]
    for pid in pids:
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        pids += [int(stat.parent.name) for stat in Path("/proc").glob("[0-9]*/stat") if parent_of(stat) == pid]
    return total / 2**20


def parent_of(stat: Path) -> int:
    try:
        return int(stat.read_text().rpartition(")")[2].split()[1])
    except OSError:
        return 0


def soak() -> None:
    relu, _, _ = small_relu()
    for count in range(1, 1001):
        x = torch.randn(2**16 + count % 7, device="cuda")
        right = {"y": lambda x: torch.relu(x)}
        result = relu.run(torch.empty_like(x), x, len(x), expect=right, cache="warm")
        assert result.status == "ok", result
        if count % 200 == 0:
            free, total = torch.cuda.mem_get_info()
            print(f"after {count} runs: {resident_mib():.0f} MiB on the host, {(total - free) / 2**20:.0f} on the GPU")


def rivals() -> None:
    print(kerf.tune("examples/rivals"))


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    parts = {part.__name__: part for part in (edit, timer, call, soak, rivals)}
    for name in sys.argv[1:] or parts:
        parts[name]()
