package trial

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial/timing"
)

// Runner runs trials on one Device, and keeps the data and modules that they share.
type Runner struct {
	steps
	info device.Info

	jobs    int
	modules map[string]*module
	buffers []*buffer
	// The keys say which jobs the buffers' first content and right answers are good for.
	contentKey, answerKey string
	proof                 proof // of the right answers
	readout               readout
	flushBuffer           device.Ptr
	sampler               *timing.Sampler // nil for a device that keeps no time
	transfers             transferCache
	python                pythonState
	// tensorMaps has those that were encoded over the buffers, by their bytes.
	tensorMaps map[string]device.TensorMap
	spoilt     bool // an Altered launch has run on the buffers

	job        *Job
	launches   []*readyLaunch
	jobMemory  []*device.Ptr
	leftovers  []leftover
	unanswered []string  // says which buffers the launches write that have no right answer
	deadline   time.Time // of sampling
	outcome    *Outcome
}

// NewRunner returns a Runner, which belongs to the same goroutine as dev.
func NewRunner(dev device.Device) *Runner {
	r := &Runner{steps: steps{dev: dev}, info: dev.Info(), modules: map[string]*module{}, tensorMaps: map[string]device.TensorMap{}}
	if timer, keepsTime := dev.(device.Timer); keepsTime {
		r.sampler = timing.NewSampler(timer, r.asFunction(func() { r.tool("kerf_idle", 0) }))
	}
	return r
}

// Prepare makes a job's data and right answers. It returns nil if Run may follow.
func (r *Runner) Prepare(job *Job) *Outcome {
	if job.Timing.FollowsRival && r.outcome != nil && r.outcome.Status.Passed() && len(r.outcome.Times) > 0 {
		rival := r.outcome.Summary().Median
		job.Timing.Beat = min(cmp.Or(job.Timing.Beat, rival), rival)
	}
	r.job, r.outcome, r.err, r.unanswered = job, &Outcome{}, nil, nil
	defer func(started time.Time) { r.outcome.Spent.Preparing = time.Since(started) }(time.Now())
	r.leftovers = nil
	r.expectCompanions()
	r.allow()
	r.addImages(job.Images)
	if r.info.Emulated() && slices.ContainsFunc(job.Images, func(image Image) bool { return image.Tile }) {
		// Here, and not when it is loaded, since a reference at a card's sizes could take hours.
		r.fail(device.Errorf(device.Unsupported, "the emulator does not support Tile kernels; run this on a GPU"))
		return r.conclude()
	}
	r.free(r.jobMemory...)
	r.jobMemory = nil
	r.discardSpoilt()
	r.resetVariables()
	r.allocate()
	r.giveContent()
	r.requireContent()
	if r.workOutAnswers() && r.shareVariables(job.Reference, job.Launches) {
		r.resetVariables()
		r.giveContent()
	}
	r.sync()
	if r.err != nil {
		return r.conclude()
	}
	return nil
}

// Run exercises the prepared job.
func (r *Runner) Run() *Outcome {
	spent := &r.outcome.Spent
	defer func(started time.Time) { spent.Checking = time.Since(started) - spent.Timing }(time.Now())
	r.deadline = timing.Deadline(r.job.Timing.Limit)
	r.assignRoles()
	r.reset()
	r.runOneByOne(r.ready(r.job.Opening))
	r.launches = r.ready(r.job.Launches)
	if r.err == nil {
		r.job.Exercise.run(r)
	}
	if r.err == nil {
		r.dev.Printed() // the Exercise has kept what is to be shown
	}
	return r.conclude()
}

// Release frees the data of the last job.
func (r *Runner) Release() {
	r.releaseAll()
	r.free(r.jobMemory...)
}

func (r *Runner) expectCompanions() {
	companions := r.job.Timing.Companions
	if r.python.onCard {
		companions++
	}
	if sharer, is := r.dev.(device.Sharer); is {
		sharer.ExpectCompanions(companions)
	}
}

// allow tells a device.Checker which mistakes to pass over: the job's, and these.
func (r *Runner) allow(more ...device.Hazard) {
	if checker, is := r.dev.(device.Checker); is {
		checker.Allow(slices.Concat(r.job.Allow, more))
	}
}

// markOutputsUnwritten lets a device.Checker find where a kernel uses an output's poison.
func (r *Runner) markOutputsUnwritten() {
	checker, is := r.dev.(device.Checker)
	for _, b := range r.buffers {
		if is && b.role == spec.Out && r.err == nil {
			checker.MarkUnwritten(b.at, b.Bytes())
		}
	}
}

// recordResources records the most that any launch needs.
func (r *Runner) recordResources() {
	most := &r.outcome.Resources
	for _, l := range r.launches {
		if l.Kernel == nil {
			continue
		}
		needs := l.Kernel.Resources()
		most.Registers = max(most.Registers, needs.Registers)
		most.SharedBytes = max(most.SharedBytes, needs.SharedBytes+l.SharedBytes)
		most.LocalBytes = max(most.LocalBytes, needs.LocalBytes)
	}
}

func (r *Runner) recordFootprint() {
	given := buffersOf(r.job.Launches...)
	for _, b := range r.buffers {
		if slices.Contains(given, b.Name) {
			r.outcome.Footprint += b.Bytes()
		}
	}
}

func (r *Runner) note(notes ...string) { r.outcome.Notes = append(r.outcome.Notes, notes...) }

var statuses = map[device.Cause]result.Status{
	device.Refused: result.LaunchError, device.Fault: result.Fault, device.Unsupported: result.Unsupported,
}

// conclude turns the first error, or the lack of one, into the Outcome.
func (r *Runner) conclude() *Outcome {
	o := r.outcome
	if r.answerKey != "" {
		r.note(r.proof.notes...)
	}
	if r.err == nil {
		for _, b := range r.buffers {
			b.stale, b.untouched = false, b.role == spec.In
		}
		reasons := r.whyUnchecked()
		o.Status, o.Message = result.Unchecked, strings.Join(reasons, result.MessageSeparator)
		if o.Checked && r.proof.conclusive && reasons == nil {
			o.Status = result.OK
		}
		return o
	}
	o.Times, o.Energy, o.Message, o.Restored = nil, nil, r.err.Error(), false
	printed := r.dev.Printed()
	_, wrong := errors.AsType[wrongError](r.err)
	if !wrong {
		o.Counted, o.Listed = nil, nil // QuickRunCUDA's output has a time even for a wrong result
	}
	if o.Transfer != nil {
		o.Transfer.Phases = nil
	}
	failure, _ := errors.AsType[*device.Error](r.err)
	switch {
	case wrong:
		o.Status = result.Wrong
	case failure != nil && statuses[failure.Cause] != "":
		o.Status = statuses[failure.Cause]
	case failure != nil && failure.Cause == device.OutOfMemory:
		r.releaseAll()
		o.OutOfMemory, o.Refusal = true, &blame.Error{Party: blame.Environment, Message: r.lackOfMemory()}
	default:
		o.Refusal = &blame.Error{Party: blame.Of(r.err), Message: o.Message}
	}
	if o.Output == "" {
		o.Output = printed
	}
	for line := range strings.Lines(printed) {
		// The driver prints a failed assert, and returns only that there was one.
		if o.Status == result.Fault && strings.Contains(line, "Assertion `") && !r.info.Emulated() {
			o.Message += ": " + strings.TrimSpace(line)
			break
		}
	}
	return o
}
