package trial

import (
	"errors"
	"slices"
	"strings"
	"time"

	"kerf/internal/blame"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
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
	tally, flushZone      device.Ptr
	overhead              *overhead // nil until the first timing
	depot                 depot     // for Trips

	job        *Job
	launches   []*readyLaunch
	lodged     []*device.Ptr
	leftovers  []leftover
	unanswered []string // says which buffers the launches write that have no right answer
	outcome    *Outcome
}

// NewRunner returns a Runner, which belongs to the same goroutine as dev.
func NewRunner(dev device.Device) *Runner {
	return &Runner{steps: steps{dev: dev}, info: dev.Info(), modules: map[string]*module{}}
}

// Prepare makes a job's data and right answers. It returns nil if Run may follow.
func (r *Runner) Prepare(job *Job) *Outcome {
	r.job, r.outcome, r.err, r.unanswered = job, &Outcome{}, nil, nil
	r.admit(job.Images)
	if r.info.Emulated() && slices.ContainsFunc(job.Images, func(image Image) bool { return image.Tile }) {
		// Here, and not when it is loaded, since a reference at a card's sizes could take hours.
		r.fail(device.Errorf(device.Unsupported, "the emulator does not support Tile kernels; run this on a GPU"))
		return r.conclude()
	}
	r.free(r.lodged...)
	r.lodged = nil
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

// Run checks the prepared job, times it, and checks it again.
func (r *Runner) Run() *Outcome {
	started := time.Now()
	r.assignRoles()
	if r.reset(); r.job.Study != nil && r.job.Study.Probes != nil {
		r.runProbed(r.job.Study)
		return r.conclude()
	} else if r.job.Routine != nil {
		r.follow(r.job.Routine, started)
		return r.conclude()
	}
	r.launches = r.ready(r.job.Launches)
	r.listLeftovers()
	r.runOneByOne(r.launches)
	if !r.job.Proven {
		r.check()
	}
	r.noteUnanswered()
	if r.err != nil {
		return r.conclude()
	}
	r.outcome.Output = r.dev.Printed()
	if r.describe(); r.job.Trip != nil {
		r.travel(started)
		return r.conclude()
	}
	r.repeat(started)
	if r.err == nil {
		r.dev.Printed()
	}
	return r.conclude()
}

// repeat times the launches, and checks the later ones. A device that keeps no time still shows the same faults.
func (r *Runner) repeat(started time.Time) {
	relaunches := r.hasAnswer() && !r.job.Proven
	stage := "right on the first launch, but not on later ones"
	if timer, keepsTime := r.dev.(device.Timer); keepsTime {
		stage = "right on the first launch, but not after the timed ones"
		r.within(stage, func() {
			r.timeWholeRuns(timer, started)
			r.checkOutputs(true)
		})
	} else if !relaunches {
		r.within(stage, func() { r.launchFrom(nil) })
	}
	r.outcome.Thorough = r.job.Proven || r.deservesThoroughChecks()
	if relaunches {
		r.checkLaterLaunches(stage, r.outcome.Thorough)
	}
	r.within(stage, func() { r.checkSurroundings() })
}

// describe records what the launches use.
func (r *Runner) describe() {
	most := &r.outcome.Resources
	for _, l := range r.launches {
		needs := l.Kernel.Resources()
		most.Registers = max(most.Registers, needs.Registers)
		most.SharedBytes = max(most.SharedBytes, needs.SharedBytes+l.SharedBytes)
		most.LocalBytes = max(most.LocalBytes, needs.LocalBytes)
		if r.job.Study != nil {
			r.describeLaunch(l)
		}
	}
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
		o.Status, o.Message = result.Unchecked, strings.Join(reasons, result.BetweenComplaints)
		if o.Checked && r.proof.conclusive && reasons == nil {
			o.Status = result.OK
		}
		return o
	}
	o.Times, o.Message, o.Restored = nil, r.err.Error(), false
	printed := r.dev.Printed()
	_, wrong := errors.AsType[wrongError](r.err)
	if !wrong {
		o.Counted = nil // QuickRunCUDA's output has a time even for a wrong result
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
