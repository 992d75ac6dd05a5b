"""Times cuBLAS, through PyTorch, on an M N K product of FP16 matrices, as kerf times a warm kernel.

Prints the median microseconds for an FP32 result, then for an FP16 one.
"""

import statistics
import sys
from collections.abc import Callable

import torch

LAUNCHES = 20  # in a graph, which keeps Python out of the time
SAMPLES = 21


def median_time(product: Callable[[], object]) -> float:
    with torch.cuda.stream(torch.cuda.Stream()):
        product()  # cuBLAS may not set itself up inside a graph
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            product()
    times: list[float] = []
    for _ in range(SAMPLES):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()  # the card is then busy while the rest is queued
        start.record()
        graph.replay()
        end.record()
        torch.cuda.synchronize()
        times.append(1000 * start.elapsed_time(end) / LAUNCHES)
    return statistics.median(times)


def main() -> None:
    m, n, k = map(int, sys.argv[1:])
    a = (torch.rand(m, k, device="cuda") - 0.5).half()
    b = (torch.rand(k, n, device="cuda") - 0.5).half()
    print(median_time(lambda: torch.mm(a, b, out_dtype=torch.float32)))
    print(median_time(lambda: torch.mm(a, b)))


if __name__ == "__main__":
    main()
