// Package ceiling measures the best rates that a card reaches, with small kernels of kerf's own.
package ceiling

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

//go:embed benchmarks.cu
var benchmarkSource string

// Executor runs trials.
type Executor interface {
	Try(ctx context.Context, j trial.Job, timeout time.Duration) (*trial.Outcome, error)
}

// Meter measures each ceiling of one card once.
type Meter struct {
	executor Executor
	timeout  time.Duration
	code     *job.Sources
	card     device.Info
	compiled *compile.Pending
	known    map[string]float64
}

// NewMeter starts to compile the kernels.
func NewMeter(card device.Info, executor Executor, code *job.Sources, timeout time.Duration) *Meter {
	return &Meter{executor, timeout, code, card, code.Compiler.Submit([]compile.Unit{unit()})[0], map[string]float64{}}
}

func unit() compile.Unit {
	return compile.Unit{Source: source.Own("/kerf/benchmarks.cu", benchmarkSource), Compiler: "nvrtc"}
}

// Rate is what the card does in a microsecond, for one of this package's names or of device.Maths. It is 0 if the card has no such unit.
func (m *Meter) Rate(ctx context.Context, name string) (float64, error) {
	one, has := benchmarkOf(m.card, name)
	if !has {
		return 0, nil
	}
	if rate, known := m.known[one.kernel]; known {
		return rate, nil
	}
	compiled, err := m.compiled.Wait(ctx)
	if err != nil {
		return 0, fmt.Errorf("compiling kerf's own kernels: %w", err)
	}
	if !bytes.Contains(compiled.Image, []byte(one.kernel+"\x00")) {
		return 0, nil // the compiler is older than the instruction
	}
	j, err := m.code.EmptyJob(ctx)
	if err != nil {
		return 0, err
	}
	m.addLaunch(j, one, compiled)
	o, err := m.executor.Try(ctx, *j, m.timeout)
	switch {
	case err != nil:
		return 0, err
	case o.Refusal != nil:
		return 0, o.Refusal
	case len(o.Times) == 0:
		return 0, blame.Environment.Errorf("measuring the card's ceilings: %s: %s", o.Status, o.Message)
	}
	m.known[one.kernel] = one.work / o.Summary().Median
	return m.known[one.kernel], nil
}

func (m *Meter) addLaunch(j *trial.Job, one benchmark, compiled *compile.Binary) {
	call := trial.Call{Name: one.kernel, Image: compiled.Hash, Symbol: one.kernel, Shape: spec.Shape{
		Grids: []device.Dim3{{one.blocks, 1, 1}}, Block: device.Dim3{threads, 1, 1}, Carveout: device.DriverCarveout,
	}}
	j.Images = append(j.Images, trial.Image{Hash: compiled.Hash, Bytes: compiled.Image})
	j.Timing.TimingPlan = spec.TimingPlan{Warm: true, Warmup: 3, Runs: 9}
	element, _ := dtype.Named("u8")
	for _, name := range []string{"to", "from"} {
		j.Buffers = append(j.Buffers, trial.Buffer{BufferPlan: spec.BufferPlan{Name: name, Type: element, Len: streamBytes(m.card), Align: 2 << 20, Role: spec.State}})
		call.Args = append(call.Args, trial.Arg{Bytes: make([]byte, 8), Holes: []trial.Hole{{Place: trial.Place{Buffer: name}}}})
	}
	call.Args = append(call.Args, trial.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(one.n))})
	j.Launches = []trial.Call{call}
}
