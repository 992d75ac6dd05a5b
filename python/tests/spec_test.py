"""Specs from Python, and Python in specs."""

from pathlib import Path

import numpy as np
import pytest

import kerf

SPEC = """source = "k.cu"
require = ["BLOCK >= rows"]

[problem]
"rows, cols" = [[5, 7]]

[params]
BLOCK = [32, 64]

[buffers]
x = { type = "f32", shape = ["rows", "cols"], fill = "uniform(1, 2)" }
y = { type = "f32", shape = ["rows"] }

[[reference]]
python = "ref.py:forward"
outputs = ["y"]

[[launch]]
kernel = "row_sums"
grid = 1
block = "BLOCK"
args = ["y", "x", "rows", "cols"]
"""
SOURCE = """__global__ void row_sums(float* y, const float* x, int rows, int cols) {
  if (threadIdx.x >= rows) return;
  y[threadIdx.x] = 0;
  for (int col = 0; col < cols; col++) y[threadIdx.x] += x[threadIdx.x * cols + col];
}
"""
REFERENCE = """import numpy as np
from sizes import FACTOR

def forward(x, rows):
    assert type(x) is np.ndarray and len(x) == rows
    open("calls", "a").write("x")
    x *= FACTOR
    return x.sum(1, dtype=np.float64)
"""
RIVALS = """import os

def returns(x):
    print("hello")
    return x.sum(1)

def writes(y, x, cols, FIRST):
    y[:] = x[:, FIRST:cols].sum(1)

def changes_input(x):
    y = x.sum(1)
    x[0, 0] = 0
    return y

def raises(x):
    return x.nothing

def exits(x):
    os._exit(5)

def forgets(x):
    x.sum(1)

def asks_too_much(z):
    return z
"""


@pytest.fixture
def spec():
    for name, text in {"k.toml": SPEC, "k.cu": SOURCE, "ref.py": REFERENCE, "sizes.py": "FACTOR = 1\n"}.items():
        Path(name).write_text(text)
    return Path("k.toml")


def test_a_reference_runs_once_and_again_after_an_edit(spec):
    report = kerf.tune(spec, out="r.jsonl")
    assert [r.status for r in report.results] == ["ok", "ok"]
    assert Path("calls").read_text() == "x"
    Path("sizes.py").write_text("FACTOR = 2\n")
    assert kerf.run(spec, set={"BLOCK": 64}).results[0].message.startswith("y[0] is wrong")
    with pytest.raises(kerf.UsageError, match="ref.py, or a file that it includes, has changed"):
        kerf.tune(spec, out="r.jsonl")


def test_a_references_exception_shows_its_traceback(spec):
    Path("sizes.py").write_text("FACTOR = 'a'\n")
    with pytest.raises(kerf.UsageError, match=r'(?s)Traceback.*ref.py", line 7, in forward\n +x \*= FACTOR') as raised:
        kerf.run(spec)
    assert "<kerf>" not in str(raised.value)


def test_rivals_are_checked_like_kernels(spec):
    Path("rivals.py").write_text(RIVALS)
    names = ["returns", "changes_input", "raises", "exits", "forgets", "asks_too_much", "lost"]
    variants = [f'[[variant]]\nname = "{name}"\npython = "rivals.py:{name}"\n' for name in names]
    variants.append('[[variant]]\nname = "writes"\npython = "rivals.py:writes"\nparams = { FIRST = [0, 1] }\n')
    spec.write_text(SPEC + '[[variant]]\nname = "own"\n' + "".join(variants))
    results = kerf.tune(spec, out="r.jsonl").results
    assert [(*r.params.values(), r.status) for r in results] == [
        ("own", 32, "ok"),
        ("own", 64, "ok"),
        ("returns", "ok"),
        ("changes_input", "wrong"),
        ("raises", "launch_error"),
        ("exits", "fault"),
        ("forgets", "launch_error"),
        ("asks_too_much", "launch_error"),
        ("lost", "launch_error"),
        ("writes", 0, "ok"),
        ("writes", 1, "wrong"),
    ]
    assert results[2].output == "hello\n"
    messages = [
        "the input x[0] was modified",
        "line 16, in raises",
        "exit status 5",
        "must return, or take and write, y",
    ]
    for result, message in zip(
        results[3:], [*messages, "takes z, and the spec can give it x, y, rows, cols"], strict=False
    ):
        assert message in result.message
    assert [r.status for r in kerf.diagnose(spec, set={"variant": "returns"}).results] == ["ok"]

    x, y = np.ones((3, 9), np.float32), np.zeros(3, np.float32)
    kerf.load("r.jsonl")(y, x)
    assert (y == 9).all()


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('outputs = ["y"]', "", "k.toml:14: .* needs outputs"),
        ('outputs = ["y"]', 'outputs = ["z"]', 'k.toml:16: outputs cannot be "z"'),
        ('outputs = ["y"]', 'outputs = ["y"]\ngrid = 1', "k.toml:17: grid does not go with python"),
        ("ref.py:forward", "ref.forward", "k.toml:15: python takes a file and a function"),
        ("ref.py:forward", "lost.py:forward", "k.toml:15: lost.py: no such file"),
        ('kernel = "row_sums"', 'python = "ref.py:forward"', r"k.toml:19: python goes in a \[\[reference\]\]"),
        (
            'shape = ["rows"]',
            'shape = ["rows"], size = 6',
            "k.toml:12: the shape of y has 5 elements, and its size is 6",
        ),
        ('shape = ["rows"]', 'shape = ["cols"]', r"y has the shape \(7,\), and the function returned \(5,\)"),
    ],
)
def test_mistakes_in_the_spec(spec, old, new, message):
    spec.write_text(SPEC.replace(old, new))
    with pytest.raises(kerf.UsageError, match=message):
        kerf.run(spec)


def test_load_takes_sizes_from_the_arrays(examples):
    kerf.tune(examples / "reduce", set={"n": 5000, "BLOCK": 128, "PER_THREAD": 4}, out="r.jsonl")
    add_up, total = kerf.load("r.jsonl"), np.zeros(1, np.float32)
    assert repr(add_up) == "<kerf.Launcher reduce.toml(x, total, n)>"
    add_up(np.ones(777, np.float32), total)
    assert total[0] == 777
    with pytest.raises(kerf.UsageError, match="x has 5 elements of f32 with n=5, and the call gives 777 of f32"):
        add_up(np.ones(777, np.float32), total, n=5)
    with pytest.raises(kerf.UsageError, match="the call has no array for total"):
        add_up(np.ones(777, np.float32))


def test_load_refuses_a_spec_that_has_changed(spec):
    kerf.tune(spec, out="r.jsonl")
    spec.write_text(SPEC.replace("grid = 1", "grid = 2"))
    with pytest.raises(kerf.UsageError, match="k.toml is not the spec as it was tuned"):
        kerf.load("r.jsonl")
    assert kerf.load("r.jsonl", spec=spec)


def test_the_example_with_pytorch(examples, torch, device):
    report = kerf.tune(examples / "rivals")
    assert {r.status for r in report.results} == {"ok"}
    assert {r.variant for r in report.results} == {"own", "torch"} | ({"triton"} if device == "cuda" else set())
    assert all((r.time_us is not None) == (device == "cuda") for r in report.results)
