package diagnose

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/device"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

//go:embed benchmarks.cu
var benchmarkSource string

// benchmarks measures the rates of a card, each once.
type benchmarks struct {
	executor experiment.Executor
	timeout  time.Duration
	code     *job.Sources
	card     device.Info
	compiled *compile.Pending
	known    model.Rates
}

func newBenchmarks(x experiment.Backend, code *job.Sources, timeout time.Duration) *benchmarks {
	if x.Device.Emulated() {
		return &benchmarks{known: model.Nominal}
	}
	unit := compile.Unit{Source: source.Own("/kerf/benchmarks.cu", benchmarkSource), Compiler: "nvrtc"}
	return &benchmarks{x.Executor, timeout, code, x.Device, code.Compiler.Submit([]compile.Unit{unit})[0], model.Rates{Cycles: float64(x.Device.ClockMHz)}}
}

// benchmark is a launch of one of the kernels in benchmarks.cu.
type benchmark struct {
	rate      *float64
	kernel    string
	blocks, n int
	work      float64
}

const (
	benchmarkThreads = 256
	vectorBytes      = 16
)

// arithmeticBenchmarks has, for each Math, its kernel, the operations of each thread in a step, and rounds enough for some 400 µs.
var arithmeticBenchmarks = [probe.Maths]struct {
	kernel        string
	flops, rounds int
}{
	{"kerf_f32", 2, 384}, {"kerf_f64", 2, 192}, {"kerf_f16", 4, 384},
	{"kerf_tensor_f64", 16, 48}, {"kerf_tensor_tf32", 64, 96}, {"kerf_tensor_f16", 128, 96}, {"kerf_tensor_8", 256, 96},
}

// streamBytes is far more than L2 holds.
func (b *benchmarks) streamBytes() int64 { return min(8*b.card.L2Bytes, b.card.MemoryBytes/16) }

// list has the benchmarks that these launches need.
func (b *benchmarks) list(launches []*launch) []benchmark {
	const copied, reread, steps = benchmarkThreads * vectorBytes, 64 * benchmarkThreads * vectorBytes, 64
	stream, full := int(b.streamBytes()/copied), 16*b.card.SMs
	cached := 1 << (bits.Len64(uint64(b.card.L2Bytes/vectorBytes)) - 2) // at most half of L2
	list := []benchmark{
		{&b.known.DRAM, "kerf_dram", stream, 0, 2 * float64(stream) * copied},
		{&b.known.L2, "kerf_l2", 2 * full, cached, float64(2*full) * reread},
		{&b.known.Scatters, "kerf_scatter", 8 * full, cached, float64(8 * full * benchmarkThreads)},
		{&b.known.Atomics, "kerf_atomics", b.card.SMs, 0, float64(b.card.SMs * benchmarkThreads)},
		{&b.known.Starts, "kerf_blocks", 1 << 16, 0, 1 << 16},
	}
	var maths [][probe.Maths]bool
	for _, l := range launches {
		if l.module != nil {
			maths = append(maths, probe.MathsIn(l.module.Module, l.kernel.Function))
		}
	}
	for math, a := range arithmeticBenchmarks {
		used := slices.ContainsFunc(maths, func(found [probe.Maths]bool) bool { return found[math] })
		if math == int(probe.F32) || used && (math < int(probe.TensorF64) || b.card.CC >= 80) {
			list = append(list, benchmark{&b.known.Flops[math], a.kernel, full, a.rounds, float64(full * benchmarkThreads * a.rounds * steps * a.flops)})
		}
	}
	return list
}

func (b *benchmarks) rates(ctx context.Context, launches []*launch) (model.Rates, error) {
	if b.compiled == nil {
		return b.known, nil
	}
	compiled, err := b.compiled.Wait(ctx)
	if err != nil {
		return model.Rates{}, fmt.Errorf("compiling kerf's own kernels: %w", err)
	}
	for _, one := range b.list(launches) {
		if *one.rate > 0 {
			continue
		}
		microseconds, err := b.time(ctx, one, compiled)
		if err != nil {
			return model.Rates{}, err
		}
		*one.rate = one.work / microseconds
	}
	return b.known, nil
}

func (b *benchmarks) time(ctx context.Context, one benchmark, compiled *compile.Binary) (microseconds float64, err error) {
	j, err := b.code.EmptyJob(ctx)
	if err != nil {
		return 0, err
	}
	b.addLaunch(j, one, compiled)
	o, err := b.executor.Try(ctx, *j, b.timeout)
	switch {
	case err != nil:
		return 0, err
	case o.Refusal != nil:
		return 0, o.Refusal
	case len(o.Times) == 0:
		return 0, blame.Environment.Errorf("measuring the card's ceilings: %s: %s", o.Status, o.Message)
	}
	return result.Summarize(o.Times, o.Repeats).Median, nil
}

func (b *benchmarks) addLaunch(j *trial.Job, one benchmark, compiled *compile.Binary) {
	call := trial.Call{Name: one.kernel, Image: compiled.Hash, Symbol: one.kernel, Shape: spec.Shape{
		Grids: []device.Dim3{{one.blocks, 1, 1}}, Block: device.Dim3{benchmarkThreads, 1, 1}, Carveout: device.DriverCarveout,
	}}
	j.Images = append(j.Images, trial.Image{Hash: compiled.Hash, Bytes: compiled.Image})
	j.Timing.TimingPlan = spec.TimingPlan{Warm: true, Warmup: 3, Runs: 9}
	element, _ := dtype.Named("u8")
	for _, name := range []string{"to", "from"} {
		j.Buffers = append(j.Buffers, trial.Buffer{BufferPlan: spec.BufferPlan{Name: name, Type: element, Len: b.streamBytes(), Align: 2 << 20, Role: spec.State}})
		call.Args = append(call.Args, trial.Arg{Bytes: make([]byte, 8), Holes: []trial.Hole{{Place: trial.Place{Buffer: name}}}})
	}
	call.Args = append(call.Args, trial.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(one.n))})
	j.Launches = []trial.Call{call}
}
