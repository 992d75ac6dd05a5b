package ceiling

import (
	"math/bits"
	"strings"

	"kerf/internal/device"
)

// The ceilings that are not a kind of arithmetic in a spec's [work], with what each counts.
const (
	DRAM     = "dram"    // bytes
	L2       = "l2"      // bytes
	Scatters = "scatter" // stores to a part of a sector
	Atomics  = "atomics" // on one address
	Starts   = "blocks"
	// PlainF16 is the operations of the ordinary units, where a spec's f16 means the tensor cores.
	PlainF16 = "f16_plain"
)

// benchmark is a launch of one of the kernels in benchmarks.cu.
type benchmark struct {
	kernel    string
	blocks, n int
	work      float64
}

const (
	threads     = 256
	vectorBytes = 16
)

// arithmetic has the operations of each thread in a step, rounds enough for some 400 µs on an H100, and the first card with the unit.
var arithmetic = map[string]struct{ flops, rounds, fromCC int }{
	"f32": {2, 384, 0}, "f64": {2, 192, 0}, PlainF16: {4, 384, 0},
	"f64_tensor": {16, 48, 80}, "tf32": {64, 96, 80},
	"f16": {128, 96, 70}, "f16_acc16": {128, 96, 70},
	"f8": {256, 96, 89}, "f8_acc16": {256, 96, 89}, "i8": {256, 96, 75},
	"i4": {512, 96, 75}, "f4": {512, 96, 120},
}

// kernelOf names the kernel that reaches a ceiling. It is "" if none does.
func kernelOf(cc int, name string) string {
	switch {
	case name == "bf16" && cc >= 80:
		return "f16"
	case cc < arithmetic[name].fromCC, name == "bf16":
		return ""
	case cc >= 100 && cc < 120 && strings.HasPrefix(name, "f8"): // mma converts its inputs there
		return "f16"
	case cc == 90 && name == "i8":
		return "f8"
	case cc >= 90 && name == "i4": // later cards only emulate it
		return ""
	case (cc < 75 || cc >= 90 && cc < 120) && strings.HasSuffix(name, "_acc16"): // the sum's type makes no difference there
		return strings.TrimSuffix(name, "_acc16")
	}
	return name
}

// streamBytes is far more than L2 holds, and than starting a launch takes to move.
func streamBytes(card device.Info) int64 {
	return min(max(8*card.L2Bytes, 64<<20), card.MemoryBytes/16)
}

func benchmarkOf(card device.Info, name string) (_ benchmark, has bool) {
	const copied, reread, steps = threads * vectorBytes, 64 * threads * vectorBytes, 64
	name = kernelOf(card.CC, name)
	kernel, stream, full := "kerf_"+name, int(streamBytes(card)/copied), 16*card.SMs
	if a, is := arithmetic[name]; is {
		return benchmark{kernel, full, a.rounds, float64(full * threads * a.rounds * steps * a.flops)}, true
	}
	cached := 1 << (bits.Len64(uint64(card.L2Bytes/vectorBytes)) - 2) // at most half of L2
	one, has := map[string]benchmark{
		DRAM:     {kernel, stream, 0, 2 * float64(stream) * copied},
		L2:       {kernel, 2 * full, cached, float64(2*full) * reread},
		Scatters: {kernel, 8 * full, cached, float64(8 * full * threads)},
		Atomics:  {kernel, card.SMs, 0, float64(card.SMs * threads)},
		Starts:   {kernel, 1 << 16, 0, 1 << 16},
	}[name]
	return one, has
}
