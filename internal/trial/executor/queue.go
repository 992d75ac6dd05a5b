package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// largeBytes is the size from which a copy of the caller's array is worth the time that it takes to free.
const largeBytes = 16 << 20

// MostQueued trials may be queued at once: one that runs, and one that the worker then starts with no wait for this process.
// A trial is two requests.
const MostQueued = (worker.MostAhead + 1) / 2

// The steps of a trial, as a timeout names them.
const (
	preparing = "making the data and the right answer"
	running   = "the trial"
)

// Queued is a trial whose turn may not have come. It needs one call of Wait or Cancel, in the order of the queue.
type Queued struct {
	executor *Executor
	job      trial.Job
	sent     bool // to the present worker
}

// Try runs one trial. timeout limits its preparation and its run, each. The
// Outcome has a Status, or else a Refusal.
func (e *Executor) Try(ctx context.Context, job trial.Job, timeout time.Duration) (*trial.Outcome, error) {
	return e.Queue(job, timeout).Wait(ctx)
}

// Queue is the first half of Try. The worker gets the trial while the caller waits for an earlier one.
func (e *Executor) Queue(job trial.Job, timeout time.Duration) *Queued {
	job.Timing.Limit, job.Timing.Companions = timeout, e.Companions
	q := &Queued{executor: e, job: job}
	e.queue = append(e.queue, q)
	return q
}

// Wait is the second half of Try.
func (q *Queued) Wait(ctx context.Context) (*trial.Outcome, error) {
	defer q.leave()
	outcome, err := q.wait(ctx)
	if worker.DiedIdle(err) {
		return q.wait(ctx)
	}
	return outcome, err
}

// Cancel ends the worker if that has the trial already.
func (q *Queued) Cancel() {
	if q.sent {
		q.executor.Close()
	}
	q.leave()
}

func (q *Queued) leave() {
	q.sent = false
	q.executor.queue = slices.DeleteFunc(q.executor.queue, func(other *Queued) bool { return other == q })
}

func (q *Queued) wait(ctx context.Context) (*trial.Outcome, error) {
	e, timeout := q.executor, q.job.Timing.Limit
	if err := e.Ready(ctx); err != nil {
		return nil, err
	}
	outcome, err := e.await(ctx, timeout, preparing, e.unsent()...)
	if outcome != nil {
		outcome.Unprepared = true
	} else if err == nil {
		outcome, err = e.await(ctx, timeout, running)
	}
	if !e.Options.InProcess && slices.ContainsFunc(q.job.Images, func(image trial.Image) bool { return image.Heap }) {
		e.Close()
	}
	return outcome, err
}

// unsent returns the requests of the trials that the worker lacks. Both steps of each go at once, which spares it a wait.
func (e *Executor) unsent() (requests []any) {
	for _, q := range e.queue {
		if q.sent {
			continue
		}
		job, held := q.job, e.holds
		q.sent, job.Images, e.holds = true, slices.Clone(job.Images), nil
		for i, image := range job.Images {
			e.holds = append(e.holds, image.Hash)
			if slices.Contains(held, image.Hash) {
				job.Images[i].Bytes = nil
			}
		}
		e.holdsLent = slices.ContainsFunc(job.Buffers, func(b trial.Buffer) bool { return (b.File.Lent || b.ExpectFile.Lent) && b.Bytes() > largeBytes })
		requests = append(requests, &request{Step: prepare, Job: &job}, &request{Step: run})
	}
	return requests
}

func (e *Executor) await(ctx context.Context, timeout time.Duration, what string, send ...any) (*trial.Outcome, error) {
	var answer reply
	err := e.process.Exchange(ctx, timeout, &answer, send...)
	if err == nil && what == preparing && (answer.Outcome != nil || answer.Err != nil) {
		err = e.process.Exchange(ctx, timeout, &reply{}) // the run that was sent ahead does nothing
	}
	if err != nil || answer.Err != nil || answer.Outcome != nil && answer.Outcome.NeedsNewProcess() {
		e.Close()
	}
	crash, crashed := errors.AsType[*worker.Crash](err)
	switch {
	case errors.Is(err, worker.ErrTimeout):
		return &trial.Outcome{Status: result.Timeout, Message: fmt.Sprintf("%s was still running after %v (--timeout allows more)", what, timeout)}, nil
	case worker.DiedIdle(err):
		return nil, err
	case crashed && e.Info.Emulated():
		return nil, blame.Environment.Errorf("the emulator failed: %v", crash)
	case crashed:
		return &trial.Outcome{Status: result.Fault, Message: crash.Error()}, nil
	case answer.Err != nil:
		return nil, answer.Err
	}
	return answer.Outcome, err
}
