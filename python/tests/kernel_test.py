"""Kernel, with NumPy's arrays."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kerf

RIGHT = {"out": lambda in_, alpha: alpha * in_}


def arrays(n=1000):
    return np.zeros(n, np.float32), np.arange(1, n + 1, dtype=np.float32)


def test_run_checks_on_copies(scale):
    y, x = arrays()
    result = scale.run(y, x, 1000, 2.0, expect=RIGHT)
    assert (result.status, result.max_error, result.problem, result.params) == ("ok", 0, {"n": 1000}, {"BLOCK": 128})
    assert not y.any()
    assert "ok" in repr(result)
    assert scale.run(out=y, n=np.int64(1000), alpha=2, args={"in": x}, expect={"out": 2.0 * x.astype(float)}).passed
    assert "out[0] is wrong" in scale.run(y, x, 1000, 2.0, expect={"out": x}).message
    assert scale.run(y, x, 1000, 2.0, expect={"out": 2.02 * x}, rtol=0.02).status == "ok"


def test_new_content_is_seen(scale):
    y, x = arrays()
    right = {"out": 2 * x}
    assert scale.run(y, x, 1000, 2.0, expect=right).status == "ok"
    x[7] = -1
    assert scale.run(y, x, 1000, 2.0, expect=right).first_difference.index == 7


def test_an_output_is_poisoned_though_it_holds_the_answer(scale):
    _, x = arrays()
    assert "out[999] was never written" in scale.run(2 * x, x, 999, 2.0, expect={"out": 2 * x}).message


def test_roles(device):
    add = kerf.Kernel(
        "__global__ void add(float* y, float* x) { y[threadIdx.x] += x[threadIdx.x]++; }", grid=1, block=8
    )
    x, y = arrays(8)[1], np.full(8, 5, np.float32)

    def in_place(y, x):
        y += x
        return y

    assert "the input x[0] was modified" in add.run(y, x, expect={"y": in_place}).message
    assert add.run(y, x, expect={"y": in_place}, roles={"x": "scratch"}).status == "ok"
    assert (y == 5).all()
    assert add.run(y, x, expect={"y": y + x, "x": x + 1}, inout=["y", "x"]).status == "ok"
    # y is only an output here, and the emulator sees the kernel read it.
    assert add.run(y, x, expect={"y": y + x}, inout="x").status == {"cpu": "fault", "cuda": "wrong"}[device]
    assert add.run(y, x, expect={"y": y + x}, inout="x", allow="unwritten_values").status == "wrong"
    assert add.run(y, x).status == "unchecked"


def test_one_array_as_two_arguments(scale):
    _, x = arrays()
    assert scale.run(x, x, 1000, 3.0, expect=RIGHT).status == "ok"
    scale(x, x, 1000, 3.0)
    assert x[-1] == 3000
    with pytest.raises(kerf.UsageError, match="out and in_ overlap"):
        scale(x[1:], x[:-1], 999, 1.0)


def test_tune(scale):
    y, x = arrays()
    tuning = scale.tune(y, x, 1000, 2.0, params={"BLOCK": (2048, *range(32, 65, 32))}, expect=RIGHT)
    assert [r.status for r in tuning.results] == ["launch_error", "ok", "ok"]
    assert tuning.best.params["BLOCK"] in (32, 64)
    assert "over the limit of 1024 threads" in repr(tuning)
    assert 'srcdoc="&lt;!doctype html&gt;' in tuning._repr_html_()
    tuning.kernel(y, x, 1000, 0.5)
    assert (y == x / 2).all()
    with pytest.raises(kerf.KernelError, match="no configuration passed"):
        scale.tune(y, x, 1000, 2.0, expect={"out": x}).kernel(y, x, 1000, 2.0)


def test_a_kernel_can_be_pickled(scale):
    y, x = arrays()
    scale(y, x, 1000, 2.0)
    pickle.loads(pickle.dumps(scale))(y, x, 1000, 3.0)
    assert (y == 3 * x).all()


def test_a_call_has_the_kernels_time_limit():
    source = "__global__ void slow(volatile float* y) { for (int i = 0; i < 1 << 30; i++) *y = i; }"
    with pytest.raises(kerf.KernelError, match="timeout: .* after 300ms"):
        kerf.Kernel(source, grid=1, block=1, device="cpu", timeout=0.3)(arrays()[0])


def test_to_pandas(scale):
    pytest.importorskip("pandas")
    frame = scale.tune(*arrays(), 1000, 2.0, params={"BLOCK": [32, 64]}, expect=RIGHT).to_pandas()
    assert frame[["n", "BLOCK", "status"]].values.tolist() == [[1000, 32, "ok"], [1000, 64, "ok"]]


def test_diagnose_names_the_line():
    Path("k.cu").write_text(
        "__global__ void spread(float* y, const float* x) {\n"
        "  int i = blockIdx.x * 256 + threadIdx.x;\n"
        "  y[i] = x[i % 512 * 512 + i / 512];\n"
        "}\n"
    )
    result = kerf.Kernel(Path("k.cu"), grid="len(x) // 256", block=256).diagnose(*arrays(512 * 512))
    assert ("uncoalesced", "k.cu", 3) in [(f.kind, f.file, f.line) for f in result.findings + result.cleared]
    assert result.problem == {"len_x": 512 * 512}
    assert all(f.other_lines == [] for f in result.findings)


def test_diagnose_gives_machine_code():
    Path("k.cu").write_text("__global__ void k(float* y) {\n  y[threadIdx.x] = 1;\n}\n")
    try:
        result = kerf.Kernel(Path("k.cu"), grid=1, block=32).diagnose(arrays(32)[0], sass=True)
    except kerf.MachineError as error:
        if "needs nvdisasm" not in str(error) or os.environ.get("KERF_TEST_SASS") == "1":
            raise
        pytest.skip("there is no nvdisasm")
    [line] = [line for line in result.launches[0].lines if line.line == 2]
    assert any("STG" in instruction for instruction in line.sass)
    assert "STG" in repr(result)


def test_an_edit_is_seen():
    source, (y, _) = Path("k.cu"), arrays(1)
    kernel = kerf.Kernel(source, grid=1, block=1)
    source.write_text("__global__ void k(float* y) { *y = 1; }")
    assert kernel.run(y, expect={"y": [1]}).status == "ok"
    source.write_text("__global__ void k(float* z) { *z = 2 }")
    assert kernel.run(z=y, expect={"z": [2]}).status == "compile_error"
    with pytest.raises(kerf.KernelError, match='k.cu:1: error: expected a ";"'):
        kernel(y)


def test_structs_null_pointers_and_names_that_are_options(capsys):
    kernel = kerf.Kernel(
        """struct Job { double* to; int step[2]; };
        __global__ void k(Job params, const int* expect, bool device, unsigned long long seed, float bound) {
          params.to[0] = params.step[1] + (expect ? *expect : 100) + device + (seed >> 60) + (bound > 1e38f);
          printf("done\\n");
        }""",
        grid=1,
        block=1,
    )
    to = np.zeros(1)
    args = {"params": {"to": to, "step": [0, 20]}, "expect": None}
    rest = {"device": True, "seed": 2**64 - 1, "bound": float("inf")}
    assert kernel.run(args=args, expect={"params.to": [137]}, **rest).status == "ok"
    kernel(args=args, **rest)
    assert to[0] == 137
    assert capsys.readouterr().out == "done\ndone\n"


def test_narrow_floats():
    ml_dtypes = pytest.importorskip("ml_dtypes")
    kernel = kerf.Kernel(
        """#include <cuda_bf16.h>
        #include <cuda_fp8.h>
        __global__ void widen(__nv_bfloat16* y, const __nv_fp8_e4m3* x) { y[threadIdx.x] = (float)x[threadIdx.x]; }""",
        grid=1,
        block=4,
    )
    x, y = np.array([1, -2.5, 448, 0.125], ml_dtypes.float8_e4m3fn), np.zeros(4, ml_dtypes.bfloat16)
    assert kernel.run(y, x, expect={"y": lambda x: x.astype(np.float32)}).status == "ok"


def test_any_array_with_dlpack(scale):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    y, x = arrays()
    assert scale.run(Foreign(y), Foreign(x), 1000, 2.0, expect={"out": Foreign(2 * x)}).status == "ok"
    scale(Foreign(y), Foreign(x), 1000, 2.0)
    assert (y == 2 * x).all()
    with pytest.raises(kerf.UsageError, match="in_ is a view that is not contiguous"):
        scale(y, Foreign(x.reshape(10, 100).T), 1000, 2.0)


def test_a_fault_raises_and_writes_nothing(scale, emulator):
    y, x = arrays()
    with pytest.raises(kerf.KernelError, match=r"fault: inline.cu:4: out of bounds: read .* of in_"):
        scale(y, x, 1001, 2.0)
    assert not y.any()
    y.flags.writeable = False
    with pytest.raises(kerf.KernelError, match=r"out\[0\] was modified"):
        scale(y, x, 1000, 2.0)
    with pytest.raises(kerf.MachineError, match="needs a GPU"):
        kerf.time(lambda: None)


@pytest.mark.parametrize(
    "use, message",
    [
        (lambda k, y, x: k(y, x.astype(float), 9, 1.0), r"in_ holds f64, and scale takes const float\*"),
        (lambda k, y, x: k(y, x.astype(">f4"), 9, 1.0), "in_ holds byte-swapped float32"),
        (lambda k, y, x: k(y, x[::2], 9, 1.0), "in_ is a view that is not contiguous"),
        (lambda k, y, x: k(y, x), "the call lacks n, alpha"),
        (lambda k, y, x: k(y, x, 9, 1.0, 2), r"takes 4 arguments \(out, in_, n, alpha\), and was given 5"),
        (lambda k, y, x: k(y, x, 9, 1.0, n=3), "n is given twice"),
        (lambda k, y, x: k(y, x, 2**31, 1.0), "2147483648 does not fit in int"),
        (lambda k, y, x: k(y, 0, 9, 1.0), r"is const float\*, but args gives 0"),
        (lambda k, y, x: k(y, x, 9, "1"), "alpha is a str"),
        (lambda k, y, x: k.run(y, x, 9, 1.0, expct={}), "expct is no parameter of scale"),
        (lambda k, y, x: k.run(y, x, 9, 1.0, expect={"y": x}), "expect names y, and the arrays are out, in_"),
        (lambda k, y, x: k.run(y, x, 9, 1.0, expect={"out": lambda x: x}), "the expect of out takes x"),
        (lambda k, y, x: k.run(y, x, 9, 1.0, expect={"out": x[1:]}), r"its expect is f32 of shape \(999,\)"),
        (lambda k, y, x: k.run(y, x, 9, 1.0, roles={"out": "output"}), 'role cannot be "output"'),
        (lambda k, y, x: k.tune(y, x, 9, 1.0, strategy="best"), "it takes exhaustive, random or auto"),
        (lambda k, y, x: kerf.Kernel("lost.cu", grid=1, block=1)(), "lost.cu: no such file"),
        (lambda k, y, x: kerf.Kernel("__global__ void f() {}", "g", grid=1, block=1)(), "has no kernel g"),
        (lambda k, y, x: kerf.Kernel("__global__ void f() {}", grid="m", block=1)(), "grid: m is not defined"),
    ],
)
def test_bad_usage_names_its_line(scale, use, message):
    with pytest.raises(kerf.UsageError, match=message) as raised:
        use(scale, *arrays())
    assert (raised.value.file, raised.value.line) == (__file__, use.__code__.co_firstlineno)


def test_load_picks_the_winner_of_the_nearest_size():
    kernel = kerf.Kernel(
        "__global__ void mark(int* y, int n) { y[0] = WIDTH; }", grid=1, block=1, require="n % WIDTH == 0"
    )
    y = np.zeros(1, np.int32)
    for n, width in (8, 2), (8000, 8):
        assert kernel.tune(y, n, params={"WIDTH": [width]}, expect={"y": [width]}, out="r.jsonl").passed
    # The same file takes another right answer, and resumes nothing that was checked against the last.
    assert not kernel.tune(y, 8, params={"WIDTH": [4]}, expect={"y": [0]}, out="r.jsonl").passed
    assert kernel.tune(y, 8, params={"WIDTH": [4]}, expect={"y": [4]}, out="r.jsonl").passed
    assert not kernel.tune(y, 8, params={"WIDTH": [4]}, expect={"y": [0]}, out="r.jsonl").passed
    loaded = kerf.load("r.jsonl")
    for n, width in (16, 2), (4096, 8), (4098, 2):
        loaded(y, n)
        assert y[0] == width
    with pytest.raises(kerf.UsageError, match="n % WIDTH == 0"):
        loaded(y, 7)


def test_a_stored_result_file_still_loads():
    y, x = arrays()
    kerf.load(Path(__file__).parent / "testdata/function1.jsonl")(y, x, 1000, 2.0)
    assert (y == 2 * x).all()


def test_importing_takes_no_other_library():
    code = "import kerf, sys; print(*{'numpy', 'torch', 'subprocess'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_allow_turns_a_check_of_the_emulator_off():
    kernel = kerf.Kernel("__global__ void k(int* y) { *y = threadIdx.x; }", grid=1, block=64)
    assert kernel.run(np.zeros(1, np.int32), device="cpu").status == "fault"
    assert kernel.run(np.zeros(1, np.int32), device="cpu", allow="global_races").status == "unchecked"


def test_arch_has_the_emulator_stand_in_for_another_card():
    kernel = kerf.Kernel("__global__ void k(int* y) { *y = __CUDA_ARCH__; }", grid=1, block=1)
    assert kernel.run(np.zeros(1, np.int32), expect={"y": [860]}, arch="sm_86").status == "ok"
