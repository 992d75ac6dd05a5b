package program

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/record"
	"kerf/internal/record/capture"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// replay is a captured launch on its way to being a spec.
type replay struct {
	*capture.Launch
	allow   []device.Hazard
	params  []param
	buffers []*buffer
	places  record.Allocations
	outcome result.Replay
}

// param is what is known of one of the kernel's parameters. Any of it may be missing.
type param struct {
	compile.Param
	name string
}

// buffer is a captured one, as its spec has it.
type buffer struct {
	capture.Buffer
	name    string
	element dtype.Type
	// starts holds each offset that an argument points to, with whether the kernel may write from there.
	starts map[int64]bool
	// unread is set if the launch writes all of it without reading any.
	unread bool
}

func newReplay(l *capture.Launch, allow []device.Hazard) *replay {
	r := &replay{Launch: l, allow: allow, params: make([]param, len(l.Args))}
	if known := compile.ParamsOf(l.Symbol); len(known) == len(l.Args) {
		for i, p := range known {
			r.params[i].Param = p
		}
	}
	for _, b := range l.Buffers {
		r.buffers = append(r.buffers, &buffer{Buffer: b})
		r.places.Add(b.Allocation)
	}
	r.describeBuffers()
	return r
}

// bufferAt returns the one that an address points into, or nil.
func (r *replay) bufferAt(address uint64) (b *buffer, offset int64) {
	a, found := r.places.Find(address)
	if !found {
		return nil, 0
	}
	return r.buffers[slices.IndexFunc(r.buffers, func(b *buffer) bool { return b.Start == a.Start })], int64(address - a.Start)
}

func (b *buffer) changes() bool { return b.Before != b.After }

// answers says which buffers of a spec get the recorded content as their right answer.
type answers int

const (
	ofChanged answers = iota
	ofNone
	ofAll
)

// pending starts a job of the launch as it is now.
func (r *run) pending(l *replay, text string) (*experiment.Experiment, *job.Pending, error) {
	s, err := tomlspec.Parse(r.workspace, filepath.Join(r.dir, fmt.Sprintf("launch%d.toml", l.Number)), text)
	if err != nil {
		return nil, nil, err
	}
	x := experiment.New(r.backend, experiment.Request{Spec: s, Timeout: r.timeout}, event.Ignore)
	pending, err := x.NewJob(nil, nil)
	if err == nil {
		x.Submit(pending)
	}
	return x, pending, err
}

// try runs one trial of a spec.
func (r *run) try(ctx context.Context, l *replay, text string, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	x, pending, err := r.pending(l, text)
	if err != nil {
		return nil, nil, err
	}
	return x.Try(ctx, pending, adjust)
}

// mostPoisonings bounds the trials that one launch's outputs are looked for with.
const mostPoisonings = 32

// poisonOutputs finds the memory that the launch writes without reading, and puts poison there in its earlier content.
// A program launches again and again into the same buffers, so that memory often held the answer already.
func (r *run) poisonOutputs(ctx context.Context, l *replay) error {
	tried := 0
	for i, b := range l.buffers {
		var written int64
		for _, part := range b.writableParts() {
			tried++
			if tried > mostPoisonings {
				return nil
			}
			to := filepath.Join(filepath.Dir(b.After), fmt.Sprintf("poisoned%d-%d-%d.bin", l.Number, i+1, tried))
			found, o, err := r.try(ctx, l, l.text(l.ownCode(), ofAll, absolute), func(j *trial.Job) {
				j.Exercise = trial.Overwritten{Buffer: b.name, Start: part[0], End: part[1], To: to}
			})
			if err != nil {
				return err
			} else if !found.Status.Passed() || o.Overwritten == 0 {
				os.Remove(to)
				continue
			}
			if written > 0 {
				os.Remove(b.Before)
			}
			b.Before, written = to, written+o.Overwritten
		}
		b.unread = written*int64(b.element.Size) == b.Bytes
	}
	return nil
}

// writableParts cuts a buffer at each address that the kernel is given, since one allocation may hold many arrays.
func (b *buffer) writableParts() (parts [][2]int64) {
	if b.HoldsPointers || b.Symbol != "" {
		return nil
	} else if len(b.starts) == 0 {
		return [][2]int64{{0, b.Bytes}}
	}
	cuts := append(slices.Sorted(maps.Keys(b.starts)), b.Bytes)
	for i, start := range cuts[:len(cuts)-1] {
		if b.starts[start] && start < cuts[i+1] {
			parts = append(parts, [2]int64{start, cuts[i+1]})
		}
	}
	return parts
}

// trialOf runs a spec as a command would: to time it, or to diagnose it.
type trialOf func(x *experiment.Experiment, pending *job.Pending) (*result.Result, error)

// reproduce runs the launch from the program's own machine code, and holds it to what the program's own launch left.
func (r *run) reproduce(ctx context.Context, l *replay, run trialOf) (*result.Result, error) {
	if !slices.ContainsFunc(l.buffers, (*buffer).changes) {
		if err := r.poisonOutputs(ctx, l); err != nil {
			return nil, err
		}
	}
	try := func(with answers) (*result.Result, error) {
		x, pending, err := r.pending(l, l.text(l.ownCode(), with, absolute))
		if err != nil {
			return nil, err
		}
		return run(x, pending)
	}
	found, err := try(ofChanged)
	switch {
	case err != nil:
	case found.Status == result.OK:
		l.outcome, found.Message = result.Reproduced, "it reproduces the program's own launch, which nothing has shown to be right"
	case found.Status.Passed():
		l.outcome, found.Message = result.Unverified, "the replay ran, but could not be held to the program's own launch: "+cmp.Or(found.Message, "that changed no memory")
	case found.Status == result.Wrong:
		difference := found.Message
		if found, err = try(ofNone); err == nil && found.Status.Passed() {
			l.outcome, found.Message = result.Differs, "the replay could not reproduce the program's own launch, as when the order of atomic operations decides the result: "+difference
		}
	}
	return r.settle(ctx, l, found, err)
}

// settle gives a replay its status. Only a write outside a buffer is surely the kernel's own fault.
func (r *run) settle(ctx context.Context, l *replay, found *result.Result, err error) (*result.Result, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		found = &result.Result{Status: result.LaunchError, Message: err.Error()}
	}
	if l.outcome == "" {
		l.outcome = result.NotReplayed
	}
	if found.Status != result.Wrong {
		if !found.Status.Passed() {
			found.Message = "it could not be replayed: " + found.Message
		}
		found.Status = result.Unchecked
	}
	if slices.ContainsFunc(l.buffers, func(b *buffer) bool { return b.Residence != record.OnDevice }) && found.Time != nil {
		found.Notes = append(found.Notes, l.Symbol+" is given pinned or managed memory in the program, and the device's own in the replay, which may be much faster")
	}
	name := report.ShortName(nameOf(l.Launch))
	found.Message, found.Output, found.MaxError, found.Difference = strings.ReplaceAll(found.Message, l.Symbol, name), "", nil, nil
	for i, note := range found.Notes {
		found.Notes[i] = strings.ReplaceAll(note, l.Symbol, name)
	}
	return found, nil
}
