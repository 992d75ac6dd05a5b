"""Kernel Tuner's side of the benchmark. The last line of output is JSON."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import tomllib
from kernel_tuner import __version__, tune_kernel
from kernel_tuner.searchspace import Searchspace


def build_space(path: Path) -> dict[str, object]:
    """Time the construction alone."""
    given = json.loads(path.read_text())
    start = time.perf_counter()
    space = Searchspace(given["params"], given["conditions"], max_threads=1024)
    return {"seconds": time.perf_counter() - start, "size": space.size}


def tune_sgemm(path: Path) -> dict[str, object]:
    """Time a checked, exhaustive tuning, without the making of its data."""
    params = tomllib.loads(path.read_text())["params"]
    names = list(params)
    # Kernel Tuner takes the block from a parameter, so one is tied to the others.
    params["block_size_x"] = [64, 128, 256, 512, 1024]
    side = 2048
    random = np.random.default_rng(0)
    a, b = random.uniform(-1, 1, (2, side, side)).astype(np.float32)
    answer = (a.astype(np.float64) @ b).astype(np.float32)
    start = time.perf_counter()
    results, _ = tune_kernel(
        "sgemm",
        path.with_suffix(".cu").read_text(),
        (side, side),
        [np.zeros_like(answer), a, b, *[np.int32(side)] * 3],
        params,
        restrictions=["block_size_x * TM * TN - BM * BN == 0", "TM * TN >= 8"],
        grid_div_x=["BN"],
        grid_div_y=["BM"],
        answer=[answer, *[None] * 5],
        atol=1e-2,
        lang="CUPY",
        compiler_options=["--std=c++17"],
        quiet=True,
    )
    seconds = time.perf_counter() - start
    passed = [r for r in results if "__error__" not in r]
    best = min(passed, key=lambda r: r["time"])
    return {
        "seconds": seconds,
        "compiling": sum(r["compile_time"] for r in results) / 1e3,
        "size": len(passed),
        "best": {name: best[name] for name in names},
    }


if __name__ == "__main__":
    jobs = {"space": build_space, "sgemm": tune_sgemm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("path", type=Path)
    args = parser.parse_args()
    print(json.dumps(jobs[args.job](args.path) | {"version": __version__}))
