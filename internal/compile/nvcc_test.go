package compile

import (
	"bytes"
	"testing"

	"kerf/internal/ptx/cubin"
	"kerf/internal/testkit/kerftest"
)

// kerf takes a kernel's address to learn its name from nvcc. ptxas makes other code if it sees that.
func TestBothCompilersMakeTheSameMachineCode(t *testing.T) {
	if kerftest.NVCC(t) == "" {
		t.Skip("there is no nvcc")
	}
	t.Setenv("KERF_CACHE", t.TempDir())
	c, _ := start(t, Target{CC: 90})
	tree := load(t, t.TempDir(), "k.cu", `__global__ void k(float* y, int n) {
		float sum = 0;
		for (int i = threadIdx.x; i < n; i += 32) sum += y[i];
		*y = __shfl_xor_sync(~0u, sum, 1) / n;
	}
	void launch() { k<<<1, 32>>>(nullptr, 0); }`)
	code := func(compiler string) []byte {
		b := build(t, c, Unit{Source: tree, Compiler: compiler, Kernels: []string{"k"}})
		file, err := cubin.Open(b.Image)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := file.Section(".text." + b.Kernels["k"].Symbol).Data()
		return data
	}
	if aside, whole := code("nvrtc"), code("nvcc"); len(aside) == 0 || !bytes.Equal(aside, whole) {
		t.Errorf("NVRTC made %d bytes of code, and nvcc %d others", len(aside), len(whole))
	}
}
