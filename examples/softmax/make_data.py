"""Writes x.npy and y.npy. NumPy has no bf16, so both hold its bits as uint16."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def to_bf16(values: NDArray[np.float64]) -> NDArray[np.uint16]:
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16).astype(np.uint16)


def from_bf16(bits: NDArray[np.uint16]) -> NDArray[np.float64]:
    return (bits.astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def main() -> None:
    x = to_bf16(np.random.default_rng(1).normal(0, 2, (30, 300)))
    powers = np.exp(from_bf16(x))
    folder = Path(__file__).parent
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", to_bf16(powers / powers.sum(axis=1, keepdims=True)))


if __name__ == "__main__":
    main()
