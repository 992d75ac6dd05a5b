// Package engine is kerf's API: one method for each command. A front end turns its input into a request,
// and the events and the reply into output. Requests, events and replies are plain data with a JSON form.
//
// A method that fails after it has found something returns that reply along with the error.
package engine

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/engine/event"
	"kerf/internal/record/process"
	"kerf/internal/trial/callable"
	"kerf/internal/trial/executor"
)

// Engine owns the devices, the compilers and the cache. Its zero value is ready for use. It runs one command at a time.
type Engine struct {
	mutex          sync.Mutex
	pool           compile.Pool
	devices        []*openDevice
	inProcess      bool             // kernels run in this process, for a profiler to see
	programStreams *process.Streams // nil unless ConnectPrograms was called
	timer          callable.Timer   // of the caller's functions
	needsRest      bool             // a command has run since the last Rest
}

// ServeIfWorker never returns in a process that an Engine started as a worker. A program's main calls it first.
func ServeIfWorker() {
	compile.ServeIfWorker()
	executor.ServeIfWorker()
	process.ServeIfWorker()
}

// AnticipateEdits has each compile start the next one ahead of its source, for a process that sees one edit after another.
func (e *Engine) AnticipateEdits() { e.pool.Anticipate = true }

// KeepKernelsInProcess is for a profiler, which sees only this process. It must come before the first command.
// Descriptors 1 and 2 will collect what kernels print, so it returns others for the caller's own output.
func (e *Engine) KeepKernelsInProcess() (stdout, stderr *os.File) {
	e.inProcess = true
	return executor.OwnOutput()
}

// Rest readies the Engine for another command: it ends what the last one left running, and replaces a worker that had to go.
// The next command does so itself if need be, but then waits for it.
func (e *Engine) Rest(listen event.Listener) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.rest(listen)
}

func (e *Engine) rest(listen event.Listener) {
	if !e.needsRest {
		return
	}
	e.needsRest = false
	for _, d := range e.devices {
		if d.compiler != nil && (!d.compiler.Forget() || d.toolbox.Failed()) {
			d.closeCompiler(listen)
		}
		d.ReleaseLent()
		_ = d.Revive() // the next trial tries again, and reports it
	}
}

// Close ends every worker. A later command starts its own.
func (e *Engine) Close(listen event.Listener) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var closing sync.WaitGroup
	for _, d := range e.devices {
		closing.Go(d.Close)
		d.closeCompiler(listen)
	}
	e.pool.Close()
	closing.Wait()
	e.devices = nil
}

// command is one call of an Engine's method.
type command struct {
	*Engine
	workspace.Workspace
	ctx context.Context
	// abort ends the command with this error.
	abort context.CancelCauseFunc

	listening sync.Mutex
	listener  event.Listener
	noted     map[[sha256.Size]byte]bool
}

// perform runs the body of a method, in its turn.
func perform[R any](ctx context.Context, e *Engine, w workspace.Workspace, listen event.Listener, body func(*command) (*R, error)) (*R, error) {
	if w.Dir != "" && (!filepath.IsAbs(w.Dir) || !w.IsFolder(w.Dir)) {
		return nil, blame.Input.Errorf("dir is %s, which is not the absolute path of a folder", w.Dir)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	c := &command{Engine: e, Workspace: w, listener: listen, noted: map[[sha256.Size]byte]bool{}}
	c.ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	e.rest(c.listen)
	e.needsRest = true
	reply, err := body(c)
	if ctx.Err() == nil && c.ctx.Err() != nil {
		err = context.Cause(c.ctx)
	} else if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return reply, err
}

// listen passes on one event at a time, and each note once.
func (c *command) listen(e event.Event) {
	c.listening.Lock()
	defer c.listening.Unlock()
	if note, is := e.(event.Note); is {
		key := sha256.Sum256([]byte(note.Text))
		if c.noted[key] || note.Text == "" {
			return
		}
		c.noted[key] = true
	}
	c.listener(e)
}

func (c *command) note(texts ...string) {
	for _, text := range texts {
		c.listen(event.Note{Text: text})
	}
}
