package engine

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/program"
	"kerf/internal/record/process"
	"kerf/internal/result"
	"kerf/internal/trial/executor"
)

// Program is a whole program, in a request.
type Program = program.Program

// DefaultDiskMB bounds the data of a Program that sets no bound.
const DefaultDiskMB = program.DefaultDiskMB

// IsSource reports whether a Program's file of this name is compiled, and not only linked.
func IsSource(path string) bool { return program.IsSource(path) }

// SourceHas tells a front end whether a source is a Program or a bare kernel.
func SourceHas(w workspace.Workspace, path string) (main, bareKernel bool) {
	return program.Has(w, path)
}

// ConnectPrograms gives whole programs these standard streams. Otherwise they read nothing, and what they write comes as Output events.
func (e *Engine) ConnectPrograms(stdin io.Reader, stdout, stderr io.Writer) {
	e.programStreams = &process.Streams{In: stdin, Out: stdout, Err: stderr}
}

// outputEvents is one of a program's streams.
type outputEvents struct {
	listen event.Listener
	stream string
}

func (o outputEvents) Write(data []byte) (int, error) {
	o.listen(event.Output{Stream: o.stream, Text: string(data)})
	return len(data), nil
}

// startProgram opens the device for a whole program, and announces it.
func (c *command) startProgram(t Target, o TrialOptions, reads func(...string)) (s program.Setting, err error) {
	p := t.Program
	switch {
	case t.Spec != "" || t.Kernel != nil:
		return s, blame.Input.Errorf("the request has both a program and a spec or a bare kernel: keep one")
	case o.Set != nil || o.Best != "" || o.Space != "" || o.Out != "" || o.Backend == "nvrtc":
		return s, blame.Input.Errorf("--set, --best, --space, --out and --backend are for a spec, and this is a program: `kerf capture` writes a spec for each of its launches")
	}
	s = program.Setting{Workspace: c.Workspace, Allow: o.Allow, Timeout: time.Duration(cmp.Or(o.Timeout, DefaultTimeout)), Listen: c.listen, Reads: reads}
	if s.Options, err = c.compilerOptions(o.CodeOptions, ""); err != nil {
		return s, err
	}
	if option := "-arch=" + o.Arch; o.Arch != "" && !slices.Contains(p.NVCC, option) { // a watch comes here again
		p.NVCC = append(slices.Clone(p.NVCC), option)
	}
	choice, err := o.programChoice()
	if err := cmp.Or(p.Check(c.Workspace), o.check(), err); err != nil {
		return s, err
	}
	if s.Backend, s.Code, err = c.compilingBackendOn(choice, o, executor.Options{}); err != nil {
		return s, err
	}
	s.Streams = *cmp.Or(c.programStreams, &process.Streams{Out: outputEvents{c.listen, "stdout"}, Err: outputEvents{c.listen, "stderr"}})
	c.listen(event.Started{Title: p.Title() + " on " + s.Backend.Device.Name, Device: &s.Backend.Device})
	return s, nil
}

// CaptureRequest asks for a spec of each distinct launch of a program. Out is the folder for them.
type CaptureRequest struct {
	workspace.Workspace
	TrialOptions
	Program program.Program `json:"program"`
}

// Capture writes specs, with the data that the launches had and left.
func (e *Engine) Capture(ctx context.Context, r CaptureRequest, listen event.Listener) (*Reply, error) {
	return performAndJudge(ctx, e, r.Workspace, listen, everyResult, func(c *command) (*result.Report, error) {
		out := r.Out
		r.Out = ""
		if err := program.CheckFolder(c.Workspace, out); err != nil {
			return nil, err
		}
		s, err := c.startProgram(Target{Program: &r.Program}, r.TrialOptions, nil)
		if err != nil {
			return nil, err
		}
		return program.Capture(c.ctx, &r.Program, s, out)
	})
}
