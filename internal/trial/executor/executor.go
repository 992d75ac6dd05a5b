// Package executor runs trials on a device in a worker process, and replaces that
// process when a kernel faults or hangs.
package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// startLimit allows for a driver that must first wake several cards.
const startLimit = 2 * time.Minute

// oneQueue suits kerf's one stream. The driver's usual eight take over 100 ms more to make and to end.
var oneQueue = []string{"CUDA_DEVICE_MAX_CONNECTIONS=1"}

// KeepUsualQueues leaves later workers' queues to the driver, for timing calls as a user's own program makes them.
func KeepUsualQueues() { oneQueue = nil }

// Rig is a device. One goroutine may use it at a time.
type Rig struct {
	Info   device.Info
	Choice Choice // with its Kind settled
	// Note says why the device is not the one to expect, if so.
	Note string

	process link         // nil until a trial needs another
	opened  func() error // waits for the process to have its device
	isLocal bool
	holds   []string // the images of its latest job
}

// Start returns as soon as it knows what the device is, while that is still starting.
// A local Rig works in this process, and so runs nothing after a fault or a timeout.
func Start(ctx context.Context, choice Choice, isLocal bool) (_ *Rig, err error) {
	var process link
	if isLocal {
		process = startLocal()
	} else if process, err = worker.Start(workerRole, oneQueue); err != nil {
		return nil, err
	}
	answer, err := ask(ctx, process, request{Step: describe, Choice: choice})
	if err != nil {
		process.Kill()
		return nil, err
	}
	r := &Rig{Info: answer.Info, Note: answer.Note, Choice: Choice{answer.Info.Kind, choice.Ordinal}, isLocal: isLocal}
	r.adopt(process)
	return r, nil
}

func ask(ctx context.Context, process link, r request) (*reply, error) {
	var answer reply
	if err := process.Exchange(ctx, startLimit, &answer, &r); err != nil {
		return nil, fmt.Errorf("starting the device: %w", err)
	}
	if answer.Err != nil {
		return nil, answer.Err
	}
	return &answer, nil
}

func (r *Rig) adopt(process link) {
	done := make(chan struct{})
	var err error
	go func() {
		defer close(done)
		_, err = ask(context.Background(), process, request{Step: open, Choice: r.Choice})
	}()
	r.process, r.holds = process, nil
	r.opened = func() error {
		<-done
		return err
	}
}

// Close ends the worker, and any kernel with it.
func (r *Rig) Close() {
	if r.process != nil {
		r.process.Kill()
		r.process = nil
	}
}

// Try runs one trial. timeout limits its preparation and its run, each. The
// Outcome has a Status, or else a Refusal.
func (r *Rig) Try(ctx context.Context, job trial.Job, timeout time.Duration) (*trial.Outcome, error) {
	outcome, err := r.try(ctx, job, timeout)
	if worker.DiedIdle(err) {
		return r.try(ctx, job, timeout)
	}
	return outcome, err
}

func (r *Rig) try(ctx context.Context, job trial.Job, timeout time.Duration) (*trial.Outcome, error) {
	if err := r.Ready(ctx); err != nil {
		return nil, err
	}
	from, err := callerOf(&job)
	if err != nil {
		return nil, err
	}
	job.Timing.Limit, job.Images = timeout, slices.Clone(job.Images)
	held := r.holds
	r.holds = nil
	for i, image := range job.Images {
		r.holds = append(r.holds, image.Hash)
		if slices.Contains(held, image.Hash) {
			job.Images[i].Bytes = nil
		}
	}
	// Both steps are sent at once, which spares the worker a wait.
	outcome, err := r.await(ctx, timeout, "making the data and the right answer", &request{Step: prepare, Job: &job, Caller: from}, &request{Step: run})
	if outcome != nil {
		outcome.Unprepared = true
	} else if err == nil {
		outcome, err = r.await(ctx, timeout, "the trial")
	}
	if !r.isLocal && slices.ContainsFunc(job.Images, func(image trial.Image) bool { return image.Heap }) {
		r.Close()
	}
	return outcome, err
}

// Revive starts the next worker now, if the last one had to go.
func (r *Rig) Revive() error {
	if r.process != nil {
		return nil
	} else if r.isLocal {
		return errors.New("under a profiler kernels run in kerf's own process, where none can follow a fault or a timeout")
	}
	process, err := worker.Start(workerRole, oneQueue)
	if err == nil {
		r.adopt(process)
	}
	return err
}

// Ready waits until a trial could start at once.
func (r *Rig) Ready(ctx context.Context) error {
	if err := r.Revive(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, r.process.Kill)()
	err := r.opened()
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		r.Close()
	}
	return err
}

func (r *Rig) await(ctx context.Context, timeout time.Duration, what string, send ...any) (*trial.Outcome, error) {
	var answer reply
	err := r.process.Exchange(ctx, timeout, &answer, send...)
	if err == nil && len(send) > 1 && (answer.Outcome != nil || answer.Err != nil) {
		err = r.process.Exchange(ctx, timeout, &reply{}) // the run that was sent ahead does nothing
	}
	if err != nil || answer.Err != nil || answer.Outcome != nil && answer.Outcome.NeedsNewProcess() {
		r.Close()
	}
	crash, crashed := errors.AsType[*worker.Crash](err)
	switch {
	case errors.Is(err, worker.ErrTimeout):
		return &trial.Outcome{Status: result.Timeout, Message: fmt.Sprintf("%s was still running after %v (--timeout allows more)", what, timeout)}, nil
	case worker.DiedIdle(err):
		return nil, err
	case crashed && r.Info.Emulated():
		return nil, blame.Environment.Errorf("the emulator failed: %v", crash)
	case crashed:
		return &trial.Outcome{Status: result.Fault, Message: crash.Error()}, nil
	case answer.Err != nil:
		return nil, answer.Err
	}
	return answer.Outcome, err
}
