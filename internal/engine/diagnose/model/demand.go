package model

import (
	"math"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// Unit is a part of the card that a launch can keep busy.
type Unit int

const (
	DRAM Unit = iota
	L2
	Atomics
	Starts
	// Each SM has its own of these.
	L1 // shared memory too
	Constant
	F32
	F64
	F16
	Tensor
	Integer
	Special
	Issue
	// Waiting is no part of the card. It is the time that the resident warps need if nothing holds them up but their own instructions and loads.
	Waiting
)

func (u Unit) String() string {
	return [...]string{"DRAM", "L2", "atomics", "block starts", "L1 and shared", "constant cache", "f32", "f64", "f16", "tensor",
		"integer", "special functions", "instruction issue", "waiting"}[u]
}

// Demand is how many microseconds each Unit needs, at its best rate.
type Demand [Waiting + 1]float64

// Most is the busiest unit's.
func (d Demand) Most() float64 { return slices.Max(d[:Waiting]) }

// Least is the time for the bytes and the arithmetic, which no change of access patterns or of the launch's shape can beat.
func (d Demand) Least() float64 { return max(d[DRAM], d[F32], d[F64], d[F16], d[Tensor]) }

// InSMs is the busiest of the units that each SM has.
func (d Demand) InSMs() float64 { return slices.Max(d[L1:Waiting]) }

// Blend is a little more than the most, since units never overlap perfectly.
func (d Demand) Blend() (sum float64) {
	for _, t := range d {
		sum += math.Pow(t, 4)
	}
	return math.Pow(sum, 0.25)
}

// The cycles that an SM needs for a warp's instruction, and that a warp waits.
const (
	issueCycles    = 1.0 / device.Schedulers
	integerCycles  = 0.5
	specialCycles  = 2
	constantCycles = 2 // for each address beyond the first

	instructionWait = 3
	// MemoryWait is for a load from DRAM. Starting a warp takes about as long.
	MemoryWait = 600
	cachedWait = 40
)

var mathUnits = [probe.Maths]Unit{F32, F64, F16, Tensor, Tensor, Tensor, Tensor, Tensor}

// Demand is that of the launch, if it did what a Profile says.
func (l *Launch) Demand(p *probe.Profile) (d Demand) {
	l.eachLoad(p, func(_ *ptx.Instruction, u Unit, microseconds float64) { d[u] += microseconds })
	d[Starts] = p.Warps / float64(l.Warps()) / l.Rates.Starts
	resident := min(l.Profile.Warps, float64(max(l.BlocksPerSM, 1)*l.Warps()*l.Card.SMs))
	d[Waiting] = (instructionWait*p.Work().Slots + l.loadWait()*p.Stalls + MemoryWait*p.Warps) / resident / l.Rates.Cycles
	return d
}

// loadWait is the cycles that a warp waits for its global loads. One sector that misses L1 holds up those beside it.
func (l *Launch) loadWait() float64 {
	var misses, requests float64
	for _, a := range l.Profile.Accesses {
		if a.Space == probe.Global && a.Verb != probe.Store && a.Units > 0 {
			misses, requests = misses+a.Requests*min(2*a.Misses/a.Units, 1), requests+a.Requests
		}
	}
	return cachedWait + (MemoryWait-cachedWait)*misses/max(requests, 1)
}

// eachLoad visits the time that each instruction needs of each Unit.
func (l *Launch) eachLoad(p *probe.Profile, visit func(*ptx.Instruction, Unit, float64)) {
	sms := float64(min(l.Blocks(), l.Card.SMs))
	cycle := 1 / sms / l.Rates.Cycles
	for _, step := range p.Steps {
		visit(step.In, Issue, step.Slots*issueCycles*cycle)
		visit(step.In, Integer, step.Integer*integerCycles*cycle)
		visit(step.In, Special, step.Special*specialCycles*cycle)
		visit(step.In, L1, step.Wavefronts*cycle)
		for math, operations := range step.Pipe {
			if rate := l.Rates.Flops[math]; rate > 0 {
				visit(step.In, mathUnits[math], operations/rate*float64(l.Card.SMs)/sms)
			}
		}
	}
	var inDRAM, missed float64
	if bytes := l.bytes(p); !l.staysInL2(bytes) {
		inDRAM = bytes / l.Rates.DRAM
	}
	for _, a := range p.Accesses {
		missed += a.Misses
	}
	if missed == 0 {
		visit(nil, DRAM, inDRAM)
	}
	for _, a := range p.Accesses {
		if a.Space == probe.Constant {
			visit(a.In, Constant, (a.Requests*issueCycles+a.Excess*constantCycles)*cycle)
			continue
		}
		visit(a.In, L1, cyclesInL1(a)*cycle)
		visit(a.In, L2, l.timeInL2(a))
		visit(a.In, Atomics, atomicSteps(a)/l.Rates.Atomics)
		if a.Misses > 0 {
			visit(a.In, DRAM, inDRAM*a.Misses/missed)
		}
	}
}

const (
	// Saturated is the share of the time from which a unit cannot give much more.
	Saturated = 0.8
	// Under BriefMicroseconds, starting and ending are much of a launch, and they take at least LeastMicroseconds.
	BriefMicroseconds = 5
	LeastMicroseconds = 1.5
)

// Estimate gives the speed-up from a lighter demand. The time shrinks as the busiest units' part
// does, though by no more than a few times what they are spared, and never below what one still needs.
func (l *Launch) Estimate(then Demand) float64 {
	const leverage = 3
	t, now := l.Microseconds(), l.Demand(l.Profile)
	if l.Time == nil {
		return t / then.Blend()
	}
	for u := range now {
		if now[u] > t { // the card did better than the model says
			now[u], then[u] = t, then[u]*t/now[u]
		}
	}
	saved := min(t/now.Blend(), leverage) * (now.Blend() - then.Blend())
	return max(t/max(t-saved, then.Most()+LeastMicroseconds), 1)
}
