package cpu_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
)

func TestTransfers(t *testing.T) {
	for _, size := range []int64{64, 4 << 20} {
		d := cpu.Open()
		p, err := d.Alloc(size)
		must(t, err)
		if p%256 != 0 {
			t.Errorf("%#x is not aligned", p)
		}
		d.Label("middle", p+16, 8) // transfers reach the padding too
		end := p + device.Ptr(size)
		must(t, d.Write(p, []byte("abcdef")))
		must(t, d.Copy(end-6, p, 6))
		must(t, d.Zero(end-4, 2))
		got := make([]byte, 6)
		must(t, d.Read(got, end-6))
		if string(got) != "ab\x00\x00ef" {
			t.Errorf("got %q", got)
		}
		for _, err := range []error{d.Read(got, end-5), d.Write(p-1, got), d.Copy(p, p+1, size), d.Zero(p, -1), d.Free(p + 16)} {
			expectError(t, err, device.Refused)
		}
		must(t, d.Free(p))
		expectError(t, d.Read(got, p), device.Refused, "not inside an allocation")
		_, err = d.Alloc(1 << 40)
		expectError(t, err, device.OutOfMemory)
	}
}

func TestZeroKeepsItsNeighbours(t *testing.T) {
	const size, margin = 3 << 20, 4099
	d := cpu.Open()
	p, err := d.Alloc(size)
	must(t, err)
	got, want := make([]byte, size), bytes.Repeat([]byte{1}, size)
	must(t, d.Write(p, want))
	must(t, d.Zero(p+margin, size-2*margin))
	clear(want[margin : size-margin])
	must(t, d.Read(got, p))
	if !bytes.Equal(got, want) {
		t.Error("other bytes were cleared than those asked for")
	}
	must(t, d.Close())
}

