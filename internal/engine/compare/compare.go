// Package compare says whether B is faster than A: two kernels timed in turns, or two result files.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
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

// Kernels checks the first valid configuration of each side on each problem that they share, and times the two in turns.
// Both run on one device, and only a's result file is written.
func Kernels(ctx context.Context, a, b *experiment.Experiment) (*result.Report, error) {
	b.Out, b.Report = "", a.Report
	return a.Finish(compareAll(ctx, [2]*experiment.Experiment{a, b}))
}

func compareAll(ctx context.Context, sides [2]*experiment.Experiment) error {
	a, b := sides[0], sides[1]
	var problems [2][]experiment.Problem
	var points [2][]space.Point
	for side, x := range sides {
		var err error
		if problems[side], err = x.FirstConfigurations(ctx); err != nil {
			return err
		}
		for _, p := range problems[side] {
			points[side] = append(points[side], p.Point)
		}
	}
	pairs, notes, err := pair(points, a.Spec.Path, b.Spec.Path)
	a.Note(notes...)
	if err != nil {
		return err
	}
	if a.Spec.Timing.Warm != b.Spec.Timing.Warm {
		a.Note("one spec is timed with a warm cache and the other with a cold one")
	}
	var jobs [2][]*job.Pending
	for side, x := range sides {
		var shared []experiment.Problem
		for _, p := range pairs {
			shared = append(shared, problems[side][p[side]])
		}
		if jobs[side], err = x.Begin(ctx, "compare", shared, func() {}); err != nil {
			return err
		}
	}
	if err := a.AlsoRestsOn(b, "B's "); err != nil {
		return err
	}
	for i := range pairs {
		if err := compareOne(ctx, sides, [2]*experiment.Contender{{Job: jobs[0][i]}, {Job: jobs[1][i]}}); err != nil {
			return err
		}
	}
	return nil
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

// compareOne compares the sides on one problem.
func compareOne(ctx context.Context, sides [2]*experiment.Experiment, both [2]*experiment.Contender) (err error) {
	record := sides[0].Record
	for side, c := range both {
		// A spec's fixed counts would be too few for an interval.
		c.Job.Plan.Timing.Warmup, c.Job.Plan.Timing.Runs = spec.Adaptive, spec.Adaptive
		if c.Before, _, err = sides[side].Try(ctx, c.Job, func(*trial.Job) {}); err != nil {
			return err
		}
		record.Listen(event.Tried{Result: c.Before})
	}
	found := &result.Comparison{Problem: both[0].Before.Problem, A: both[0].Before, B: both[1].Before}
	if found.A.Time != nil && found.B.Time != nil {
		if err := timeInTurns(ctx, sides, both, found); err != nil {
			return err
		}
	}
	found.A.Side, found.B.Side = result.SideA, result.SideB
	add(record.Report, found)
	record.Solved([]*result.Result{found.A, found.B}, nil)
	return errors.Join(record.Save(found.A), record.Save(found.B))
}

func add(report *result.Report, c *result.Comparison) {
	c.KeepInB()
	report.Results, report.Comparisons = append(report.Results, c.A, c.B), append(report.Comparisons, c)
}

// InTurns has each side go first in half of the rounds. It stops early, with no Ratio, if turn returns no time.
func InTurns(turn func(side, round int) (*result.Time, error)) (*result.Ratio, error) {
	var turns [2][]result.Time
	var ratio result.Ratio
	openers := openingSides()
	for round, started := 0, time.Now(); ; round++ {
		late, settled := time.Since(started) > roundsBudget, round >= usualRounds && ratio.Width() < result.SameSpeed/2
		if round%2 == 0 && round >= leastRounds && (late || settled || round == mostRounds) {
			return new(ratio.WithDoubt(turns[0][0], turns[1][0])), nil
		}
		for i := range turns {
			side := (i + openers[round]) % 2
			t, err := turn(side, round)
			if err != nil || t == nil {
				return nil, err
			}
			turns[side] = append(turns[side], *t)
		}
		ratio = result.RatioOfTurns(turns[0], turns[1])
	}
}

// openingSides says which side goes first in each round. The order is shuffled within each few rounds:
// a card's readings repeat with the number of launches before them, and a regular order would give one side the high ones.
func openingSides() []int {
	sides, random := slices.Repeat([]int{0, 1}, mostRounds/2), rand.New(rand.NewPCG(1, 1))
	for few := range slices.Chunk(sides, leastRounds) {
		random.Shuffle(len(few), func(i, k int) { few[i], few[k] = few[k], few[i] })
	}
	return sides
}

// Pace is the kind of sample that suits both sides.
func Pace(a, b result.Time) result.Time {
	return result.Time{Median: max(a.Median, b.Median), Repeats: min(a.Repeats, b.Repeats), Step: max(a.Step, b.Step)}
}

func timeInTurns(ctx context.Context, sides [2]*experiment.Experiment, both [2]*experiment.Contender, found *result.Comparison) error {
	for side, c := range both {
		if err := sides[side].FindSustained(ctx, c); err != nil {
			return err
		}
	}
	pace := Pace(*found.A.Time, *found.B.Time)
	ratio, err := InTurns(func(side, round int) (*result.Time, error) {
		c := both[side]
		t, err := sides[side].TakeTurn(ctx, c, pace, round)
		if err == nil && !c.Latest.Status.Passed() {
			*c.Before = *c.Latest
		}
		return t, err
	})
	if ratio == nil {
		return err
	}
	for side, c := range both {
		c.Before.Notes = c.Notes()
		sides[side].AddTime(c.Before, c.Job.Plan, c.Total)
	}
	found.Judge(*ratio)
	return nil
}

// RefuseSlower is an error if B is slower than A by more than this share of A's time, or if there are no times.
func RefuseSlower(comparisons []*result.Comparison, tolerated float64) error {
	for _, c := range comparisons {
		where := ""
		if len(c.Problem) > 0 {
			where = " with " + c.Problem.String()
		}
		switch {
		case c.Ratio == nil:
			return blame.Input.Errorf("--fail-slower needs times, and there are none%s", where)
		case c.Verdict == result.Slower && c.Ratio.Median > 1+tolerated:
			return blame.Kernel.Errorf("B is %.1f%% slower%s, and --fail-slower allows %g%%", 100*(c.Ratio.Median-1), where, float32(100*tolerated))
		}
	}
	return nil
}
