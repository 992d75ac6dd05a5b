package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// mostTrials bounds an exhaustive sweep far beyond what anyone would wait for.
const mostTrials = 5_000_000

// worthCounting is the length of a list at which it pays to find out how long it would become.
const worthCounting = 50_000

func outnumbers(configurations *space.Space, most int) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	size, err := configurations.Index().Size(ctx)
	return size > most || errors.Is(err, space.ErrUncountable)
}

// item is a problem, with the configurations to try on it.
type item struct {
	problem space.Point
	configs []space.Point
}

// at adds the problem to an error.
func at(problem space.Point, err error) error {
	if len(problem) == 0 {
		return err
	}
	return fmt.Errorf("%w (with %s)", err, problem)
}

// spaceOf returns a problem's configurations, and the pins that they obey.
func (r Request) spaceOf(info device.Info, problem space.Point) (*space.Space, space.Point, error) {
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
	configurations, _, err := r.spaceOf(info, all[0])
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

// agenda lists each problem's configurations: all of them in a sweep, or else the first.
func (l *loop) agenda(ctx context.Context) (items []item, trials int, err error) {
	problems, err := l.Spec.Problems(l.Device, l.Pins)
	if err != nil {
		return nil, 0, err
	}
	for _, problem := range problems {
		configurations, pins, err := l.spaceOf(l.Device, problem)
		if err != nil {
			return nil, 0, err
		}
		it := item{problem: problem}
		for params, err := range configurations.All(ctx) {
			trials++
			if trials > mostTrials || len(it.configs) == worthCounting && outnumbers(configurations, mostTrials) {
				err = blame.Input.Errorf("%s has over %s configurations, too many to try them all: search it with --budget, or narrow it with require or --set", l.Spec.Path, human.Count(mostTrials))
			}
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, 0, err
			}
			it.configs = append(it.configs, params)
			if !l.sweeps {
				break
			}
		}
		if len(it.configs) == 0 {
			return nil, 0, l.Spec.ExplainEmpty(configurations, problem, pins)
		}
		items = append(items, it)
	}
	return items, trials, nil
}

func (l *loop) draft(problem, params space.Point) (*job.Draft, error) {
	plan, err := l.Spec.Plan(l.Device, problem, params)
	if err != nil {
		return nil, err
	}
	return l.builder.DraftAndReport(plan, l.Reads)
}

// begin finds the spec's errors before anything runs, and then opens the result
// file. It returns each problem's first configuration, compiled.
func (l *loop) begin(ctx context.Context, command string, items []item, meanwhile func()) (firsts []*job.Draft, err error) {
	for _, it := range items {
		first, err := l.draft(it.problem, it.configs[0])
		if err != nil {
			return nil, err
		}
		firsts = append(firsts, first)
	}
	l.builder.Submit(firsts)
	l.inputs = newInputs(l.Spec, l.builder)
	for i, it := range items {
		for k, params := range it.configs {
			draft := firsts[i]
			if k > 0 {
				draft, err = l.draft(it.problem, params)
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			l.note(draft.Notes...)
			l.inputs.add(draft)
		}
	}
	if err := l.openJournal(command); err != nil {
		return nil, err
	}
	for _, first := range firsts {
		if l.builder.MayFindHeaders(first) {
			_, _, _ = first.Job(ctx) // the other configurations then get their macros right at once; an error comes again below
		}
	}
	meanwhile()
	for _, first := range firsts {
		_, _, err := first.Job(ctx)
		if _, mismatch := errors.AsType[*job.Mismatch](err); mismatch {
			return nil, err
		} else if err == nil && l.Compiled != nil {
			l.Compiled(first.Cubin())
		}
	}
	return firsts, l.admitReads()
}
