package diagnose

import (
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

const (
	// worthwhile is the speed-up from which a suspect is a finding.
	worthwhile = 1.1
	// noticeable is the share of all units' work from which it is one on the emulator, which cannot tell what bounds a kernel.
	noticeable = 0.03
)

// verdict is a suspect that has been weighed.
type verdict struct {
	result.Finding
	matters bool
	cost    float64 // to rank it by
}

// suspect is something wasteful at one line.
type suspect struct {
	kind          result.Kind
	place         result.Place
	evidence, fix string
	// cure changes a profile to what it would be without.
	cure func(*probe.Profile)
}

func (m *model) verdicts() (verdicts []verdict) {
	if m.profile != nil {
		for _, s := range slices.Concat(m.uncoalesced(), m.bankConflicts(), m.divergence(), m.localMemory(), m.contention()) {
			verdicts = append(verdicts, m.weigh(s))
		}
	}
	return slices.Concat(verdicts, m.lowOccupancy(), m.smallGrid())
}

func (m *model) open(s suspect) verdict {
	v := verdict{Finding: result.Finding{Kind: s.kind, Place: s.place, Message: s.evidence, Fix: s.fix, Launch: m.index}}
	if m.module != nil {
		v.Code = m.module.text(s.place)
	}
	return v
}

// worth settles a verdict on a card.
func (m *model) worth(v *verdict, speedup float64) {
	v.Speedup, v.matters, v.cost = new(round(speedup)), speedup >= worthwhile, m.time()*(1-1/speedup)
}

func (m *model) weigh(s suspect) verdict {
	cured := *m.profile
	cured.Accesses = slices.Clone(cured.Accesses)
	s.cure(&cured)
	v, then := m.open(s), m.demand(&cured)
	if m.Time != nil {
		m.worth(&v, m.estimate(then))
		if !v.matters {
			v.Message += "; but " + m.excuse()
		}
		return v
	}
	var all float64
	for u := range blockUnit {
		all, v.cost = all+m.now[u], v.cost+m.now[u]-then[u]
	}
	v.matters = v.cost >= noticeable*all
	if !v.matters {
		v.Message += "; but that is a small part of what the kernel does"
	}
	return v
}

// excuse says why removing some waste would gain little.
func (m *model) excuse() string {
	switch {
	case m.Bound == result.LaunchBound && m.time() < briefMicroseconds:
		return "the launch is too short for that to show"
	case m.CeilingShare >= 0.8:
		return "the kernel is near its " + m.Ceiling + " ceiling all the same"
	}
	return "that is a small part of what holds the kernel up"
}
