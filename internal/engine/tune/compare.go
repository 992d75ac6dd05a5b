package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

const (
	// Six rounds are the fewest that give an interval. More follow while they are affordable and it is wide.
	leastRounds, usualRounds, mostRounds = 6, 12, 60
	roundsBudget                         = 2 * time.Second
)

// Side is one of two things to compare, on one device.
type Side struct {
	Lab
	Request
}

// Compare checks the first valid configuration of each side on each problem that they share, and times the two in turns.
// Only a's Out is written.
func Compare(ctx context.Context, a, b Side, observer Observer) (*result.Report, error) {
	b.Out = ""
	first, second := newLoop(a.Lab, a.Request, observer), newLoop(b.Lab, b.Request, observer)
	second.report = first.report
	return first.finish(first.compare(ctx, second))
}

func (l *loop) compare(ctx context.Context, other *loop) error {
	loops := [2]*loop{l, other}
	var agendas [2][]item
	var problems [2][]space.Point
	for side, one := range loops {
		var err error
		if agendas[side], _, err = one.agenda(ctx); err != nil {
			return err
		}
		for _, it := range agendas[side] {
			problems[side] = append(problems[side], it.problem)
		}
	}
	pairs, notes, err := pair(problems, l.Spec.Path, other.Spec.Path)
	l.note(notes...)
	if err != nil {
		return err
	}
	if l.Spec.Timing.Warm != other.Spec.Timing.Warm {
		l.note("one spec is timed with a warm cache and the other with a cold one")
	}
	var drafts [2][]*job.Draft
	for side, one := range loops {
		var shared []item
		for _, p := range pairs {
			shared = append(shared, agendas[side][p[side]])
		}
		if drafts[side], err = one.begin(ctx, "compare", shared, func() {}); err != nil {
			return err
		}
	}
	if err := l.restOn(other); err != nil {
		return err
	}
	for i := range pairs {
		if err := l.contest(ctx, [2]*contestant{{loop: l, runner: runner{draft: drafts[0][i]}}, {loop: other, runner: runner{draft: drafts[1][i]}}}); err != nil {
			return err
		}
	}
	return nil
}

// restOn adds the other side's spec and files to the journal's inputs, since its results rest on those too.
func (l *loop) restOn(other *loop) error {
	if l.journal == nil {
		return nil
	}
	digests, err := other.inputs.digests()
	if err != nil {
		return err
	}
	inputs := map[string]string{"B's spec": other.Spec.Digest}
	for name, digest := range digests {
		inputs["B's "+name] = digest
	}
	return l.journal.Amend(inputs)
}

func pair(problems [2][]space.Point, a, b string) (pairs [][2]int, notes []string, err error) {
	switch pairs, unpaired := result.Pair(problems[0], problems[1]); {
	case len(pairs) == 0:
		return nil, nil, blame.Input.Errorf("%s and %s have no problem in common: there are %s", a, b, cmp.Or(human.List(unpaired), "none"))
	case len(unpaired) > 0:
		return pairs, []string{"left out, since only one side has it: " + human.List(unpaired)}, nil
	case problems[0][0].Key() != problems[1][pairs[0][1]].Key():
		return pairs, []string{fmt.Sprintf("the problems differ: %s has {%s}, and %s has {%s}", a, problems[0][0], b, problems[1][0])}, nil
	default:
		return pairs, nil, nil
	}
}

// contestant is a side on one problem.
type contestant struct {
	*loop
	runner
	turns [][]float64
}

