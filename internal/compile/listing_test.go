package compile

import (
	"slices"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
	"kerf/internal/device/nvidia/nvrtc"
	"kerf/internal/ptx/cubin"
	"kerf/internal/testkit/kerftest"
)

const listed = `
extern "C" __global__ void merge(const float* x, float* y) {
  __shared__ float s[1024];
  s[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  const float* own = s + 4 * threadIdx.x;
  y[threadIdx.x] = own[0] + own[1] + own[2] + own[3];
}
__device__ __noinline__ void churn(float* y, int n) {
  float a[48];
  for (int k = 0; k < 48; k++) a[k] = y[k * 1024 + threadIdx.x];
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 48; k++) a[k] = a[k] * a[(k + 7) % 48] + 1;
  for (int k = 0; k < 48; k++) y[k * 1024 + threadIdx.x] = a[k];
}
extern "C" __global__ void __launch_bounds__(1024, 2) spill(float* y, int n) { churn(y, n); }
`

func TestListingTiesMachineCodeToPTX(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	tree := load(t, t.TempDir(), "k.cu", listed)
	merge, spill := []string{"merge"}, []string{"spill", "_Z5churnPfi"}
	for _, way := range []struct {
		compiler string
		target   Target
	}{{"nvrtc", Target{CC: 90, PTX: true}}, {"nvrtc", Target{CC: 75}}, {"nvrtc", Target{CC: 86}}, {"nvrtc", Target{CC: 120}}, {"nvcc", Target{CC: 90}}, {"ptx", Target{CC: 90}}} {
		if way.compiler == "nvcc" && kerftest.NVCC(t) == "" {
			continue
		}
		c, _ := start(t, way.target)
		unit := Unit{Source: tree, Compiler: way.compiler, Inspect: true}
		if way.compiler == "ptx" {
			unit = Unit{Source: source.FromPTX(workspace.Workspace{}, "k.ptx", string(kerftest.PTX(t, listed))), Inspect: true}
		}
		listing := build(t, c, unit).Listing
		file, err := cubin.Open(listing.Cubin)
		if err != nil {
			t.Fatal(way, err)
		}
		lines := strings.Split(string(listing.PTX), "\n")
		var got []string
		for _, in := range file.Code(merge, way.target.CC) {
			if in.Op != cubin.Other {
				opcode, _, _ := strings.Cut(strings.TrimSpace(lines[in.PTXLine-1]), " ")
				got = append(got, opcode[:9]+strings.Repeat("*", in.Bytes/4))
			}
		}
		want := []string{"ld.global*", "st.shared*", "ld.shared****", "st.global*"}
		if !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", way, got, want)
		}
		if usage := cubin.ReadUsage(listing.Log, merge); usage.Registers == 0 || usage.SharedBytes != 4096 || usage.SpillLoads != 0 {
			t.Errorf("%v: merge has %+v in\n%s", way, usage, listing.Log)
		}
		if way.target.CC != 90 {
			continue
		}
		usage, stored := cubin.ReadUsage(listing.Log, spill), 0
		for _, in := range file.Code(spill, 90) {
			if in.Op == cubin.StoreLocal {
				stored += in.Bytes
			}
		}
		if stored == 0 || usage.SpillStores != stored {
			t.Errorf("%v: spill stores %d bytes, and has %+v in\n%s", way, stored, usage, listing.Log)
		}
	}
}

func TestAssembledPTXKeepsDynamicSharedMemoryAligned(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	const text = `extern __shared__ __align__(1024) int dynamic[];
template <int N> __device__ int both(int i) { __shared__ volatile int own[N]; own[i] = i; return own[0] + dynamic[i]; }
extern "C" __global__ void small(int* y) { *y = both<3>(*y); }
extern "C" __global__ void large(int* y) { *y = both<700>(*y) + both<1>(y[1]); }
extern "C" __global__ void without(int* y) { __shared__ volatile int own[4]; own[*y] = 1; *y = own[0]; }`
	c, _ := start(t, Target{CC: 90})
	file, err := cubin.Open(build(t, c, Unit{Source: source.FromPTX(workspace.Workspace{}, "k.ptx", string(kerftest.PTX(t, text)))}).Image)
	if err != nil {
		t.Fatal(err)
	}
	// The first 1,024 bytes are the system's.
	for kernel, want := range map[string]uint64{"small": 2048, "large": 4096, "without": 1040} {
		if got := file.Section(".nv.shared." + kernel).Size; got != want {
			t.Errorf("the static shared memory of %s ends at %d, want %d", kernel, got, want)
		}
	}
}

func FuzzCubin(f *testing.F) {
	out := must(nvrtc.Open(kerftest.Toolkit(f).NVRTC)).Compile(nvrtc.Program{
		Name: "k.cu", Source: `extern "C" __global__ void k(int* y) { *y = 1; }`, Options: []string{"-arch=sm_90", "-lineinfo", "--ptxas-options=-v"},
	})
	f.Add(out.Cubin, out.Log)
	unit := Unit{Source: source.Own("k.cubin", ""), Kernels: []string{"k"}}
	f.Fuzz(func(t *testing.T, image []byte, log string) {
		explain(tidy(log, unit.Source), unit)
		cubin.ReadUsage(log, unit.Kernels)
		err := (&Binary{Kernels: map[string]Kernel{}}).readCubin(unit, image)
		if file, openErr := cubin.Open(image); openErr == nil {
			file.Code(unit.Kernels, 90)
		} else if err == nil {
			t.Errorf("a kernel was found in what does not open: %v", openErr)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
