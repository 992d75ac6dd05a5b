package diagnose

import (
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

const (
	// worthwhile is the speed-up from which an inefficiency is a finding.
	worthwhile = 1.1
	// noticeable is the share of all units' work that takes its place on the emulator, which cannot tell what bounds a kernel.
	noticeable = 0.03
)

// assessment is a possible finding, with whether it matters.
type assessment struct {
	result.Finding
	matters bool
	cost    float64 // to rank it by
}

// inefficiency is something wasteful at one line.
type inefficiency struct {
	kind          result.Kind
	place         result.Place
	evidence, fix string
	// remove changes a profile to what it would be without the inefficiency.
	remove func(*probe.Profile)
}

func (m *model) assessments() (assessments []assessment) {
	if m.profile != nil {
		for _, s := range slices.Concat(m.uncoalesced(), m.bankConflicts(), m.divergence(), m.localMemory(), m.contention()) {
			assessments = append(assessments, m.assess(s))
		}
	}
	return slices.Concat(assessments, m.lowOccupancy(), m.smallGrid())
}

func (m *model) newAssessment(s inefficiency) assessment {
	v := assessment{Finding: result.Finding{Kind: s.kind, Place: s.place, Message: s.evidence, Fix: s.fix, Launch: m.number}}
	if m.module != nil {
		v.Code = m.module.text(s.place)
	}
	return v
}

// setSpeedup completes an assessment on a card.
func (m *model) setSpeedup(v *assessment, speedup float64) {
	v.Speedup, v.matters, v.cost = new(round(speedup)), speedup >= worthwhile, m.time()*(1-1/speedup)
}

func (m *model) assess(s inefficiency) assessment {
	improved := *m.profile
	improved.Accesses = slices.Clone(improved.Accesses)
	s.remove(&improved)
	v, then := m.newAssessment(s), m.demand(&improved)
	if m.Time != nil {
		m.setSpeedup(&v, m.estimate(then))
		if !v.matters {
			v.Message += "; but " + m.whyLittleGain()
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

// whyLittleGain says why removing some waste would gain little.
func (m *model) whyLittleGain() string {
	switch {
	case m.Bound == result.LaunchBound && m.time() < briefMicroseconds:
		return "the launch is too short for that to show"
	case m.CeilingShare >= 0.8:
		return "the kernel is near its " + m.Ceiling + " ceiling all the same"
	}
	return "that is a small part of what holds the kernel up"
}
