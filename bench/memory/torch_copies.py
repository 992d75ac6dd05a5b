"""Prints PyTorch's median GB/s for copies of 256 MiB from pinned memory, then to it."""

import statistics
import time

import torch

BYTES = 256 << 20


def rate(to: torch.Tensor, source: torch.Tensor) -> float:
    seconds = []
    for _ in range(22):
        start = time.perf_counter()
        to.copy_(source, non_blocking=True)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return BYTES / statistics.median(seconds[2:]) / 1e9


host = torch.rand(BYTES // 4).pin_memory()
card = torch.empty_like(host, device="cuda")
print(rate(card, host), rate(host, card))
