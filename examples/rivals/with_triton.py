"""A Triton kernel that holds a row in registers."""

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def one_row(y: tl.tensor, x: tl.tensor, cols: tl.tensor, WIDTH: tl.constexpr) -> None:
    col = tl.arange(0, WIDTH)
    at = tl.program_id(0).to(tl.int64) * cols + col
    values = tl.load(x + at, mask=col < cols, other=float("-inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + at, powers / tl.sum(powers), mask=col < cols)


def softmax(y: torch.Tensor, x: torch.Tensor, rows: int, cols: int, WARPS: int) -> None:
    one_row[(rows,)](y, x, cols, triton.next_power_of_2(cols), num_warps=WARPS)
