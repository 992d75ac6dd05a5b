// Package starter writes a first spec for a kernel. It takes the launch from the file's own host code where
// there is any, and the buffers' sizes and roles from what the kernel does on the emulator.
package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/source/outline"
	"kerf/internal/device"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial/job"
)

// Request names a kernel, and where its spec is to be written.
type Request struct {
	Workspace    workspace.Workspace
	Source, Spec string
	Kernel       string   // "" for the first
	Options      []string // -I and -D, as the spec is to have them
}

// Spec is a spec's text, with the result of running it on the emulator.
type Spec struct {
	Text   string
	Result *result.Result
	Kernel string
	Others []string // the source's other kernels
	// Idle is set if the kernel has buffers, and wrote to none.
	Idle bool
	// TensorMaps names the parameters that take one. Nothing is guessed of those.
	TensorMaps []string
	// Race describes one on global memory that the spec allows, or is "".
	Race string
}

const (
	// searchLimit bounds the time for trying further guesses.
	searchLimit = 20 * time.Second
	// mostLaunches bounds how many of the file's launches are tried, since each may need a compile.
	mostLaunches = 3
)

// Write tries the file's launches on the emulator, and then guesses, until the kernel runs and writes its outputs.
// Failing that, it gives the best of them. code is the backend's.
func Write(ctx context.Context, backend experiment.Backend, code *job.Sources, r Request) (*Spec, error) {
	k, err := readKernel(r, code.Compiler)
	if err != nil {
		return nil, err
	}
	e := &emulator{ctx: ctx, backend: backend, request: r, deadline: time.Now().Add(searchLimit)}
	var best *Spec
	var compileError error
	for _, use := range k.launchesToTry() {
		d, err := k.newDraft(ctx, use, backend.Device)
		if err != nil && blame.Of(err) == blame.Kernel {
			compileError = cmp.Or(compileError, err) // the file's own launch says more than a guess
			continue
		} else if err != nil {
			return nil, err
		}
		if use != nil && d.buffers == nil && slices.ContainsFunc(d.args, func(a *argument) bool { return a.isNull }) {
			continue // a launch with no data shows nothing
		}
		next := d.complete(e)
		if e.err != nil {
			return nil, e.err
		}
		if best == nil || next.merit() > best.merit() {
			best = next
		}
		if best.merit() == writesOutputs || best.Result.Status == result.Unsupported || e.late() {
			break
		}
	}
	if best == nil {
		return nil, cmp.Or(ctx.Err(), compileError)
	}
	return best, nil
}

// launchesToTry ends with nil, which stands for guessing.
func (k *kernel) launchesToTry() (uses []*outline.Use) {
	launches := k.program.Launches(k.Function)
	for i := range min(len(launches), mostLaunches) {
		uses = append(uses, &launches[i])
	}
	return append(uses, nil)
}

// complete finds values with which the kernel runs, measures its buffers, and checks the spec that results.
func (d *draft) complete(e *emulator) *Spec {
	s := &Spec{Kernel: d.FullName(), Others: d.others}
	for i, t := range d.types {
		if strings.Contains(t.Type, "CUtensorMap") {
			s.TensorMaps = append(s.TensorMaps, d.args[i].name)
		}
	}
	timeout := observeTimeout // a kernel that has never ended gets no longer
	if first := d.search(e); first != nil {
		d.measure(e, first)
		timeout = runTimeout
		s.Idle = len(d.buffers) > 0 && d.grade(first) == writesNothing
	}
	s.Text = d.text(final)
	s.Result = e.run(s.Text, timeout)
	// Guessed indices and sizes make threads meet that real ones keep apart.
	if race := s.Result.Message; strings.HasSuffix(race, device.GlobalRaces.HowToAllow()) {
		s.Race, _, _ = strings.Cut(race, ", with ")
		s.Text = strings.Replace(s.Text, "\nsource = ", fmt.Sprintf("\nallow = [%q] # threads race with these guesses; remove this once they are right\nsource = ", device.GlobalRaces), 1)
		s.Result = e.run(s.Text, timeout)
	}
	return s
}

func (s *Spec) merit() grade {
	switch {
	case !s.Result.Status.Passed():
		return fails
	case s.Idle:
		return writesNothing
	}
	return writesOutputs
}
