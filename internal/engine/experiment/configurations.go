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
	"kerf/internal/engine/event"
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

// StartsVariant reports whether the configuration at this index is the first, or the first of a variant.
func (p Problem) StartsVariant(s *spec.Spec, index int) bool {
	return index == 0 || s.Variants != nil && p.Configurations[index][0] != p.Configurations[index-1][0]
}

// InProblem adds the problem to an error.
func InProblem(problem space.Point, err error) error {
	if len(problem) == 0 {
		return err
	}
	return fmt.Errorf("%w (with %s)", err, problem)
}

// Space is the configurations that one variant has for a problem. A spec without variants has one for each problem.
type Space struct {
	*space.Space
	Variant string
	version *spec.Spec
	pins    space.Point // that the configurations obey
}

// ExplainEmpty names the condition that leaves the Space with no configuration.
func (s Space) ExplainEmpty(problem space.Point) error {
	return s.version.ExplainEmpty(s.Space, problem, s.pins)
}

// SpacesOf returns a problem's configurations, for each variant that the pins allow.
func (r Request) SpacesOf(info device.Info, problem space.Point) (spaces []Space, err error) {
	pins, err := r.pinsFor(problem)
	if err != nil {
		return nil, err
	}
	for _, version := range r.Spec.PinnedVersions(pins) {
		configurations, err := version.Space(info, problem, pins)
		if err != nil {
			return nil, err
		}
		spaces = append(spaces, Space{configurations, version.VariantName(), version, pins})
	}
	return spaces, nil
}

// pinsFor adds the problem's winner, if asked for, to what --set pins. If that pins a variant, the winner is that variant's best.
func (r Request) pinsFor(problem space.Point) (space.Point, error) {
	if r.Best == nil {
		return r.Pins, nil
	}
	candidates := r.Best.Results
	if name, pinned := r.Pins.Get(r.Spec.Selector); pinned {
		candidates = slices.DeleteFunc(result.Ranked(candidates), func(one *result.Result) bool { return one.Variant != name })
		if len(candidates) == 0 {
			return nil, blame.Input.Errorf("%s has no result of variant %s that passed and was timed on a GPU", r.BestPath, name)
		}
	}
	var known []string
	for _, results := range result.ByProblem(candidates) {
		winner, found := result.Best(results)
		if !found {
			continue
		}
		if winner.Problem.Key() != problem.Key() {
			known = append(known, winner.Problem.String())
			continue
		}
		version, err := r.Spec.VersionOf(winner.Params)
		if err != nil {
			return nil, blame.Input.Errorf("--best %s: %w", r.BestPath, err)
		}
		for _, b := range winner.Params {
			if !slices.Contains(version.ParamNames(), b.Name) && b.Name != version.Selector {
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
func (r Request) Size(ctx context.Context, info device.Info) (*result.Space, error) {
	problems, err := r.Spec.Problems(info, r.Pins)
	if err != nil {
		return nil, err
	}
	spaces, err := r.SpacesOf(info, problems[0])
	if err != nil {
		return nil, err
	}
	counted := &result.Space{Problems: len(problems)}
	for _, s := range spaces {
		size, err := s.Index().Size(ctx)
		if err == nil && size > 0 {
			err = s.checkBlocks(ctx, info, problems[0])
		}
		if err != nil {
			return nil, err
		} else if size > math.MaxInt-counted.Size {
			return nil, space.ErrUncountable
		}
		counted.Add(s.Variant, size)
	}
	return counted, nil
}

// checkBlocks reads sources only for a launch that has no block, since they tell whether it needs one.
func (s Space) checkBlocks(ctx context.Context, info device.Info, problem space.Point) error {
	v := s.version
	if !slices.ContainsFunc(slices.Concat(v.Setup, v.Launches, v.Reference), func(l spec.Launch) bool { return !l.Block.Given() }) {
		return nil
	}
	for params := range s.All(ctx) {
		if plan, err := v.Plan(info, problem, params); err == nil {
			return job.CheckBlocks(plan)
		}
		break // counting asks no more of a spec than its space
	}
	return ctx.Err()
}

// FirstConfigurations lists each problem with its first valid configuration, for a command that takes only one.
func (x *Experiment) FirstConfigurations(ctx context.Context) ([]Problem, error) {
	problems, _, err := x.configurations(ctx, 1)
	for i, p := range problems {
		if len(p.Configurations) > 1 {
			x.Note(fmt.Sprintf("%s has several variants, and this takes the first: --set %s=NAME picks another", x.Spec.Path, x.Spec.Selector))
		}
		problems[i].Configurations = p.Configurations[:1]
	}
	return problems, err
}

// AllConfigurations lists each problem with all its valid configurations, and counts them.
func (x *Experiment) AllConfigurations(ctx context.Context) (problems []Problem, trials int, err error) {
	if x.Out != "" && !x.Fresh {
		x.preview = result.ReadPreview(x.Spec.Workspace, x.Out)
	}
	return x.configurations(ctx, math.MaxInt)
}

// configurations lists up to mostOfEach for each problem and variant.
func (x *Experiment) configurations(ctx context.Context, mostOfEach int) (problems []Problem, trials int, err error) {
	points, err := x.Spec.Problems(x.Device, x.Pins)
	if err != nil {
		return nil, 0, err
	}
	for _, point := range points {
		spaces, err := x.SpacesOf(x.Device, point)
		if err != nil {
			return nil, 0, err
		}
		p := Problem{Point: point}
		for _, s := range spaces {
			listed, err := x.list(ctx, point, s, mostOfEach, MostTrials-trials)
			if err != nil {
				return nil, 0, err
			}
			p.Configurations, trials = append(p.Configurations, listed...), trials+len(listed)
		}
		if len(p.Configurations) == 0 {
			return nil, 0, spaces[0].ExplainEmpty(point)
		}
		problems = append(problems, p)
	}
	return problems, trials, nil
}

// list returns up to most configurations. It is an error if they are more than room.
func (x *Experiment) list(ctx context.Context, problem space.Point, s Space, most, room int) (listed []space.Point, err error) {
	progress := x.newTicker("listing")
	for params, err := range s.All(ctx) {
		if len(listed) == room || len(listed) == worthCounting && outnumbers(s.Space, MostTrials) {
			err = blame.Input.Errorf("%s has over %s configurations, too many to try them all: search it with --budget, or narrow it with require or --set", x.Spec.Path, human.Count(MostTrials))
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		if earlier := x.preview.FindConfiguration(problem, params); earlier != nil && slices.Equal(earlier.Params, params) {
			params = earlier.Params // one copy serves both
		}
		listed = append(listed, params)
		progress.tick()
		if len(listed) == most {
			break
		}
	}
	return listed, nil
}

// ticker tells the listener how many configurations a long step has got through.
type ticker struct {
	listen event.Listener
	step   string
	count  int
	next   time.Time
}

func (x *Experiment) newTicker(step string) *ticker {
	return &ticker{listen: x.Listen, step: step, next: time.Now().Add(time.Second)}
}

func (t *ticker) tick() {
	const every, pause = 1000, 200 * time.Millisecond
	t.count++
	if t.count%every == 0 && time.Now().After(t.next) {
		t.next = time.Now().Add(pause)
		t.listen(event.Working{Text: t.step + ": " + human.Of(t.count, "configuration")})
	}
}
