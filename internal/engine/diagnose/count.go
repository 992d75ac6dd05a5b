package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/device"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
	"kerf/internal/spec/datafile"
	"kerf/internal/trial"
)

// Probes slow a card down by up to a thousand times, so it counts only this many microseconds' worth of blocks, or leastSample.
const (
	countedMicroseconds = 2000
	leastSample         = 16
)

// insertProbes starts assembling each module with probes in it. The grids must be known.
func (s *diagnosis) insertProbes() {
	for _, m := range s.modules {
		var kernels []probe.Kernel
		for _, l := range s.launches {
			if l.module == m {
				l.kernel.Registers, l.kernel.Blocks, l.kernel.Threads = l.registersToSpare(), l.Blocks(), l.Threads()
				kernels = append(kernels, l.kernel)
			}
		}
		slices.SortStableFunc(kernels, func(a, b probe.Kernel) int { return a.Registers - b.Registers })
		m.probes = probe.Insert(string(m.PTX), m.Module, kernels, s.Device.CC)
		if !s.Device.Emulated() {
			m.probed = s.assemble("/kerf/probed.ptx", m.probes.Text, false)
		}
	}
}

// probedImage is the module's image with probes.
func (m *module) probedImage(ctx context.Context) (trial.Image, error) {
	image := m.image
	image.Hash, image.Bytes, image.Stateful = source.FromPTX(workspace.Workspace{}, "", m.probes.Text).Digest, []byte(m.probes.Text), true
	if m.probed == nil {
		return image, nil
	}
	binary, err := m.probed.Wait(ctx)
	if failure, ok := errors.AsType[*compile.Error](err); ok {
		return image, blame.Environment.Errorf("%s does not assemble with probes in it: %s", m.tree.Path, failure.Message)
	} else if err != nil {
		return image, err
	}
	image.Bytes = binary.Image
	return image, nil
}

// sampleOf has about so many blocks counted.
func (l *launch) sampleOf(blocks float64) { l.stride = int(math.Ceil(float64(l.Blocks()) / blocks)) }

// count runs the probed kernels, and reads their profiles if they pass. A launch for which skips holds runs only its sample.
func (s *diagnosis) count(ctx context.Context, skips func(*launch) bool) (*result.Result, error) {
	images := map[*module]trial.Image{}
	for _, m := range s.modules {
		var err error
		if images[m], err = m.probedImage(ctx); err != nil {
			return nil, err
		}
	}
	r, o, err := s.try(ctx, func(j *trial.Job) {
		probed := trial.Probed{Probes: make([]trial.Probe, len(j.Launches))}
		for _, l := range s.launches {
			j.Launches[l.index].Shape.Grids = []device.Dim3{l.Grid}
			if l.module != nil {
				probed.Probes[l.index] = trial.Probe{Symbol: probe.Symbol, Words: l.module.probes.Words, Control: probe.Control(l.stride, skips(l))}
				probed.Partial = probed.Partial || skips(l)
			}
		}
		for _, m := range s.modules {
			useImage(j, m.image, images[m], j.Launches)
		}
		j.Exercise = probed
		if probed.Partial {
			dropAnswers(j)
		}
	})
	if err != nil || !r.Status.Passed() {
		return r, err
	}
	for _, l := range s.launches {
		if l.module == nil {
			continue
		}
		l.Profile, l.buffers = l.module.probes.Read(l.kernel, o.Probed.Words[l.index], o.Probed.TensorMaps), nil
		for _, b := range s.job.Buffers {
			l.buffers = append(l.buffers, alter.Buffer{Name: b.Name, Start: uint64(o.Probed.Buffers[b.Name]), Bytes: uint64(b.Bytes())})
		}
	}
	return r, nil
}

// dropAnswers saves working out what will not be checked.
func dropAnswers(j *trial.Job) {
	j.Reference = nil
	for i := range j.Buffers {
		b := &j.Buffers[i]
		b.Expect, b.Where, b.ExpectFile = nil, nil, datafile.File{}
	}
}

// countWhole runs every block, so that the probed kernels must pass the check.
func (s *diagnosis) countWhole(ctx context.Context) error {
	r, err := s.count(ctx, func(*launch) bool { return false })
	if err == nil && !r.Status.Passed() {
		err = failedWithProbes(r)
	}
	s.noteGaps()
	return err
}

// ErrProbed is the cause of a diagnosis's error if only its probes keep the kernel from passing.
var ErrProbed = errors.New("the kernel passes, but with probes in it does not, so there are no counts")

// NoPTX ends the note on a kernel that cannot have probes.
const NoPTX = " has no PTX to put probes in, so nothing in it is counted"

func failedWithProbes(r *result.Result) error {
	hint := ""
	if r.Status == result.Wrong {
		hint = "\nProbes change a kernel's timing and its rounding, so a race or a tolerance with no room can do this"
	}
	return blame.Environment.Errorf("%w: %s: %s%s", ErrProbed, r.Status, r.Message, hint)
}

func (s *diagnosis) noteGaps() {
	for _, l := range s.launches {
		if l.module == nil {
			s.note(l.Kernel + NoPTX)
		} else if l.Profile != nil && len(l.Profile.Uncounted) > 0 {
			s.note(fmt.Sprintf("the probes do not see what %s does through %s, so its bytes are the size of its buffers", l.Kernel, human.List(l.Profile.Uncounted)))
		}
	}
}