func (l *loop) contest(ctx context.Context, both [2]*contestant) (err error) {
	for _, c := range both {
		// A spec's fixed counts would be too few for an interval.
		c.runner.draft.Plan.Timing.Warmup, c.runner.draft.Plan.Timing.Runs = spec.Adaptive, spec.Adaptive
		if c.standing, _, err = c.try(ctx, c.runner.draft, func(*trial.Job) {}); err != nil {
			return err
		}
		l.observer.Tried(c.standing)
	}
	found := &result.Comparison{Problem: both[0].standing.Problem, A: both[0].standing, B: both[1].standing}
	if found.A.Time != nil && found.B.Time != nil {
		if err := race(ctx, both, found); err != nil {
			return err
		}
	}
	found.A.Side, found.B.Side = result.SideA, result.SideB
	l.report.Results, l.report.Comparisons = append(l.report.Results, found.A, found.B), append(l.report.Comparisons, found)
	l.observer.Solved([]*result.Result{found.A, found.B}, nil)
	return errors.Join(l.record(found.A), l.record(found.B))
}

// race times the two in rounds, with each going first in every other one.
func race(ctx context.Context, both [2]*contestant, found *result.Comparison) error {
	pace := result.Time{Median: max(found.A.Time.Median, found.B.Time.Median), Repeats: min(found.A.Time.Repeats, found.B.Time.Repeats)}
	var ratio result.Ratio
	for round, started := 0, time.Now(); ; round++ {
		late, settled := time.Since(started) > roundsBudget, round >= usualRounds && ratio.Width() < result.SameSpeed/2
		if round%2 == 0 && round >= leastRounds && (late || settled || round == mostRounds) {
			break
		}
		for i := range both {
			c := both[(i+round)%2]
			before := 0
			if c.total != nil {
				before = len(c.total.Times)
			}
			if err := c.turn(ctx, &c.runner, pace, round); err != nil {
				return err
			} else if !c.latest.Status.Passed() {
				*c.standing = *c.latest
				return nil
			}
			c.turns = append(c.turns, c.total.Times[before:])
		}
		ratio = result.RatioOfTurns(both[0].turns, both[1].turns)
	}
	for _, c := range both {
		c.standing.Notes = union(c.standing.Notes, c.latest.Notes)
		c.rate(c.standing, c.runner.draft.Plan, c.total)
	}
	found.Judge(ratio)
	return nil
}

// CompareFiles sets each problem's fastest result in one file against that in another.
func CompareFiles(files [2]*result.File, paths [2]string, observer Observer) (*result.Report, error) {
	l := &loop{observer: observer, report: result.NewReport(&files[1].Device)}
	var groups [2][][]*result.Result
	var problems [2][]space.Point
	for side, f := range files {
		if f.Device.Emulated() {
			return l.report, blame.Input.Errorf("%s comes from the emulator, and so has no times to compare", paths[side])
		}
		groups[side] = result.ByProblem(f.Results)
		for _, group := range groups[side] {
			problems[side] = append(problems[side], group[0].Problem)
		}
	}
	if a, b := files[0].Device, files[1].Device; a.Name != b.Name {
		l.note(fmt.Sprintf("the cards differ: %s is from %s and %s from %s, so the ratios compare those too", paths[0], a.Name, paths[1], b.Name))
	} else if a.UUID != b.UUID || a.Driver != b.Driver {
		l.note("the files come from two cards of one model, or two drivers, which can differ by a few percent")
	}
	pairs, notes, err := pair(problems, paths[0], paths[1])
	l.note(notes...)
	for _, p := range pairs {
		a, b := champion(groups[0][p[0]], result.SideA), champion(groups[1][p[1]], result.SideB)
		found := &result.Comparison{Problem: a.Problem, A: a, B: b}
		if a.Time != nil && b.Time != nil && a.Status.Passed() && b.Status.Passed() {
			found.Judge(result.RatioOfRuns(*a.Time, *b.Time))
		}
		l.report.Results, l.report.Comparisons = append(l.report.Results, a, b), append(l.report.Comparisons, found)
	}
	return l.report, err
}

// champion is a problem's winner or, if it has none, its first result.
func champion(results []*result.Result, side string) *result.Result {
	r := *results[0]
	if winner, found := result.Best(results); found {
		r = *winner.Result
	}
	r.Side = side
	return &r
}
