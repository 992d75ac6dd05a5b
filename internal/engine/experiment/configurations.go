package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// MostTrials bounds an exhaustive sweep far beyond what anyone would wait for.
const MostTrials = 5_000_000

// Ahead is how many configurations are compiled before they are needed.
// It keeps every core busy, and bounds the binaries held in memory.
const Ahead = 256

// worthCounting is the length of a list at which it pays to find out how long it would become.
const worthCounting = 50_000

func outnumbers(configurations *space.Space, most int) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	size, err := configurations.Index().Size(ctx)
	return size > most || errors.Is(err, space.ErrUncountable)
}

// Problem is one combination of [problem], with the configurations to try on it.
type Problem struct {
	Point          space.Point
	Configurations []space.Point
}

// InProblem adds the problem to an error.
func InProblem(problem space.Point, err error) error {
	if len(problem) == 0 {
		return err
	}
	return fmt.Errorf("%w (with %s)", err, problem)
}

// SpaceOf returns a problem's configurations, and the pins that they obey.
func (r Request) SpaceOf(info device.Info, problem space.Point) (*space.Space, space.Point, error) {
	pins, err := r.pinsFor(problem)
	if err != nil {
		return nil, nil, err
	}
	configurations, err := r.Spec.Space(info, problem, pins)
	return configurations, pins, err
}

// pinsFor adds the problem's winner, if asked for, to what --set pins.
func (r Request) pinsFor(problem space.Point) (space.Point, error) {
	if r.Best == nil {
		return r.Pins, nil
	}
	var known []string
	for _, results := range result.ByProblem(r.Best.Results) {
		winner, found := result.Best(results)
		if !found {
			continue
		}
		if winner.Problem.Key() != problem.Key() {
			known = append(known, winner.Problem.String())
			continue
		}
		for _, b := range winner.Params {
			if !slices.Contains(r.Spec.ParamNames(), b.Name) {
				return nil, blame.Input.Errorf("%s was tuned over %s, which is no parameter of %s", r.BestPath, b.Name, r.Spec.Path)
			}
		}
		return slices.Concat(r.Pins, winner.Params), nil // the first of a name counts
	}
	if known == nil {
		return nil, result.NoWinner(r.BestPath)
	}
	return nil, blame.Input.Errorf("%s has no winner for %s; it has one for %s", r.BestPath, problem, human.List(known))
}

// Size counts the valid configurations of the first problem.
func (r Request) Size(ctx context.Context, info device.Info) (size, problems int, err error) {
	all, err := r.Spec.Problems(info, r.Pins)
	if err != nil {
		return 0, 0, err
	}
	configurations, _, err := r.SpaceOf(info, all[0])
	if err != nil {
		return 0, 0, err
	}
	if size, err = configurations.Index().Size(ctx); err == nil && size > 0 {
		err = r.checkBlocks(ctx, info, all[0], configurations)
	}
	return size, len(all), err
}

// checkBlocks reads sources only for a launch that has no block, since they tell whether it needs one.
func (r Request) checkBlocks(ctx context.Context, info device.Info, problem space.Point, configurations *space.Space) error {
	if !slices.ContainsFunc(slices.Concat(r.Spec.Setup, r.Spec.Launches, r.Spec.Reference), func(l spec.Launch) bool { return !l.Block.Given() }) {
		return nil
	}
	for params := range configurations.All(ctx) {
		if plan, err := r.Spec.Plan(info, problem, params); err == nil {
			return job.CheckBlocks(plan)
		}
		break // counting asks no more of a spec than its space
	}
	return ctx.Err()
}

// FirstConfigurations lists each problem with its first valid configuration.
func (x *Experiment) FirstConfigurations(ctx context.Context) ([]Problem, error) {
	problems, _, err := x.configurations(ctx, 1)
	return problems, err
}

// AllConfigurations lists each problem with all its valid configurations, and counts them.
func (x *Experiment) AllConfigurations(ctx context.Context) (problems []Problem, trials int, err error) {
	return x.configurations(ctx, math.MaxInt)
}

func (x *Experiment) configurations(ctx context.Context, mostOfEach int) (problems []Problem, trials int, err error) {
	points, err := x.Spec.Problems(x.Device, x.Pins)
	if err != nil {
		return nil, 0, err
	}
	for _, point := range points {
		configurations, pins, err := x.SpaceOf(x.Device, point)
		if err != nil {
			return nil, 0, err
		}
		p := Problem{Point: point}
		for params, err := range configurations.All(ctx) {
			trials++
			if trials > MostTrials || len(p.Configurations) == worthCounting && outnumbers(configurations, MostTrials) {
				err = blame.Input.Errorf("%s has over %s configurations, too many to try them all: search it with --budget, or narrow it with require or --set", x.Spec.Path, human.Count(MostTrials))
			}
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return nil, 0, err
			}
			p.Configurations = append(p.Configurations, params)
			if len(p.Configurations) == mostOfEach {
				break
			}
		}
		if len(p.Configurations) == 0 {
			return nil, 0, x.Spec.ExplainEmpty(configurations, point, pins)
		}
		problems = append(problems, p)
	}
	return problems, trials, nil
}
