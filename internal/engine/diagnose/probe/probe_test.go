package probe

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/nvidia/jitlink"
	"kerf/internal/ptx"
	"kerf/internal/testkit/kerftest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// probed returns what launches a kernel k(memory, numbers), where numbers is a struct of 32 ints.
func probed(t *testing.T, source string) func(blocks, threads, stride int, numbers [32]int32) *Profile {
	text := kerftest.PTX(t, "struct Numbers { int at[32]; };\n"+source)
	parsed := must(ptx.Parse(text))
	k := Kernel{Function: parsed.Functions["k"], Registers: 64, Blocks: 1024}
	program, dev := Insert(string(text), parsed, []Kernel{k}, 90), cpu.Open()
	dev.(device.Checker).Allow(device.Hazards)
	module, memory := must(dev.Load([]byte(program.Text))), must(dev.Alloc(1<<20))
	counters, bytes, _ := module.Variable(Symbol)
	return func(blocks, threads, stride int, numbers [32]int32) *Profile {
		t.Helper()
		encode := func(v any) []byte { return must(binary.Append(nil, binary.LittleEndian, v)) }
		dev.Zero(counters, bytes)
		dev.Write(counters, encode(Control(stride, true)))
		err := dev.Launch(&device.Launch{
			Kernel: must(module.Kernel("k")), Grid: device.Dim3{blocks, 1, 1}, Block: device.Dim3{threads, 1, 1}, SharedBytes: 4096,
			Args: [][]byte{encode(memory), encode(numbers)},
		})
		if err != nil {
			t.Fatal(err)
		}
		data, words := make([]byte, bytes), make([]uint64, program.Words)
		dev.Read(data, counters)
		binary.Decode(data, binary.LittleEndian, words)
		k.Blocks, k.Threads = blocks, threads
		return program.Read(k, words, nil)
	}
}

func TestCountsAreTheHardwares(t *testing.T) {
	const source = `extern "C" __global__ void k(%[1]s* memory, const __grid_constant__ Numbers numbers) {
  __shared__ %[1]s s[1024];
  const int i = numbers.at[threadIdx.x];
  if (i >= 0) s[i] = memory[i];
  __syncthreads();
  if (i >= 0) memory[i + 8192] = s[i];
}`
	launches := map[string]func(int, int, int, [32]int32) *Profile{}
	for bytes, element := range map[string]string{"4": "int", "8": "int2", "16": "int4"} {
		launches[bytes] = probed(t, fmt.Sprintf(source, element))
	}
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/patterns.txt")))), "\n")[2:]
	if len(lines) < 200 {
		t.Fatalf("only %d patterns", len(lines))
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		var elements [32]int32
		for lane, field := range fields[5:] {
			elements[lane] = int32(must(strconv.Atoi(strings.Replace(field, "-", "-1", 1))))
		}
		units := map[string]float64{}
		for _, a := range launches[fields[0]](1, 32, 1, elements).Accesses {
			units[string(a.Space)+" "+string(a.Verb)] += a.Units
		}
		got := fmt.Sprint(units["shared load"], units["shared store"], units["global load"], units["global store"])
		if want := strings.Join(fields[1:5], " "); got != want {
			t.Errorf("got %s for %s", got, line)
		}
	}
}

