// Package process runs a whole program, and captures its launches. The runtime that answers the program is in a worker process,
// since nothing but that process's end stops a kernel on the emulator.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/base/workspace"
	"kerf/internal/record/capture"
	"kerf/internal/result"
)

// Streams is a program's standard ones. In may be nil.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Program is a command, with how to watch it.
type Program struct {
	Command []string
	// Variables are added to the Workspace's environment.
	Variables []string
	Streams   Streams
	Runtime   Runtime
	Capture   capture.Options
}

// Outcome is how a program ended, and what it launched.
type Outcome struct {
	*capture.Summary
	State *os.ProcessState
	// Status is set if kerf ended the program, and Message then says why.
	Status  result.Status
	Message string
}

// workerLimit is for the worker's own work. It may have to wait for a launch, which has the Runtime's limit.
const workerLimit = 24 * time.Hour

// Run returns when the program has ended.
func Run(ctx context.Context, w workspace.Workspace, p Program) (*Outcome, error) {
	scratch, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	recorder, err := worker.Start(workerRole, nil, scratch.Path())
	if err != nil {
		return nil, err
	}
	defer recorder.Kill()
	started, err := ask(ctx, recorder, &request{p.Runtime, p.Capture})
	if err != nil {
		return nil, err
	}
	command := w.Command(ctx, p.Command[0], p.Command[1:]...)
	command.Env = append(append(command.Env, p.Variables...), started.Variable)
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = p.Streams.In, p.Streams.Out, p.Streams.Err, time.Second
	err = command.Run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if command.ProcessState == nil {
		return nil, blame.Input.Errorf("starting %s: %v", p.Command[0], err)
	}
	ended, err := ask(ctx, recorder, &request{})
	if err != nil {
		return nil, err
	}
	return &Outcome{ended.Summary, command.ProcessState, ended.Status, ended.Message}, nil
}

func ask(ctx context.Context, recorder *worker.Process, r *request) (*reply, error) {
	var answer reply
	err := recorder.Exchange(ctx, workerLimit, &answer, r)
	if crash, crashed := errors.AsType[*worker.Crash](err); crashed {
		return nil, blame.Environment.Errorf("recording the program failed: %v", crash)
	} else if err == nil && answer.Err != nil {
		return nil, answer.Err
	}
	return &answer, err
}
