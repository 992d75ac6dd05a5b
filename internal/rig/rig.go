// Package rig runs trials on a device in a worker process, and replaces that
// process when a kernel faults or hangs.
package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kerf/internal/blame"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/worker"
)

// startLimit allows for a driver that must first wake several cards.
const startLimit = 2 * time.Minute

// Rig is a device. One goroutine may use it at a time.
type Rig struct {
	Info device.Info
	// Note says why the device is not the one to expect, if so.
	Note string

	choice  Choice
	process *worker.Process // nil until a trial needs another
	opened  func() error    // waits for the process to have its device
	holds   []string        // the images of its latest job
}

// Start returns as soon as it knows what the device is, while that is still starting.
func Start(ctx context.Context, choice Choice) (*Rig, error) {
	process, err := worker.Start(workerRole)
	if err != nil {
		return nil, err
	}
	answer, err := ask(ctx, process, request{Step: describe, Choice: choice})
	if err != nil {
		process.Kill()
		return nil, err
	}
	r := &Rig{Info: answer.Info, Note: answer.Note, choice: Choice{answer.Info.Kind, choice.Ordinal}}
	r.adopt(process)
	return r, nil
}

func ask(ctx context.Context, process *worker.Process, r request) (*reply, error) {
	var answer reply
	if err := process.Call(ctx, startLimit, &r, &answer); err != nil {
		return nil, fmt.Errorf("starting the device: %w", err)
	}
	if answer.Err != nil {
		return nil, answer.Err
	}
	return &answer, nil
}

func (r *Rig) adopt(process *worker.Process) {
	done := make(chan struct{})
	var err error
	go func() {
		defer close(done)
		_, err = ask(context.Background(), process, request{Step: open, Choice: r.choice})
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
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	job.Timing.Limit, job.Images = timeout, slices.Clone(job.Images)
	held := r.holds
	r.holds = nil
	for i, image := range job.Images {
		if r.holds = append(r.holds, image.Hash); slices.Contains(held, image.Hash) {
			job.Images[i].Bytes = nil
		}
	}
	outcome, err := r.call(ctx, request{Step: prepare, Job: &job}, timeout, "making the data and the right answer")
	if outcome == nil && err == nil {
		outcome, err = r.call(ctx, request{Step: run}, timeout, "the trial")
	}
	return outcome, err
}

func (r *Rig) ready(ctx context.Context) error {
	if r.process == nil {
		process, err := worker.Start(workerRole)
		if err != nil {
			return err
		}
		r.adopt(process)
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

func (r *Rig) call(ctx context.Context, step request, timeout time.Duration, what string) (*trial.Outcome, error) {
	var answer reply
	err := r.process.Call(ctx, timeout, &step, &answer)
	if err != nil || answer.Outcome != nil && answer.Outcome.Spent() {
		r.Close()
	}
	crash, crashed := errors.AsType[*worker.Crash](err)
	switch {
	case errors.Is(err, worker.ErrTimeout):
		return &trial.Outcome{Status: result.Timeout, Message: fmt.Sprintf("%s was still running after %v (--timeout allows more)", what, timeout)}, nil
	case crashed && r.Info.Emulated():
		return nil, blame.Environment.Errorf("the emulator failed: %v", crash)
	case crashed:
		return &trial.Outcome{Status: result.Fault, Message: crash.Error()}, nil
	}
	return answer.Outcome, err
}
