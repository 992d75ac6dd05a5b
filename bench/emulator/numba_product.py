"""The tiled product of kernels.cu on Numba's CUDA simulator. Prints its seconds."""

import importlib
import os
import sys
import time

import numpy as np
from numpy.typing import NDArray

# Numba reads this when it is imported.
os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
numba = importlib.import_module("numba")
cuda = importlib.import_module("numba.cuda")

TILE = 16

Matrix = NDArray[np.float32]


def product(c: Matrix, a: Matrix, b: Matrix, n: int) -> None:
    left = cuda.shared.array((TILE, TILE), numba.float32)
    right = cuda.shared.array((TILE, TILE), numba.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row, column = cuda.blockIdx.y * TILE + y, cuda.blockIdx.x * TILE + x
    total = np.float32(0)
    for start in range(0, n, TILE):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    c[row, column] = total


def main() -> None:
    n = int(sys.argv[1])
    a, b = np.random.default_rng(1).random((2, n, n), dtype=np.float32)
    c = np.zeros_like(a)
    kernel = cuda.jit(product)[(n // TILE, n // TILE), (TILE, TILE)]
    started = time.perf_counter()
    kernel(c, a, b, n)
    seconds = time.perf_counter() - started
    np.testing.assert_allclose(c, a @ b, rtol=1e-4)
    print(seconds, numba.__version__)


if __name__ == "__main__":
    main()
