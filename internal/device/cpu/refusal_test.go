package cpu_test

import (
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
)

func TestMissingFeaturesAreNamed(t *testing.T) {
	const source = `
KERNEL(wgmma) { asm volatile("wgmma.fence.sync.aligned;"); }
KERNEL(tma) { asm volatile("cp.async.bulk.commit_group;"); }
KERNEL(clusterBarrier) { asm volatile("barrier.cluster.arrive;"); }
KERNEL(clusterRank) { asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(out[0])); }
extern "C" __global__ void __cluster_dims__(2) clusterSize(int* out, int* in) { out[0] = 1; }
KERNEL(texture) { out[0] = tex1Dfetch<int>(*(cudaTextureObject_t*)in, T); }
extern "C" __device__ int elsewhere(); KERNEL(undefined) { out[0] = elsewhere(); }
KERNEL(oddModifier) { asm("vmax.s32.s32.s32.sat %0, %1, %1;" : "=r"(out[0]) : "r"(in[0])); }
__device__ __noinline__ int inner() { asm volatile("wgmma.commit_group.sync.aligned;"); return T; } // inCallee
KERNEL(inCallee) { out[0] = inner(); }
__device__ int seven() { return 7; }
__device__ int (*table[])() = {seven, inner};
KERNEL(besideThem) { out[T] = table[in[0]](); }
KERNEL(throughPointer) { out[T] = table[in[1]](); }
`
	r := compile(t, source, "-rdc=true")
	for kernel, feature := range map[string]string{
		"wgmma":          "wgmma (wgmma.fence.sync.aligned)",
		"tma":            "TMA (cp.async.bulk.commit_group)",
		"clusterBarrier": "clusters (barrier.cluster.arrive)",
		"clusterRank":    "clusters (%cluster_ctarank)",
		"clusterSize":    "clusters",
		"texture":        "textures (tex.1d",
		"undefined":      "calls of the undefined function elsewhere",
		"oddModifier":    "the instruction vmax.s32.s32.s32.sat",
		"inCallee":       "wgmma",
	} {
		t.Run(kernel, func(t *testing.T) {
			expectError(t, r.run(kernel, 2, 32), device.Unsupported, lineOf(t, source, kernel)+": the emulator does not support "+feature)
		})
	}
	expectError(t, r.run("throughPointer", 1, 1), device.Unsupported, lineOf(t, source, "inCallee"), "wgmma")
	must(t, r.run("besideThem", 1, 32))
	r.expect(t, 32, func(int) int { return 7 })
	expectError(t, r.launch("besideThem", device.Launch{Grid: line(2), Block: line(1), Cluster: line(2)}), device.Unsupported, "clusters")
}

func TestCubinsAndTensorMaps(t *testing.T) {
	d := cpu.Open()
	_, err := d.Load([]byte("\x7fELF\x02\x01"))
	expectError(t, err, device.Unsupported, "cubins")
	_, err = d.EncodeTensorMap(device.TensorMap{})
	expectError(t, err, device.Unsupported, "TMA")
}

func TestBadLaunches(t *testing.T) {
	r := compile(t, `
KERNEL(plain) { __shared__ int tile[256]; tile[T % 256] = 1; __syncthreads(); out[0] = tile[in[0]]; }
extern "C" __global__ void __launch_bounds__(64) bounded(int* out, int* in) {}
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
		{"bounded", device.Launch{Grid: one, Block: line(65)}, "the limit is 64"},
		{"three", device.Launch{Grid: one, Block: one}, "it takes 3 arguments, and got 2"},
		{"wide", device.Launch{Grid: one, Block: one}, "argument 2 needs 16 bytes, and has 8"},
		{"greedy", device.Launch{Grid: one, Block: one}, "50000 bytes of static shared memory, and the limit is 49152"},
	} {
		expectError(t, r.launch(c.kernel, c.launch), device.Refused, c.message)
	}
	must(t, r.launch("plain", device.Launch{Grid: one, Block: line(1024), SharedBytes: 226 << 10}))
}
