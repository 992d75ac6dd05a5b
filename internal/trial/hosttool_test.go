package trial

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/trial/hosttool"

	"pgregory.net/rapid"
)

// TestHostToolsGiveTheKernelsBits is also what runs the kernels where there is no card.
func TestHostToolsGiveTheKernelsBits(t *testing.T) {
	dev := cpu.Open()
	defer dev.Close()
	r, kernels := NewRunner(dev), map[string]device.Kernel{}
	for i, source := range ToolboxSources() {
		module, err := dev.Load(kerftest.PTX(t, source))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range toolbox[i].kernels {
			kernels[name], _ = module.Kernel(name)
		}
	}
	const most, arrays = 40_001, 5
	const room = 8 * (most + 1)
	all := r.alloc(arrays * room)
	got, want, first, mask, result := all, all+room, all+2*room, all+3*room, all+4*room
	memory, _ := dev.(device.Viewer).View(all, arrays*room)

	kerftest.Property(t, func(t *rapid.T) {
		e, n := rapid.SampledFrom(dtype.All).Draw(t, "type"), rapid.SampledFrom([]int64{0, 1, 15, 17, 513, 1025, 4099, 4099, 4099, most}).Draw(t, "n")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pattern := random.Uint64() & 0xFF * 0x0101010101010101
		start := alikeArrays(random, e, int(n), room, pattern)
		orNull := func(p device.Ptr) device.Ptr { return p * device.Ptr(random.IntN(2)) }
		scale := math.Float64bits(math.Exp2(float64(random.IntN(60) - 30)))
		rtol, atol, shift := random.Float64()/8, random.Float64(), 8*random.IntN(e.Size)
		calls := [][]any{
			{"kerf_fill", got, n, e, int(spec.Integers), random.Uint64() >> random.IntN(64), random.Uint64() >> random.IntN(65), random.Uint64()},
			{"kerf_twister", got, n, random.Uint64(), random.Uint64(), int64(random.IntN(2000))},
			{"kerf_paint", got, orNull(want), n * int64(e.Size), random.Uint64()},
			{"kerf_differ", got, orNull(want), pattern, n, e.Size, result},
			{"kerf_mark_unwritten", mask, got, pattern, want, pattern, n, e.Size},
			{"kerf_check", got, want, orNull(mask), n, e, rtol, atol, random.IntN(2), pattern, result},
			{"kerf_survey", want, orNull(mask), n, e, rtol, atol, result},
			{"kerf_checksum", got, n, e.Size, result},
			{"kerf_histogram", want, orNull(mask), n, e, uint64(random.IntN(2)), shift, result},
			{"kerf_histogram", want, orNull(mask), n, e, uint64(0), 8 * (e.Size - 1), result},
		}
		if e.Class == dtype.Float {
			calls = append(calls,
				[]any{"kerf_fill", got, n, e, int(spec.Uniform), math.Float64bits(-atol), scale, random.Uint64()},
				[]any{"kerf_fill", got, n, e, int(spec.Normal), math.Float64bits(atol), scale, random.Uint64()},
				[]any{"kerf_update_sizes", got, want, first, n, e},
				[]any{"kerf_check_update", got, want, first, orNull(mask), n, e, updateTolerance{atol, rtol, rtol / 64, rtol / 4, 0.1}, result})
		}
		for _, call := range calls {
			name, args := call[0].(string), pack(call[1:]...)
			copy(memory, start)
			r.launchOver(kernels[name], n, args)
			byKernel := bytes.Clone(memory)
			copy(memory, start)
			if err := hosttool.Run(dev.(device.Viewer), name, args); err != nil || r.err != nil || !bytes.Equal(memory, byKernel) {
				t.Fatalf("%v differs from its kernel: %v, %v", call, err, r.err)
			}
		}
	})
}

// alikeArrays returns three arrays whose elements are often equal, near, zero or the pattern; a mask; and zeros for a result.
func alikeArrays(random *rand.Rand, e dtype.Type, n, room int, pattern uint64) []byte {
	memory := make([]byte, 5*room)
	for i := range n {
		shared := random.Uint64() >> (random.IntN(2) * random.IntN(64))
		for array := range 3 {
			bits := []uint64{shared, shared, shared, shared + 1, shared ^ 0x30, pattern, shared ^ pattern, 0, random.Uint64(), ^uint64(0) >> 1 << e.Mantissa}[random.IntN(10)]
			if i > n/2 && i < n/2+2000 {
				bits = shared // whole runs are equal too
			}
			for k := range e.Size {
				memory[array*room+i*e.Size+k] = byte(bits >> (8 * k))
			}
		}
		memory[3*room+i] = byte(random.IntN(3))
	}
	return memory
}
