package model

import (
	"cmp"
	"slices"

	"kerf/internal/engine/diagnose/probe"
)

const (
	// LineBytes is what L1 looks up at a time.
	LineBytes = 128
	// localBytes is about what stays in L1 of all resident threads' local memory.
	localBytes = 128 << 10
	// retryCycles is what a turn of a compare-and-swap on shared memory takes.
	retryCycles = 8
)

// bytes is what a profile reads and writes, if no sector travels twice.
func (l *Launch) bytes(p *probe.Profile) (total float64) {
	for _, other := range []probe.Verb{probe.Load, probe.Store} {
		total += DistinctBytes(slices.DeleteFunc(slices.Clone(p.Accesses), func(a probe.Access) bool {
			return a.Space != probe.Global && a.Space != probe.Bulk || a.Verb == other
		}))
	}
	if len(p.Uncounted) > 0 {
		return max(total, l.Footprint)
	}
	return total
}

// DistinctBytes is the sectors that some global accesses ask for, but no more than their range holds. Those whose ranges overlap share their sectors.
func DistinctBytes(accesses []probe.Access) (total float64) {
	accesses = slices.SortedFunc(slices.Values(accesses), func(a, b probe.Access) int { return cmp.Compare(a.Low, b.Low) })
	for len(accesses) > 0 {
		low, high, moved := accesses[0].Low, accesses[0].High, 0.0
		for ; len(accesses) > 0 && accesses[0].Low <= high; accesses = accesses[1:] {
			high, moved = max(high, accesses[0].High), moved+probe.SectorBytes*accesses[0].Units
		}
		total += min(float64(high-low), moved)
	}
	return total
}

func (l *Launch) staysInL2(bytes float64) bool { return l.Warm && bytes <= float64(l.Card.L2Bytes)/2 }

// isNear reports whether neighbouring lanes share lines.
func isNear(a probe.Access) bool { return a.Step > 0 && a.Step < LineBytes }

func cyclesInL1(a probe.Access) float64 {
	const sectorsPerLine = LineBytes / probe.SectorBytes
	switch collisions := a.Turns - a.Requests; {
	case a.Space == probe.Shared && (a.Verb != probe.Atomic || a.Combined):
		return a.Units
	case a.Space == probe.Shared && a.Retries:
		return a.Units + retryCycles*collisions
	case a.Space == probe.Shared:
		return a.Units + collisions
	case a.Space != probe.Local && (a.Step == 0 || a.Step%LineBytes != 0): // the lanes spread over the banks
		return max(a.Requests, a.Units/sectorsPerLine)
	}
	return max(a.Requests, a.Units/sectorsPerLine) + a.Excess*(sectorsPerLine-1)/sectorsPerLine
}

func (l *Launch) timeInL2(a probe.Access) float64 {
	sector := probe.SectorBytes / l.Rates.L2
	switch {
	case a.Space == probe.Local && l.LocalBytes*l.Threads()*l.BlocksPerSM > localBytes:
		return a.Units * sector
	case a.Space != probe.Global || a.Verb == probe.Load:
		return a.Misses * sector
	case isNear(a):
		return (a.Units-a.Excess)*sector + a.Excess/l.Rates.Scatters*float64(max(a.Step, probe.SectorBytes))/LineBytes
	}
	return (a.Units-a.Excess)*sector + a.Excess/l.Rates.Scatters
}

// Busiest is the steps that the card takes on an atomic's busiest line.
func Busiest(a probe.Access) float64 {
	if a.Combined {
		return a.Busiest * a.Requests / a.Turns
	}
	return a.Busiest
}

// atomicSteps is those of the busiest line or, where many lines are each busy for a while, those of a slice of L2.
func atomicSteps(a probe.Access) float64 {
	const l2Slices = 64 // roughly
	if a.Space != probe.Global || a.Verb != probe.Atomic || a.Combined {
		return Busiest(a)
	}
	return max(Busiest(a), (a.Turns-a.Requests)/l2Slices)
}
