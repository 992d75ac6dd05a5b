package finding

import (
	"slices"

	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

const (
	// worthwhile is the speed-up from which a suspect is a finding.
	worthwhile = 1.1
	// convincing takes its place for a general suspect that no experiment bears out.
	convincing = 1.4
	// On a card such a suspect had an experiment that failed, and estimates are mostly too high there.
	convincingOnCard = 2
	// noticeable is the share of all units' work that a waste must be.
	noticeable = 0.03
)

// suspect is one cause that may slow a launch down, with all the lines that share it.
type suspect struct {
	kind          result.Kind
	places        []result.Place // the heaviest first
	evidence, fix string
	outlook
	// experiments are ways to take it out, and the best one counts.
	experiments []experiment
}

// outlook is what the model expects of taking a suspect out.
type outlook struct {
	speedup float64
	// unlikely, if set, says why the suspect deserves no experiment and is no finding.
	unlikely string
	// generality is 0 for a plain waste. A suspect that most kernels have to some degree, and whose experiment
	// would also relieve a more specific cause, has this share of its gain held against it when findings are ranked.
	generality float64
}

// withoutWaste is the outlook of removing work that serves nothing.
func (s *Subject) withoutWaste(improved *probe.Profile) outlook {
	now, then := s.Demand(s.Profile), s.Demand(improved)
	var all, spared float64
	for u := range model.Waiting {
		if u != model.Starts {
			all, spared = all+now[u], spared+now[u]-then[u]
		}
	}
	o := outlook{speedup: s.Estimate(then), unlikely: s.whyNoRoom(then)}
	if spared < noticeable*all {
		o.unlikely = "that is a small part of what the kernel does"
	}
	return o
}

// restructured is the outlook of a general suspect in a launch, which is the Subject's as it should be judged.
func (s *Subject) restructured(l *model.Launch, improved *probe.Profile, generality float64) outlook {
	// The model must see some gain, or every kernel would get every experiment.
	const promising = 1.03
	then := l.Demand(improved)
	o := outlook{l.Estimate(then), s.whyNoRoom(then), generality}
	if o.speedup < promising {
		o.unlikely = "the model sees no gain"
	}
	return o
}

// asLaunched is for a suspect that rests on the size of the grid. It is filled only if the grid has plainly been cut down.
func (s *Subject) asLaunched() *model.Launch {
	if s.LeavesSMsIdle() {
		return s.filled()
	}
	return s.Launch
}

// filled is the launch on a card that it fills. On the emulator a small grid is mostly a large one cut down, so the card is cut down to match.
func (s *Subject) filled() *model.Launch {
	l := *s.Launch
	if s.Time == nil && s.Waves < 1 {
		l.Card.SMs = max(s.Blocks()/max(s.BlocksPerSM, 1), 1)
		share := float64(l.Card.SMs) / float64(s.Card.SMs)
		for _, rate := range []*float64{&l.Rates.DRAM, &l.Rates.L2, &l.Rates.Scatters, &l.Rates.Starts} {
			*rate *= share
		}
		for math := range l.Rates.Flops {
			l.Rates.Flops[math] *= share
		}
	}
	return &l
}

// whyNoRoom says why a launch with this demand could not be much faster than it is, or returns "".
func (s *Subject) whyNoRoom(then model.Demand) string {
	switch t := s.Microseconds(); {
	case s.Time == nil || t >= worthwhile*(then.Least()+model.LeastMicroseconds):
		return ""
	case t < model.BriefMicroseconds:
		return "the launch is too short for that to show"
	}
	return "the kernel is near its " + s.Ceiling + " ceiling all the same"
}

// speedupTo gives the speed-up to a time, as far as a demand allows.
func (s *Subject) speedupTo(time float64, then model.Demand) float64 {
	return max(s.Microseconds()/max(time, then.Most()/model.Saturated, model.LeastMicroseconds), 1)
}

// isAmong reports whether in makes one of these accesses.
func isAmong(in *ptx.Instruction, accesses []probe.Access) bool {
	return slices.ContainsFunc(accesses, func(a probe.Access) bool { return a.In == in })
}