func TestGenericAddressesAndCalls(t *testing.T) {
	launch := probed(t, `__device__ __noinline__ void put(int* to, int step) { to[threadIdx.x * step] = 1; }
extern "C" __global__ void k(int* memory, Numbers numbers) {
  __shared__ int s[64];
  put(threadIdx.x < numbers.at[0] ? s : memory, threadIdx.x < numbers.at[0] ? 2 : 8);
}`)
	var got []string
	for _, a := range launch(3, 32, 1, [32]int32{24}).Accesses {
		got = append(got, fmt.Sprint(a.Space, " ", a.Requests, a.Units, a.Excess, a.Step))
	}
	if want := "global 3 24 21 32, shared 3 6 3 8"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestIdleLanesFallOnTheirBranch(t *testing.T) {
	launch := probed(t, `extern "C" __global__ void k(float* memory, Numbers numbers) {
  float v = memory[threadIdx.x];
  if (threadIdx.x / 32 == 1) memory[99 + threadIdx.x] = v;
  if (threadIdx.x % 4 == 0)
    for (int i = 0; i < numbers.at[0]; i++) v = v * v + 1;
  memory[threadIdx.x] = v;
}`)
	p := launch(1, 64, 1, [32]int32{1000})
	if len(p.Branches) != 1 {
		t.Fatalf("%d branches split a warp", len(p.Branches))
	}
	if b := p.Branches[0]; b.In.Loc.Line != 5 || b.Splits != 2 || b.Idle.Slots != 0.75*b.Within.Slots || b.Within.Slots < 0.98*p.Work().Slots {
		t.Errorf("line %d: %+v of %v", b.In.Loc.Line, b, p.Work().Slots)
	}
	if p.Work().Flops[F32] != 16*1000*2 {
		t.Errorf("%v operations", p.Work().Flops)
	}
}

func TestSampleScalesToTheGrid(t *testing.T) {
	launch := probed(t, `extern "C" __global__ void k(float* memory, Numbers numbers) {
  atomicAdd(memory + blockIdx.x * numbers.at[0], 1.f);
  if (blockIdx.x % 2) memory[1 << 17] = 1;
}`)
	for apart, want := range map[int32]float64{0: 1024 * 64, 32: 64} {
		p := launch(1024, 64, 16, [32]int32{apart})
		atomic, store := p.Accesses[0], p.Accesses[1]
		if p.Sample != 64 || atomic.Requests != 2048 || atomic.Turns != 32*2048 || atomic.Busiest > want || atomic.Busiest < 0.95*want {
			t.Errorf("%d apart: %d blocks gave %+v", apart, p.Sample, atomic)
		}
		// A sample at a fixed stride would see only even blocks.
		if store.Requests < 900 || store.Requests > 1150 {
			t.Errorf("the odd blocks made %v requests", store.Requests)
		}
	}
}

func TestReachIntoDynamicSharedMemory(t *testing.T) {
	for body, want := range map[string]int{
		"s[threadIdx.x ^ 5] = 1;":   128,
		"put(s + 7 * threadIdx.x);": 872,
		"memory[0] = 1;":            0,
		`asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(*memory));`: -1,
	} {
		launch := probed(t, `extern __shared__ int s[];
__device__ __noinline__ void put(int* to) { *(volatile int*)to = 1; }
extern "C" __global__ void k(int* memory, Numbers) { `+body+" }")
		if got := launch(1, 32, 1, [32]int32{}).DynamicShared; got != want {
			t.Errorf("%s: got %d, want %d", body, got, want)
		}
	}
}

func TestHopperKernelsAssemble(t *testing.T) {
	text := kerftest.PTX(t, string(must(os.ReadFile("testdata/hopper.cu"))))
	parsed := must(ptx.Parse(text))
	program := Insert(string(text), parsed, []Kernel{{Function: parsed.Functions["hopper"], Registers: 128}}, 90)
	if cubin, log := must(jitlink.Open(kerftest.Toolkit(t).JitLink)).Assemble("hopper", []byte(program.Text), []string{"-arch=sm_90a"}); cubin == nil {
		t.Error(log)
	}
	if !strings.Contains(program.Text, "wgmma.mma_async") || strings.Contains(program.Text, "setmaxnreg") {
		t.Errorf("wgmma should stay, and setmaxnreg go:\n%s", program.Text)
	}
}

func FuzzInsert(f *testing.F) {
	f.Add(`.version 8.0 .target sm_52 .address_size 64 .extern .shared .b8 s[];
.func g() { .reg .b64 a; ld.u32 a, [a+4]; ret; }
.entry k() { .reg .pred p; .reg .b32 r<2>; L: @!p st.shared.v2.b32 [s], {r0, r1}; atom.add.u32 r0, [r1], 1; call g; @p bra L;
cp.async.ca.shared.global [r0], [r1], 4; ldmatrix.x2.b16 {r0, r1}, [r0]; setmaxnreg.inc.u32 40; T: .branchtargets L; brx.idx r0, T; }`)
	f.Fuzz(func(t *testing.T, text string) {
		module, err := ptx.Parse([]byte(text))
		if err != nil || module.Functions["k"] == nil || !module.Functions["k"].Defined || module.AddressSize != 64 {
			return
		}
		k := Kernel{Function: module.Functions["k"], Registers: 32, Blocks: 1, Threads: 32}
		program := Insert(text, module, []Kernel{k}, 90)
		if p := program.Read(k, slices.Repeat([]uint64{1}, program.Words), nil); p.Sample != 1 {
			t.Errorf("%d blocks", p.Sample)
		}
	})
}

func TestProbesLetWarpsJoinAgain(t *testing.T) {
	// On a card, a loop's lanes then ran on one by one, and made 32 times the requests.
	for line := range strings.Lines(library) {
		if code, _, _ := strings.Cut(line, "//"); strings.Contains(code, "atom.") || strings.Contains(code, ".volatile") {
			t.Error(line)
		}
	}
}

func TestDivisorsLengthsAndConstantAddresses(t *testing.T) {
	p := probed(t, `__constant__ int table[32];
extern "C" __global__ void k(int* memory, const __grid_constant__ Numbers numbers) {
  int v = threadIdx.x / numbers.at[0] + numbers.at[1] % (threadIdx.x + 1) + table[threadIdx.x % 4];
  for (int i = 0; i < 1000 * (blockIdx.x == 2); i++) v = v * v + memory[i];
  memory[4096 + blockIdx.x * 32 + threadIdx.x] = v;
}`)(4, 32, 1, [32]int32{7, -5})
	var divisions []string
	for _, d := range p.Divisions {
		divisions = append(divisions, fmt.Sprint(d.In.Opcode, " ", d.Divisor, " ", d.Small))
	}
	if slices.Sort(divisions); !slices.Equal(divisions, []string{"div 7 true", "rem 0 false"}) {
		t.Errorf("the divisions are %q", divisions)
	}
	if l := p.Lengths; len(l) != 4 || l[0] != l[1] || l[0] != l[3] || l[2] < l[0]+2000 {
		t.Errorf("the lengths are %v", l)
	}
	if a := p.Accesses[slices.IndexFunc(p.Accesses, func(a Access) bool { return a.Space == Constant })]; a.Requests != 4 || a.Units != 16 {
		t.Errorf("the constant load is %+v", a)
	}
}

func TestASpinLoopHasNoProbesAndALoopThatWorksHas(t *testing.T) {
	for body, want := range map[string]bool{
		"while (*(volatile int*)flag == 0) {}":                                             true,
		"while (atomicCAS(flag, 0, 1) != 0) __nanosleep(8);":                               true,
		"while (*(volatile int*)flag == 0) atomicAdd(flag + 1, 1);":                        false,
		"for (int was = 0, old; (old = atomicCAS(flag, was, was * n)) != was;) was = old;": false,
		"for (int i = 0; i < n; i++) n -= *(volatile int*)flag * 0;":                       false,
	} {
		f := must(ptx.Parse(kerftest.PTX(t, `extern "C" __global__ void k(int* flag, int n) { `+body+` }`))).Functions["k"]
		if spinning := SpinLoops(f, f.Blocks(func(*ptx.Instruction) bool { return false })); (len(spinning) > 0) != want {
			t.Errorf("%s: %d blocks only wait", body, len(spinning))
		}
	}
}

func TestASectorMissesL1Once(t *testing.T) {
	p := probed(t, `extern "C" __global__ void k(int* memory, const __grid_constant__ Numbers numbers) {
#pragma unroll 1
  for (int i = 0; i < 8; i++) memory[4096 + threadIdx.x] = memory[numbers.at[i] + threadIdx.x];
}`)(1, 32, 1, [32]int32{32, 64, 32, 64, 40, 96, 32, 32})
	if load := p.Accesses[slices.IndexFunc(p.Accesses, func(a Access) bool { return a.Space == Global && a.Verb == Load })]; load.Units != 32 || load.Misses != 12 {
		t.Errorf("got %+v", load)
	}
}

func TestShortRowsHaveNoStep(t *testing.T) {
	launch := probed(t, `extern "C" __global__ void k(int* memory, const __grid_constant__ Numbers numbers) { memory[numbers.at[threadIdx.x]] = 1; }`)
	var rows, strided [32]int32
	for lane := range int32(32) {
		rows[lane], strided[lane] = lane/4*256+lane%4, 3*lane
	}
	for numbers, want := range map[[32]int32]int64{rows: 0, strided: 12} {
		p := launch(1, 32, 1, numbers)
		if a := p.Accesses[len(p.Accesses)-1]; a.Step != want || a.Excess == 0 {
			t.Errorf("got %+v, want a step of %d", a, want)
		}
	}
}
