// Package executor runs trials on a device in a worker process, and replaces that
// process when a kernel faults or hangs.
package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kerf/internal/base/worker"
	"kerf/internal/device"
)

// startLimit allows for a driver that must first wake several cards.
const startLimit = 2 * time.Minute

// Options says how an Executor reaches its device.
type Options struct {
	// InProcess runs kernels in this process, where a profiler sees them. Nothing can then follow a fault or a timeout.
	InProcess bool
	// UsualQueues leaves the number of hardware queues to the driver, for timing calls as a user's own program makes them.
	// kerf needs one. The usual eight take over 100 ms more to make and to end.
	UsualQueues bool
}

func (o Options) startWorker() (*worker.Process, error) {
	if o.UsualQueues {
		return worker.Start(workerRole, nil)
	}
	return worker.Start(workerRole, []string{"CUDA_DEVICE_MAX_CONNECTIONS=1"})
}

// Executor runs trials on one device. One goroutine may use it at a time.
type Executor struct {
	Info    device.Info
	Choice  Choice // with its Kind settled
	Options Options
	// Note says why the device is not the one to expect, if so.
	Note string
	// Companions counts the processes that have a context on the card and only wait, as a caller's does.
	Companions int

	process connection   // nil until a trial needs another
	opened  func() error // waits for the process to have its device
	holds   []string     // the images of its latest job
	queue   []*Queued    // oldest first
	// holdsLent is set if that job had large arrays of the caller's, whose copies no later command can use.
	holdsLent bool
}

// Start returns as soon as it knows what the device is, while that is still starting.
func Start(ctx context.Context, choice Choice, options Options) (_ *Executor, err error) {
	var process connection
	if options.InProcess {
		process = startLocal()
	} else if process, err = options.startWorker(); err != nil {
		return nil, err
	}
	answer, err := ask(ctx, process, request{Step: describe, Choice: choice})
	if err != nil {
		process.Kill()
		return nil, err
	}
	choice.Kind = answer.Info.Kind
	e := &Executor{Info: answer.Info, Note: answer.Note, Choice: choice, Options: options}
	e.adopt(process)
	return e, nil
}

func ask(ctx context.Context, process connection, r request) (*reply, error) {
	var answer reply
	if err := process.Exchange(ctx, startLimit, &answer, &r); err != nil {
		return nil, fmt.Errorf("starting the device: %w", err)
	}
	if answer.Err != nil {
		return nil, answer.Err
	}
	return &answer, nil
}

func (e *Executor) adopt(process connection) {
	done := make(chan struct{})
	var err error
	go func() {
		defer close(done)
		_, err = ask(context.Background(), process, request{Step: open, Choice: e.Choice})
	}()
	e.process, e.holds = process, nil
	e.opened = func() error {
		<-done
		return err
	}
}

// Close ends the worker, and any kernel with it.
func (e *Executor) Close() {
	if e.process != nil {
		e.process.Kill()
		e.process = nil
	}
	for _, q := range e.queue {
		q.sent = false
	}
}

// ReleaseLent gives the caller back the memory that copies of its arrays take.
func (e *Executor) ReleaseLent() {
	if e.process != nil && e.holdsLent {
		if _, err := ask(context.Background(), e.process, request{Step: release}); err != nil {
			e.Close()
		}
	}
	e.holdsLent = false
}

// Running reports whether there is a worker.
func (e *Executor) Running() bool { return e.process != nil }

// Revive starts the next worker now, if the last one had to go.
func (e *Executor) Revive() error {
	if e.process != nil {
		return nil
	} else if e.Options.InProcess {
		return errors.New("under a profiler kernels run in kerf's own process, where none can follow a fault or a timeout")
	}
	process, err := e.Options.startWorker()
	if err == nil {
		e.adopt(process)
	}
	return err
}

// Ready waits until a trial could start at once.
func (e *Executor) Ready(ctx context.Context) error {
	if err := e.Revive(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, e.process.Kill)()
	err := e.opened()
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		e.Close()
	}
	return err
}
