package job

import (
	"context"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial"
)

// Recorder runs host code, and writes down what it asks of the device.
type Recorder interface {
	// Record returns a *HostFailure if the host code is at fault. The caller does not change the Recording.
	Record(ctx context.Context, l *Launcher) (*Recording, error)
}

// LauncherEntry is the function of a Launcher's Library. It takes an array of the Words and then the Buffers' addresses,
// and a function to call at the end of each step.
const LauncherEntry = "kerf_launcher"

// Launcher is the calls that one configuration makes into one source.
type Launcher struct {
	Library *compile.Binary
	Options []string
	// Link lists NVIDIA's libraries that it may need, such as "cublas".
	Link    []string
	Words   []uint64
	Buffers []LauncherBuffer
	// Steps has the place of prepare, even if there is none, and then of each call. Those from FirstTimed on are timed.
	Steps      []spec.Pos
	FirstTimed int
	// Owner starts the names of its workspaces.
	Owner string
}

// LauncherBuffer is one of the spec's.
type LauncherBuffer struct {
	Name  string
	Bytes int64
}

// Recording is what a Launcher asked of the device.
type Recording struct {
	Binaries []*compile.Binary
	// Workspaces is the memory that it allocated and used.
	Workspaces []spec.BufferPlan
	Steps      [][]trial.Call
	Notes      []string
}

// HostFailure is host code that could not be recorded. It costs only its configuration.
type HostFailure struct {
	Status  result.Status
	Message string
}

func (f *HostFailure) Error() string { return f.Message }

// hostCalls is what a part has in place of kernels, if its launches are calls.
type hostCalls struct {
	// ofReference is set for a [[reference]], which has a process of its own so that it is the same for every configuration.
	ofReference bool
	launches    []*spec.LaunchPlan // in the order they run
	launcher    Launcher
	recording   *Recording
}

// joinCall gives a launch with a call to the part for its source. The setups come to it after the timed launches, and run before them.
func (d *Pending) joinCall(l *spec.LaunchPlan, tree *source.Tree) (p *part, isNew bool) {
	isIn := func(table []spec.LaunchPlan) bool {
		for i := range table {
			if l == &table[i] {
				return true
			}
		}
		return false
	}
	ofReference := isIn(d.Plan.Reference)
	at := slices.IndexFunc(d.parts, func(p *part) bool { return p.compiles(*l) && p.calls != nil && p.calls.ofReference == ofReference })
	isNew = at < 0
	if isNew {
		d.sources = append(d.sources, tree)
		at, d.parts = len(d.parts), append(d.parts, &part{
			path: l.Source, optionTexts: l.OptionTexts, calls: &hostCalls{ofReference: ofReference}, Unit: compile.Unit{Source: tree, Options: l.Options},
		})
	}
	calls := d.parts[at].calls
	if isIn(d.Plan.Launches) {
		calls.launches = append(calls.launches, l)
	} else {
		calls.launches = slices.Insert(calls.launches, calls.launcher.FirstTimed, l)
		calls.launcher.FirstTimed++
	}
	return d.parts[at], isNew
}

// addRecording runs a part's host code, unless it has run, and gives the Job what its steps need.
func (b *binder) addRecording(ctx context.Context, j *trial.Job, p *part) (err error) {
	calls := p.calls
	if calls.recording == nil {
		calls.launcher.Library = p.binary
		if calls.recording, err = b.builder.Code.recorder().Record(ctx, &calls.launcher); err != nil {
			return err
		}
	}
	for _, binary := range calls.recording.Binaries {
		image := trial.Image{Hash: binary.Hash, Bytes: binary.Image, Stateful: binary.Stateful, Heap: binary.Heap, Symbols: map[string]string{}}
		for _, buffer := range b.Plan.Spec.Buffers {
			if words := source.Words(buffer.Symbol); len(words) > 0 && binary.Symbols[words[len(words)-1]] != "" {
				image.Symbols[buffer.Name] = binary.Symbols[words[len(words)-1]]
			}
		}
		if !slices.ContainsFunc(j.Images, func(other trial.Image) bool { return other.Hash == image.Hash }) {
			j.Images = append(j.Images, image)
		}
	}
	for _, workspace := range calls.recording.Workspaces {
		j.Buffers = append(j.Buffers, trial.Buffer{BufferPlan: workspace})
	}
	j.Setup, b.notes = append(j.Setup, calls.recording.Steps[0]...), append(b.notes, calls.recording.Notes...)
	return nil
}

// recorded returns the steps of a launch with a call.
func (b *binder) recorded(l *spec.LaunchPlan) []trial.Call {
	for _, p := range b.parts {
		if p.calls == nil {
			continue
		}
		if at := slices.Index(p.calls.launches, l); at >= 0 {
			steps := slices.Clone(p.calls.recording.Steps[1+at])
			if len(steps) > 0 {
				steps[0].Shape.Zero = l.Shape.Zero
			}
			return steps
		}
	}
	return nil
}
