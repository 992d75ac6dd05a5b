"""The right answer, and PyTorch's own kernel."""

import torch


def in_double(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x.double(), -1)


def softmax(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, -1)
