package build

import (
	"cmp"
	"context"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/compile/bundle"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// mostBuilt keeps a bundle's manifest within its limit, and the build within a day.
const mostBuilt = 200_000

// pack compiles every configuration of each problem into a bundle, for a device that need not be there.
// The report's results are the configurations that failed. The listener is also told of the others, as Unchecked.
func pack(ctx context.Context, dev device.Info, code *job.Sources, request experiment.Request, to *bundle.Writer, listen event.Listener) (*result.Report, error) {
	b := &build{code: code, to: to, pins: slices.Concat(request.Pins, to.Facts)}
	if !dev.Emulated() {
		request.Spec = request.Spec.ForAnyCard(b.pins)
	}
	b.Experiment, b.unconditional = experiment.New(experiment.Backend{Device: dev, Code: code}, request, listen), request.Spec.Unconditional()
	return b.Finish(b.packAll(ctx))
}

type build struct {
	*experiment.Experiment
	code          *job.Sources
	to            *bundle.Writer
	packer        *job.Packer
	pins          space.Point // with the facts about the card
	unconditional *spec.Spec
}

func (b *build) packAll(ctx context.Context) error {
	for _, version := range b.Spec.PinnedVersions(b.pins) {
		if err := b.requireKnown(version, version.NamesInTemplates()); err != nil {
			return err
		}
	}
	tooMany := blame.Input.Errorf("%s has over %s configurations, too many for a bundle: narrow it with require or --set", b.Spec.Path, human.Count(mostBuilt))
	if counted, err := b.Size(ctx, b.Device); err == nil && counted.Size > mostBuilt {
		return tooMany // before the listing, whose error would suggest a budget
	}
	problems, trials, err := b.AllConfigurations(ctx)
	if err != nil {
		return err
	} else if trials > mostBuilt {
		return tooMany
	}
	if b.packer, err = job.NewPacker(ctx, b.code, b.to); err != nil {
		return err
	}
	// A spec's errors come before any wait for the compiler.
	for _, p := range problems {
		for _, params := range p.Configurations {
			pending, err := b.NewJob(p.Point, params)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			} else if err := b.requireKnown(pending.Plan.Spec, pending.Fixed()); err != nil {
				return err
			}
			b.Note(pending.Notes...)
		}
	}
	b.Listen(event.Planned{Problems: len(problems), Trials: trials})
	for _, p := range problems {
		failedBefore := len(b.Report.Results)
		for start := 0; start < len(p.Configurations); start += experiment.Ahead {
			if err := b.pack(ctx, p.Point, p.Configurations[start:min(start+experiment.Ahead, len(p.Configurations))], start == 0); err != nil {
				return err
			}
		}
		if len(b.Report.Results)-failedBefore == len(p.Configurations) {
			return experiment.InProblem(p.Point, blame.Kernel.Errorf("no configuration of %s compiles", b.Spec.Path))
		}
	}
	b.to.Targets[b.Device.Kind], b.to.Compilers = b.packer.Target, cmp.Or(b.to.Compilers, b.code.Compilers())
	return nil
}

// requireKnown refuses names that reach the compiler while a fact about the card decides them.
func (b *build) requireKnown(version *spec.Spec, names []string) error {
	for _, name := range names {
		if fact := version.UnpinnedFact(name, b.pins); fact != "" && !b.Device.Emulated() {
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
	var jobs, spares []*job.Pending
	for _, params := range configs {
		pending, err := b.NewJob(problem, params)
		if err != nil {
			return err
		}
		jobs = append(jobs, pending)
		if skipsLaunch(pending.Plan) {
			spares = b.appendSpare(spares, problem, params)
		}
	}
	b.Submit(slices.Concat(jobs, spares)...)
	for i, pending := range jobs {
		if err := b.packer.Add(ctx, pending, false); err != nil {
			return err
		} else if err := b.requireKnown(pending.Plan.Spec, pending.Fixed()); err != nil {
			return err
		}
		r := &result.Result{Problem: problem, Variant: pending.Plan.Spec.VariantName(), Params: pending.Plan.Params, Status: result.Unchecked}
		j, notes, err := pending.Wait(ctx)
		if err == nil {
			if err := b.requireRunnable(j); err != nil {
				return err
			}
		}
		if pending.IsSpecError(err) && fromFirst && i == 0 {
			return err
		} else if err != nil {
			if r, err = experiment.Unbuilt(pending.Plan, err); err != nil {
				return err
			}
			b.Report.Results = append(b.Report.Results, r)
		}
		b.Note(notes...)
		b.Listen(event.Tried{Result: r})
	}
	for _, spare := range spares {
		if err := b.packer.Add(ctx, spare, true); err != nil {
			return err
		}
	}
	return nil
}

// requireRunnable refuses machine code that the card could not load, as a .cubin source may hold.
func (b *build) requireRunnable(j *trial.Job) error {
	for _, call := range slices.Concat(j.Setup, j.Opening, j.Launches, j.Reference) {
		for _, image := range j.Images {
			if cc, isCubin := cubin.Architecture(image.Bytes); image.Hash == call.Image && isCubin && !cubin.RunsOn(cc, b.Device.CC) {
				return blame.Input.Errorf("%s is in a cubin for sm_%d, which does not run on %s: compile it for that, or give --arch sm_%[2]d", call.Name, cc, b.Device.Arch)
			}
		}
	}
	return nil
}

func skipsLaunch(p *spec.Plan) bool {
	return len(p.Setup)+len(p.Launches)+len(p.Reference) < len(p.Spec.Setup)+len(p.Spec.Launches)+len(p.Spec.Reference)
}

// appendSpare adds a configuration with every launch in it, if that makes sense, for sizes that are chosen later.
func (b *build) appendSpare(spares []*job.Pending, problem, params space.Point) []*job.Pending {
	if plan, err := b.unconditional.Plan(b.Device, problem, params); err == nil {
		if spare, err := b.NewJobOf(plan); err == nil {
			return append(spares, spare)
		}
	}
	return spares
}