func TestUnloadGivesEverythingBack(t *testing.T) {
	r := compile(t, `__device__ char* kept[4096]; KERNEL(leak) { out[0] = (kept[in[0]] = (char*)malloc(5 << 20)) != nullptr; }`)
	inUse := func(rounds int) uint64 {
		for range rounds {
			must(t, r.run("leak", 1, 1))
			r.expect(t, 1, func(int) int { return 1 }) // a second such block would not fit
			must(t, r.module.Unload())
			must(t, r.Free(r.buffer("passing")-padding))
			var err error
			r.module, err = r.Load(r.image)
			must(t, err)
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	if before, after := inUse(10), inUse(1000); after > before+100<<10 {
		t.Errorf("%d bytes were in use, and %d after 1000 more loads", before, after)
	}
}

func TestEachLoadHasItsOwnVariables(t *testing.T) {
	const source = `__device__ int counter = 5; __constant__ int step; KERNEL(count) { out[0] = counter += step; }`
	r := compile(t, source)
	step, size, err := r.module.Variable("step")
	must(t, err)
	if size != 4 {
		t.Errorf("step has %d bytes", size)
	}
	must(t, r.Write(step, []byte{3, 0, 0, 0}))
	must(t, r.run("count", 1, 1))
	must(t, r.run("count", 1, 1))
	r.expect(t, 1, func(int) int { return 11 })
	_, _, err = r.module.Variable("absent")
	expectError(t, err, device.Refused, "absent")

	must(t, r.module.Unload())
	expectError(t, r.Zero(step, 4), device.Refused)
	r.module, err = r.Load(r.image)
	must(t, err)
	must(t, r.run("count", 1, 1))
	r.expect(t, 1, func(int) int { return 5 })
}

func TestThreeDimensions(t *testing.T) {
	r := compile(t, `KERNEL(ids) {
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x, lane;
  int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + T;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[block * 42 + thread] += 1000 * lane + block;
}
KERNEL(stray) { if (blockIdx.y == 2 && blockIdx.z == 1 && threadIdx.y == 2 && threadIdx.z == 1) out[-1] = 0; }`)
	shape := device.Launch{Grid: device.Dim3{2, 3, 4}, Block: device.Dim3{7, 3, 2}}
	must(t, r.launch("ids", shape))
	r.expect(t, 24*42, func(i int) int { return i%42%32*1000 + i/42 })
	expectError(t, r.launch("stray", shape), device.Fault, "block (0, 2, 1), thread (0, 2, 1)")
}

func TestLanesReconverge(t *testing.T) {
	r := compile(t, `__device__ __noinline__ int slow(int* in, int n) { return n ? in[slow(in, n - 1)] : 0; }
KERNEL(masks) {
  int x = 0;
  for (int i = 0; i < in[T] * 300; i++) x += in[i % 2] % 1; // longer than a warp's turn
  if (T % 3 == 0) {
    x += slow(in, T);
    out[T + 32] = __activemask();
  }
  out[T] = __activemask() + x;
}`)
	must(t, r.run("masks", 1, 32))
	r.expect(t, 64, func(i int) int {
		switch {
		case i < 32:
			return -1
		case (i-32)%3 == 0:
			return 0x49249249
		}
		return 0
	})
}

// These waits do not look like waits: one polls with a plain load, and one never sees a value twice.
func TestDisguisedWaitsMakeProgress(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := compile(t, `#define WAIT(name, done) KERNEL(name) { \
  int last = gridDim.x * blockDim.x - 1, i = blockIdx.x * blockDim.x + T; \
  if (i == 0) while (!(done)) {} \
  out[i] = 1; }
WAIT(plain, __ldcg(out + last))
WAIT(restless, atomicAdd(in, 1) >= 0 && atomicAdd(out + last, 0))`)
	r.Device.(device.Checker).Allow([]device.Hazard{device.GlobalRaces})
	for _, kernel := range []string{"plain", "restless"} {
		for _, shape := range [][2]int{{1, 2}, {1, 33}, {2, 1}} {
			must(t, r.run(kernel, shape[0], shape[1]))
			r.expect(t, shape[0]*shape[1], func(int) int { return 1 })
		}
	}
}

// The math library is built on the approximate instructions, so it is checked against CUDA's error bounds, not bit for bit.
func TestMathLibrary(t *testing.T) {
	for name, exact := range map[string]func(float64) float64{
		"sin": math.Sin, "tan": math.Tan, "exp": math.Exp, "log": math.Log, "erf": math.Erf, "cbrt": math.Cbrt, "atan": math.Atan, "tanh": math.Tanh,
	} {
		r := compile(t, strings.ReplaceAll(`KERNEL(both) {
  float x = (in[T] + 1) * 0.34375f;
  ((double*)out)[T] = F(x), ((double*)out)[T + 128] = F((double)x);
}`, "F", name))
		must(t, r.run("both", 1, 128))
		output, results := make([]byte, 4*words), make([]float64, 256)
		must(t, r.Read(output, r.out))
		must(t, binary.Read(bytes.NewReader(output), binary.LittleEndian, results))
		for i, got := range results {
			want, bound := exact(float64(i%128+1)*0.34375), []float64{4 * 0x1p-23, 1e-14}[i/128]
			if !(math.Abs(got/want-1) <= bound) {
				t.Errorf("%s, result %d: got %g, want %g", name, i, got, want)
			}
		}
	}
}

func TestPrintfBufferIsBounded(t *testing.T) {
	r := compile(t, `KERNEL(chatter) { printf("%20000d\n", T); }`)
	must(t, r.run("chatter", 4, 1024))
	if text := r.Printed(); len(text) > 8<<20+100 || !strings.HasSuffix(text, "the rest was dropped]\n") {
		t.Errorf("got %d bytes that end in %q", len(text), text[len(text)-50:])
	}
	must(t, r.run("chatter", 1, 1))
	if text := r.Printed(); len(text) != 20001 || r.Printed() != "" {
		t.Errorf("got %d bytes after the buffer was drained", len(text))
	}
}

func TestMemoryDoesNotGrowWithTheGrid(t *testing.T) {
	// Each core that gets a block allocates, and the scheduler decides whether a second one does.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := compile(t, `__device__ __noinline__ int pick(int* in) { int own[4] = {in[0], in[1], in[2], in[3]}; return own[in[1]]; }
KERNEL(count) {
  __shared__ int tile[64];
  tile[T] = pick(in);
  __syncthreads();
  if (T == 0) atomicAdd(out, tile[63]);
}`)
	allocated := func(blocks int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(t, r.run("count", blocks, 64))
		runtime.ReadMemStats(&after)
		r.expect(t, 1, func(int) int { return blocks })
		return after.TotalAlloc - before.TotalAlloc
	}
	allocated(1) // the first launch also prepares the kernel
	if few, many := allocated(100), allocated(20000); many > few+64<<10 {
		t.Errorf("100 blocks allocate %d bytes, and 20000 blocks %d", few, many)
	}
}
