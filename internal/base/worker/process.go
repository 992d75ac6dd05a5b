// Package worker runs work that may crash or hang in child processes. A child is
// this same program, and exchanges gob messages with its parent over two pipes
// of their own, since C libraries write to the standard ones.
package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// rolePrefix starts the first argument of a worker.
const rolePrefix = "--worker="

// ErrTimeout means that a worker was killed for taking too long.
var ErrTimeout = errors.New("timed out")

// Crash is the error of a worker that died by itself.
type Crash struct {
	How string
	// Idle is set if the worker was dead before the request was sent, so that the request is not the cause.
	Idle bool
}

func (c *Crash) Error() string { return "the worker process died: " + c.How }

// DiedIdle reports whether err is the Crash of a worker that never got the request.
func DiedIdle(err error) bool {
	crash, crashed := errors.AsType[*Crash](err)
	return crashed && crash.Idle
}

// Process is a running worker. After any error it is dead.
type Process struct {
	command           *exec.Cmd
	requests, replies *os.File
	encoder           *gob.Encoder
	decoder           *gob.Decoder
	stderr            head
	stop              sync.Once
}

// Start starts a worker, whose main must pass role to Role and then call Serve.
// It gets the variables in defaults unless this process has its own values for them.
func Start(role string, defaults []string, args ...string) (*Process, error) {
	childReads, requests, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	defer childReads.Close()
	replies, childWrites, err := os.Pipe()
	if err != nil {
		requests.Close()
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	defer childWrites.Close()
	p := &Process{requests: requests, replies: replies, encoder: gob.NewEncoder(requests), decoder: gob.NewDecoder(replies)}
	p.command = &exec.Cmd{
		// Unlike its path, this is still the running program after a rebuild.
		Path:       "/proc/self/exe",
		Args:       append([]string{"kerf", rolePrefix + role}, args...),
		Env:        slices.Concat(defaults, os.Environ()),
		ExtraFiles: []*os.File{childReads, childWrites},
		Stderr:     &p.stderr,
		// In a process group of its own it does not get Ctrl-C, and its children can be killed with it.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
		WaitDelay:   time.Second,
	}
	if err := p.command.Start(); err != nil {
		requests.Close()
		replies.Close()
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	return p, nil
}

// LowerPriority lets other processes have the cores first.
func (p *Process) LowerPriority() {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, p.command.Process.Pid, 10) // a failure costs only speed
}

// Exchange sends any number of requests, and waits for the oldest outstanding reply.
func (p *Process) Exchange(ctx context.Context, timeout time.Duration, reply any, requests ...any) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, ErrTimeout)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, p.Kill)
	idle := false
	for i := 0; i < len(requests) && err == nil; i++ {
		err = p.encoder.Encode(requests[i])
		idle = i == 0 && errors.Is(err, syscall.EPIPE)
	}
	if err == nil {
		err = p.decoder.Decode(reply)
	}
	if cancelKill() && err == nil {
		return nil
	}
	p.Kill()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	how := p.command.ProcessState.String()
	if firstLine, _, _ := strings.Cut(strings.TrimSpace(p.stderr.String()), "\n"); firstLine != "" {
		how += ": " + firstLine
	}
	return &Crash{how, idle}
}

// Kill ends the worker and its children, and returns when it is gone.
func (p *Process) Kill() {
	p.stop.Do(func() {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // it may be dead already
		_ = p.command.Wait()
		p.requests.Close()
		p.replies.Close()
	})
}

// head keeps the start of what is written to it.
type head struct{ strings.Builder }

func (h *head) Write(data []byte) (int, error) {
	const keep = 4096
	h.Builder.Write(data[:min(len(data), keep-h.Len())])
	return len(data), nil
}
