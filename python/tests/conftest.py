"""The tests use the installed package if there is one, and otherwise the checkout's with bin/kerf."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
if importlib.util.find_spec("kerf") is None:
    sys.path.insert(0, str(ROOT / "python"))
    os.environ["PYTHONPATH"] = str(ROOT / "python")

os.environ["KERF_DENY"] = "clocks,managed"
ON_GPU = os.environ.get("KERF_TEST_GPU") == "1"
if not ON_GPU:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

SCALE = """
template <int BLOCK> __global__ void scale(float* out, const float* in, int n, float alpha) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) out[i] = alpha * in[i];
}
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def scale():
    import kerf

    return kerf.Kernel(SCALE, "scale<{BLOCK}>", grid="ceil_div(n, BLOCK)", block="BLOCK", params={"BLOCK": 128})


@pytest.fixture
def torch():
    """PyTorch, which KERF_TEST_TORCH=1 and KERF_TEST_GPU=1 demand."""
    demanded = ON_GPU or os.environ.get("KERF_TEST_TORCH") == "1"
    module = importlib.import_module("torch") if demanded else pytest.importorskip("torch")
    module.manual_seed(0)
    return module


@pytest.fixture
def device():
    return "cuda" if ON_GPU else "cpu"


@pytest.fixture
def gpu():
    if not ON_GPU:
        pytest.skip("set KERF_TEST_GPU=1 to run this on a GPU")


@pytest.fixture
def emulator():
    if ON_GPU:
        pytest.skip("it is about the emulator")
