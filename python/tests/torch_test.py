"""PyTorch's tensors: on the GPU under KERF_TEST_GPU=1, and otherwise on the host."""

import sys

import pytest

import kerf


def test_tensors_and_a_reference(scale, torch, device):
    x = torch.randn(40, 25, device=device, requires_grad=True)
    y = torch.zeros(2000, device=device)[1000:]
    assert scale.run(y, x, 1000, 2.0, expect={"out": lambda in_: 2 * in_.double().t().contiguous().t()}).status == "ok"
    assert scale.run(y, x, 1000, 2.0, expect={"out": x.detach().cpu().numpy()}).status == "wrong"
    assert scale.run(y, x, 1000, 2.0, expect={"out": 2 * x}, device="cpu").status == "ok"
    assert not y.any()
    for n, alpha in (1000, 2.0), (1000, 3.0), (1000, 4), (500, 5.0), (500.0, 6.0), (1000, 7.0):
        scale(y, x, n, alpha)
        assert torch.equal(y[: int(n)], alpha * x.flatten()[: int(n)])
    for alpha in range(4):
        scale(y, alpha=alpha, n=1000, in_=x)
        assert torch.equal(y, alpha * x.flatten())
    with pytest.raises(kerf.UsageError, match="takes 4 arguments"):
        scale(y, x, 1000, 2.0, 1)
    with pytest.raises(kerf.UsageError, match="in_ is a view that is not contiguous"):
        scale(y, x.t(), 1000, 2.0)
    with pytest.raises(kerf.UsageError, match="in_ holds f16"):
        scale(y, x.half(), 1000, 2.0)
    with pytest.raises(kerf.UsageError, match="does not fit in float"):
        scale(y, x, 1000, 1e300)


def test_narrow_floats(torch, device):
    kernel = kerf.Kernel(
        """#include <cuda_bf16.h>
        #include <cuda_fp8.h>
        __global__ void widen(__nv_bfloat16* y, const __nv_fp8_e5m2* x) { y[threadIdx.x] = (float)x[threadIdx.x]; }""",
        grid=1,
        block=64,
    )
    x = torch.randn(64, device=device).to(torch.float8_e5m2)
    assert kernel.run(torch.empty_like(x, dtype=torch.bfloat16), x, expect={"y": lambda x: x.float()}).status == "ok"
    right = x.float().cpu().numpy()
    assert kernel.run(torch.empty_like(x, dtype=torch.bfloat16), x, expect={"y": right}).status == "ok"


def test_compile_leaves_the_table_of_modules_alone(scale, torch, device, monkeypatch):
    """Dynamo copies a dictionary that traced code reads, and fails if an import changes it meanwhile."""
    from torch._dynamo.variables.builder import VariableBuilder

    read, wrap = [], VariableBuilder.__call__
    monkeypatch.setattr(VariableBuilder, "__call__", lambda self, value: read.append(value) or wrap(self, value))
    x, y = torch.ones(8, device=device), torch.empty(8, device=device)
    torch.compile(lambda: scale(y, x, 8, 2.0), fullgraph=True, backend="aot_eager")()
    assert torch.equal(y, 2 * x)
    assert read and not any(value is sys.modules for value in read)


@pytest.mark.parametrize("dynamic", [False, True])
def test_compile_has_no_graph_break(scale, torch, device, dynamic):
    @torch.compile(fullgraph=True, dynamic=dynamic, backend="inductor" if device == "cuda" else "aot_eager")
    def twice(x):
        y, z = torch.empty_like(x), torch.empty_like(x)
        scale(y, x + 1, x.numel(), 2.0)
        scale(z, y, alpha=3.0, n=x.numel(), params={"BLOCK": 64})
        return z + 1

    for n in 100, 300:
        x = torch.arange(n, dtype=torch.float32, device=device)
        assert torch.equal(twice(x), 6 * (x + 1) + 1)


def test_export(scale, torch, device):
    class Double(torch.nn.Module):
        def forward(self, x):
            y = torch.empty_like(x)
            scale(y, x, x.numel(), 2.0)
            return y

    x = torch.randn(100, device=device)
    assert torch.equal(torch.export.export(Double(), (x,)).module()(x + 1), 2 * (x + 1))
