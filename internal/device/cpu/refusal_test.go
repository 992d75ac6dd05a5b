package cpu_test

import (
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
)

func TestMissingFeaturesAreNamed(t *testing.T) {
	const source = `
KERNEL(im2col) { asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global.im2col [%0, {0, 0, 0}], {0};" ::"l"(in)); }
KERNEL(multimem) { asm volatile("multimem.st.global.u32 [%0], 1;" ::"l"(out)); }
KERNEL(texture) { out[0] = tex1Dfetch<int>(*(cudaTextureObject_t*)in, T); }
extern "C" __device__ int elsewhere(); KERNEL(undefined) { out[0] = elsewhere(); }
KERNEL(oddModifier) { asm("vmax.s32.s32.s32.sat %0, %1, %1;" : "=r"(out[0]) : "r"(in[0])); }
__device__ __noinline__ int inner() { asm volatile("tcgen05.fence::before_thread_sync;"); return T; } // inCallee
KERNEL(inCallee) { out[0] = inner(); }
__device__ int seven() { return 7; }
__device__ int (*table[])() = {seven, inner};
KERNEL(besideThem) { out[T] = table[in[0]](); }
KERNEL(throughPointer) { out[T] = table[in[1]](); }
`
	r := compile(t, source, "-rdc=true")
	for kernel, feature := range map[string]string{
		"im2col":      "TMA's im2col and gather modes (cp.async.bulk.prefetch",
		"multimem":    "multimem (multimem.st.global.u32)",
		"texture":     "textures (tex.1d",
		"undefined":   "calls of the undefined function elsewhere",
		"oddModifier": "the instruction vmax.s32.s32.s32.sat",
		"inCallee":    "tcgen05",
	} {
		t.Run(kernel, func(t *testing.T) {
			expectError(t, r.run(kernel, 2, 32), device.Unsupported, lineOf(t, source, kernel)+": the emulator does not support "+feature)
		})
	}
	expectError(t, r.run("throughPointer", 1, 1), device.Unsupported, lineOf(t, source, "inCallee"), "tcgen05")
	must(t, r.run("besideThem", 1, 32))
	r.expect(t, 32, func(int) int { return 7 })
}

func TestCubinsAndTensorMaps(t *testing.T) {
	d := cpu.Open()
	_, err := d.Load([]byte("\x7fELF\x02\x01"))
	expectError(t, err, device.Unsupported, "cubins")
	_, err = cpu.OpenAs(80).EncodeTensorMap(device.TensorMap{})
	expectError(t, err, device.Unsupported, "tensor maps need sm_90")
}

func TestBadLaunches(t *testing.T) {
	r := compile(t, `
KERNEL(plain) { __shared__ int tile[256]; tile[T % 256] = 1; __syncthreads(); out[0] = tile[in[0]]; }
extern "C" __global__ void __launch_bounds__(64) bounded(int* out, int* in) {}
extern "C" __global__ void __cluster_dims__(2) paired(int* out, int* in) {}
extern "C" __global__ void three(int* out, int* in, int n) {}
extern "C" __global__ void wide(int* out, double2 in) {}
KERNEL(greedy) { __shared__ char tile[50000]; out[0] = tile[in[0]] = 1; out[1] = tile[in[1]]; }`)
	one := line(1)
	for _, c := range []struct {
		kernel  string
		launch  device.Launch
		message string
	}{
		{"absent", device.Launch{}, "there is no kernel absent"},
		{"plain", device.Launch{Grid: line(0), Block: one}, "the grid is (0, 1, 1), and its x must be from 1 to"},
		{"plain", device.Launch{Grid: device.Dim3{1, 65536, 1}, Block: one}, "its y must be from 1 to 65535"},
		{"plain", device.Launch{Grid: one, Block: device.Dim3{1, 1, 65}}, "its z must be from 1 to 64"},
		{"plain", device.Launch{Grid: one, Block: device.Dim3{33, 32, 1}}, "1056 threads, and the limit is 1024"},
		{"plain", device.Launch{Grid: one, Block: one, SharedBytes: 226<<10 + 1}, "1024 bytes of static and 231425 of dynamic"},
		{"plain", device.Launch{Grid: line(265), Block: line(1024), Cooperative: true}, "265 blocks, and 264 fit"},
		{"plain", device.Launch{Grid: line(3), Block: one, Cluster: line(2)}, "the grid is (3, 1, 1), and must be a multiple of the cluster, (2, 1, 1)"},
		{"plain", device.Launch{Grid: device.Dim3{8, 4, 1}, Block: one, Cluster: device.Dim3{8, 4, 1}}, "32 blocks, and the limit is 16"},
		{"paired", device.Launch{Grid: line(4), Block: one, Cluster: line(4)}, "the kernel requires (2, 1, 1)"},
		{"bounded", device.Launch{Grid: one, Block: line(65)}, "the limit is 64"},
		{"three", device.Launch{Grid: one, Block: one}, "it takes 3 arguments, and got 2"},
		{"wide", device.Launch{Grid: one, Block: one}, "argument 2 needs 16 bytes, and has 8"},
		{"greedy", device.Launch{Grid: one, Block: one}, "50000 bytes of static shared memory, and the limit is 49152"},
	} {
		expectError(t, r.launch(c.kernel, c.launch), device.Refused, c.message)
	}
	must(t, r.launch("plain", device.Launch{Grid: one, Block: line(1024), SharedBytes: 226 << 10}))
}
