package finding

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/result"
)

// finders has one function for each kind.
var finders = []func(*Subject) []suspect{
	uncoalesced, bankConflict, divergence, localMemory, atomicContention, lowOccupancy, smallGrid, lowReuse, narrowAccess,
	fewLoadsInFlight, doublePrecision, slowArithmetic, constantDivergence, tailWave, imbalance, noOverlap,
}

// assessment is a suspect that has been weighed.
type assessment struct {
	result.Finding
	speedup, generality float64
	cost                float64 // microseconds, to rank it by
}

// Assess weighs each launch's suspects. Both lists have the costliest first, and index the subjects by Launch.
// A subject is nil if its launch has no counts.
func Assess(ctx context.Context, subjects []*Subject) (findings, cleared []result.Finding, err error) {
	// All the changed kernels compile while the first ones run.
	var pending [][]func(context.Context) assessment
	for _, s := range subjects {
		pending = append(pending, s.startAssessing())
	}
	var all []assessment
	for number, finishers := range pending {
		var own []assessment
		for _, finish := range finishers {
			a := finish(ctx)
			if ctx.Err() != nil {
				return nil, nil, ctx.Err()
			}
			a.Launch, own = number, append(own, a)
		}
		slices.SortStableFunc(own, costliestFirst)
		clearCovered(own)
		all = append(all, own...)
	}
	slices.SortStableFunc(all, costliestFirst)
	findings, cleared = []result.Finding{}, []result.Finding{}
	for _, a := range all {
		if a.WhyCleared == "" {
			findings = append(findings, a.Finding)
		} else if a.generality == 0 || a.Experiment != nil { // a general suspect is news only if it was tried
			a.Fix = ""
			cleared = append(cleared, a.Finding)
		}
	}
	return findings, cleared, nil
}

func costliestFirst(a, b assessment) int { return cmp.Compare(b.cost, a.cost) }

func (s *Subject) startAssessing() (finishers []func(context.Context) assessment) {
	if s == nil || len(s.Profile.Steps) == 0 {
		return nil
	}
	var suspects []suspect
	for _, find := range finders {
		suspects = append(suspects, find(s)...)
	}
	b := &bench{Subject: s}
	for _, one := range suspects {
		var runs []run
		for _, e := range one.experiments {
			if s.Lab != nil && one.unlikely == "" {
				runs = append(runs, e.start(b))
			}
		}
		finishers = append(finishers, func(ctx context.Context) assessment { return s.assess(one, best(ctx, runs)) })
	}
	return finishers
}

// assess takes the outcome of the suspect's best experiment, which is empty if none was started.
func (s *Subject) assess(one suspect, o outcome) assessment {
	a := assessment{speedup: cmp.Or(o.speedup, one.speedup), generality: one.generality, Finding: result.Finding{
		Kind: one.kind, Place: one.places[0], OtherLines: one.places[1:], Code: s.Text(one.places[0]),
		Message: one.evidence, Fix: cmp.Or(o.fix, one.fix), Experiment: o.Experiment, Measured: o.isMeasured(), WhyCleared: one.unlikely,
	}}
	if s.Time != nil {
		a.Speedup = new(model.Round(a.speedup))
		if !a.Measured && one.unlikely == "" {
			a.WhyEstimated = o.whyEstimated
		}
	}
	needed := cmp.Or(o.needed, worthwhile)
	if !a.Measured && one.generality > 0 {
		needed = convincing
		if s.Time != nil {
			needed = convincingOnCard
		}
	}
	switch {
	case a.WhyCleared != "" || a.speedup >= needed:
	case o.Experiment != nil && o.speedup == 0:
		// An estimate that is no finding says less than the run that failed to bear it out.
		a.speedup, a.Speedup, a.Measured, a.WhyEstimated = o.ratio, new(model.Round(o.ratio)), true, ""
		fallthrough
	case o.Experiment != nil && a.speedup < worthwhile:
		a.WhyCleared = fmt.Sprintf("with %s it takes %s µs in place of %s", o.Change, human.Figure(o.After), human.Figure(o.Before))
	case o.Experiment != nil:
		a.WhyCleared = "the fix would cost about as much as it gains"
	case s.Time != nil || one.generality > 0: // the emulator cannot tell what bounds a kernel
		a.WhyCleared = "that is a small part of what holds the kernel up"
	}
	a.cost = s.Microseconds() * (1 - 1/(1+(1-one.generality)*(a.speedup-1)))
	return a
}

// clearCovered clears a general finding if a costlier one on its line gains as much, since that is then the cause.
func clearCovered(ranked []assessment) {
	for i := range ranked {
		a := &ranked[i]
		at := slices.IndexFunc(ranked[:i], func(other assessment) bool {
			return other.WhyCleared == "" && other.speedup >= a.speedup && (other.Place == a.Place || slices.Contains(other.OtherLines, a.Place))
		})
		if at >= 0 && a.generality > 0 && ranked[at].generality == 0 && a.WhyCleared == "" {
			a.WhyCleared = "fixing " + string(ranked[at].Kind) + " gains as much"
		}
	}
}
