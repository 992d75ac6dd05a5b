package call

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// Pick returns the configuration for the Experiment's problem. Without results that is the first valid one.
// With them it is the best one of the nearest tuned problem that the spec's require allows here.
func Pick(ctx context.Context, x *experiment.Experiment, tuned *result.File, path string) (problem, params space.Point, err error) {
	if tuned == nil {
		return first(ctx, x)
	}
	problems, err := x.Spec.Problems(x.Device, x.Pins)
	if err != nil {
		return nil, nil, err
	} else if len(problems) > 1 {
		return nil, nil, blame.Input.Errorf("the arguments do not tell %s from %s: give that size by name", problems[0], problems[1])
	}
	own := x.Pins
	err = blame.Input.Errorf("%s has no kernel that passed on a problem like %s", path, problems[0])
	for _, candidate := range nearestFirst(x, tuned.Results, problems[0]) {
		x.Pins = slices.Concat(own, candidate.Params)
		if problem, params, err = first(ctx, x); err == nil {
			break
		}
	}
	return problem, params, err
}

func first(ctx context.Context, x *experiment.Experiment) (problem, params space.Point, err error) {
	problems, err := x.FirstConfigurations(ctx)
	if err != nil {
		return nil, nil, err
	}
	return problems[0].Point, problems[0].Configurations[0], nil
}

// nearestFirst has one result for each tuned problem. Results from the emulator have no winner, so it takes the first that passed.
func nearestFirst(x *experiment.Experiment, results []*result.Result, problem space.Point) (candidates []*result.Result) {
	kernels := slices.DeleteFunc(slices.Clone(results), func(r *result.Result) bool {
		version, err := x.Spec.VersionOf(r.Params)
		return !r.Status.Passed() || err != nil || version.Launches[0].Python != nil || math.IsInf(distance(r.Problem, problem), 1)
	})
	for _, ofProblem := range result.ByProblem(kernels) {
		candidates = append(candidates, append(result.Ranked(ofProblem), ofProblem[0])[0])
	}
	slices.SortStableFunc(candidates, func(a, b *result.Result) int {
		return cmp.Compare(distance(a.Problem, problem), distance(b.Problem, problem))
	})
	return candidates
}

// distance adds up the logarithms of the sizes' ratios. It is infinite if a text, such as a type's name, differs.
func distance(tuned, wanted space.Point) (sum float64) {
	for _, b := range wanted {
		other, _ := tuned.Get(b.Name)
		x, isNumber := expr.Float(b.Value)
		y, _ := expr.Float(other)
		if !isNumber && other != b.Value {
			return math.Inf(1)
		}
		sum += math.Abs(math.Log((1 + math.Abs(x)) / (1 + math.Abs(y))))
	}
	return sum
}
