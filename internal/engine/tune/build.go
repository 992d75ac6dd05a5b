package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/compile/bundle"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// mostBuilt keeps a bundle's manifest within its limit, and the build within a day.
const mostBuilt = 200_000

// Build compiles every configuration of each problem into a bundle, for a Lab
// that needs no Rig. The report's results are the configurations that failed.
// The observer is also told of the others, as Unchecked.
func Build(ctx context.Context, lab Lab, request Request, to *bundle.Writer, observer Observer) (*result.Report, error) {
	b := &build{to: to, pins: slices.Concat(request.Pins, to.Facts)}
	if !lab.Device.Emulated() {
		request.Spec = request.Spec.ForAnyCard(b.pins)
	}
	b.loop = newLoop(lab, request, observer)
	b.sweeps, b.unconditional = true, request.Spec.Unconditional()
	return b.finish(b.packAll(ctx))
}

type build struct {
	*loop
	to            *bundle.Writer
	packer        *job.Packer
	pins          space.Point // with the facts about the card
	unconditional *spec.Spec
}

func (b *build) packAll(ctx context.Context) error {
	if err := b.requireKnown(b.Spec.SpelledNames()); err != nil {
		return err
	}
	tooMany := blame.Input.Errorf("%s has over %s configurations, too many for a bundle: narrow it with require or --set", b.Spec.Path, human.Count(mostBuilt))
	if size, _, _ := b.Size(ctx, b.Device); size > mostBuilt {
		return tooMany // before the agenda, which would suggest a budget
	}
	items, trials, err := b.agenda(ctx)
	if err != nil {
		return err
	} else if trials > mostBuilt {
		return tooMany
	}
	if b.packer, err = job.NewPacker(ctx, b.builder, b.Device, b.to); err != nil {
		return err
	}
	// A spec's errors come before any wait for the compiler.
	for _, it := range items {
		for _, params := range it.configs {
			draft, err := b.draft(it.problem, params)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			} else if err := b.requireKnown(draft.Fixed()); err != nil {
				return err
			}
			b.note(draft.Notes...)
		}
	}
	b.observer.Planned(len(items), trials, 0)
	for _, it := range items {
		failedBefore := len(b.report.Results)
		for start := 0; start < len(it.configs); start += ahead {
			if err := b.pack(ctx, it.problem, it.configs[start:min(start+ahead, len(it.configs))], start == 0); err != nil {
				return err
			}
		}
		if len(b.report.Results)-failedBefore == len(it.configs) {
			return at(it.problem, blame.Kernel.Errorf("no configuration of %s compiles", b.Spec.Path))
		}
	}
	b.to.Targets[b.Device.Kind], b.to.Compilers = b.packer.Target, cmp.Or(b.to.Compilers, b.builder.Compilers())
	return nil
}

// requireKnown refuses names that reach the compiler while a fact about the card decides them.
func (b *build) requireKnown(names []string) error {
	for _, name := range names {
		if fact := b.Spec.OpenFact(name, b.pins); fact != "" && !b.Device.Emulated() {
			through := ""
			if name != fact {
				through = ", through " + name
			}
			return blame.Input.Errorf("what %s compiles depends on %s%s, which only the card knows: pin it with --set %[2]s=VALUE (`kerf doctor` there shows it)", b.Spec.Path, fact, through)
		}
	}
	return nil
}

// pack takes some of a problem's configurations. As in a sweep, a spec that does not suit the first is an error.
func (b *build) pack(ctx context.Context, problem space.Point, configs []space.Point, fromFirst bool) error {
	var drafts, spares []*job.Draft
	for _, params := range configs {
		draft, err := b.draft(problem, params)
		if err != nil {
			return err
		}
		drafts = append(drafts, draft)
		if skipsLaunch(draft.Plan) {
			spares = b.appendSpare(spares, problem, params)
		}
	}
	b.builder.Submit(slices.Concat(drafts, spares))
	for i, draft := range drafts {
		if err := b.packer.Add(ctx, draft, false); err != nil {
			return err
		} else if err := b.requireKnown(draft.Fixed()); err != nil {
			return err
		}
		r := &result.Result{Problem: problem, Params: draft.Plan.Params, Status: result.Unchecked}
		_, notes, err := draft.Job(ctx)
		if _, mismatch := errors.AsType[*job.Mismatch](err); mismatch && fromFirst && i == 0 {
			return err
		} else if err != nil {
			// With no Job to run, this only words the failure.
			if r, _, err = b.try(ctx, draft, nil); err != nil {
				return err
			}
			b.report.Results = append(b.report.Results, r)
		}
		b.note(notes...)
		b.observer.Tried(r)
	}
	for _, spare := range spares {
		if err := b.packer.Add(ctx, spare, true); err != nil {
			return err
		}
	}
	return nil
}

func skipsLaunch(p *spec.Plan) bool {
	return len(p.Setup)+len(p.Launches)+len(p.Reference) < len(p.Spec.Setup)+len(p.Spec.Launches)+len(p.Spec.Reference)
}

// appendSpare drafts a configuration with every launch in it, if that makes sense, for sizes that are chosen later.
func (b *build) appendSpare(spares []*job.Draft, problem, params space.Point) []*job.Draft {
	if plan, err := b.unconditional.Plan(b.Device, problem, params); err == nil {
		if spare, err := b.builder.Draft(plan); err == nil {
			return append(spares, spare)
		}
	}
	return spares
}
