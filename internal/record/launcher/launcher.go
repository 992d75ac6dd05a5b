// Package launcher runs the calls of a spec once, and turns what they ask of the device into a Job's launches.
//
// Each recording has a new process, so that statics start afresh, and no kernel runs in it. That process uses the
// stand-in runtime, which takes milliseconds and leaves the card alone. Only code that needs more, such as cuBLAS, gets the real one.
package launcher

import (
	"bytes"
	"context"
	"debug/elf"
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/record/cupti"
	"kerf/internal/record/hostcc"
	"kerf/internal/record/standin"
	"kerf/internal/result"
	"kerf/internal/trial/job"
)

//go:embed c/host.c
var hostSource string

// Recorder is a job.Recorder, for one command.
type Recorder struct {
	Workspace workspace.Workspace
	Toolkit   *toolkit.Toolkit
	Device    device.Info
	Timeout   time.Duration

	mutex   sync.Mutex
	standIn *standin.Library
	host    string
	recent  map[string]outcome
}

type outcome struct {
	recording *job.Recording
	err       error
}

// keptRecordings is enough for a reference to outlast the configurations that are compiled ahead.
const keptRecordings = 512

func (r *Recorder) Record(ctx context.Context, l *job.Launcher) (*job.Recording, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	key := fmt.Sprint(l.Library.Hash, l.Words, l.Buffers, l.Owner)
	if known, found := r.recent[key]; found {
		return known.recording, known.err
	}
	recording, err := r.record(ctx, l)
	if len(r.recent) >= keptRecordings || r.recent == nil {
		r.recent = map[string]outcome{}
	}
	if ctx.Err() == nil {
		r.recent[key] = outcome{recording, err}
	}
	return recording, err
}

// readBackFills are what the host gets in place of results: zero, small, huge and negative, as integers and as floats.
var readBackFills = []byte{0x00, 0x01, 0x3F, 0x7F, 0xBF}

func (r *Recorder) record(ctx context.Context, l *job.Launcher) (*job.Recording, error) {
	env, err := r.environmentFor(ctx, l)
	if err != nil {
		return nil, err
	}
	first, err := r.run(ctx, l, env, readBackFills[0])
	if first == nil || first.readBack == "" {
		return first.recordingOr(err)
	}
	// The steps are right only if they are the same whatever the results were.
	for _, fill := range readBackFills[1:] {
		other, otherErr := r.run(ctx, l, env, fill)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if (err == nil) != (otherErr == nil) || err == nil && !reflect.DeepEqual(first.Steps, other.Steps) {
			return nil, &job.HostFailure{Status: result.LaunchError, Message: first.readBack +
				": the host code reads results back from the device, and what it does next depends on them, so its launches cannot be recorded ahead of a trial. " +
				"Call the part that only launches, or give `kerf capture` the whole program"}
		}
	}
	first.note("the host code reads results back from the device; that copy and its wait are not in the time")
	return first.recordingOr(err)
}

// environmentFor picks the runtime, by the functions that the launcher can reach.
func (r *Recorder) environmentFor(ctx context.Context, l *job.Launcher) (env environment, err error) {
	if r.standIn == nil {
		if r.host, err = hostcc.Build(ctx, r.Workspace, hostcc.Product{Name: "launcher", Source: hostSource}); err != nil {
			return nil, err
		}
		if r.standIn, err = standin.Build(ctx, r.Workspace, r.Toolkit); err != nil {
			return nil, err
		}
	}
	file, err := elf.NewFile(bytes.NewReader(l.Library.Image))
	if err != nil {
		return nil, err
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	if r.standIn.SuitsCard(symbols) || r.Device.Emulated() {
		return standInEnvironment{r}, nil
	}
	card := cardEnvironment{libraries: []string{"libcuda.so.1"}}
	if card.setup, err = cupti.Prepare(ctx, r.Workspace, r.Toolkit, r.Device); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat([]string{"cudart"}, l.Link) {
		if name == "cuda" {
			continue
		}
		path := r.Toolkit.SharedLibrary(name)
		if path == "" {
			return nil, blame.Environment.Errorf("the host code needs lib%s.so, which was not found: %s", name, toolkit.AdviceFor(name))
		}
		card.libraries = append(card.libraries, path)
	}
	return card, nil
}
