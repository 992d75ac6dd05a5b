package program

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kerf/internal/engine/diagnose"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial/job"
)

// Diagnose says why each distinct launch is slow.
func Diagnose(ctx context.Context, p *Program, s Setting, disassembler *diagnose.Disassembler) (*result.Report, error) {
	return perform(ctx, p, s, diagnoser{diagnose.New(s.Backend, s.Code, s.Timeout, disassembler)})
}

type diagnoser struct{ *diagnose.Diagnoser }

func (diagnoser) dataDir(r *run) string { return r.dir }

func (d diagnoser) examine(ctx context.Context, r *run, l *replay) (*result.Result, error) {
	found, err := r.reproduce(ctx, l, func(x *experiment.Experiment, pending *job.Pending) (*result.Result, error) {
		return d.diagnose(ctx, r, l, x, pending)
	})
	if err != nil || found.Diagnosis == nil {
		return found, err
	}
	launch := found.Launches[0]
	launch.Kernel = nameOf(l.Launch)
	// The recording's own file is gone by the time anyone looks.
	rename := func(place *result.Place) {
		if place.File == l.Image {
			place.File = launch.Kernel
		}
	}
	for i := range launch.Lines {
		rename(&launch.Lines[i].Place)
	}
	for _, unit := range launch.Units {
		for i := range unit.Lines {
			rename(&unit.Lines[i].Place)
		}
	}
	for _, findings := range [][]result.Finding{found.Findings, found.Cleared} {
		for i := range findings {
			if findings[i].File == l.Image {
				rename(&findings[i].Place)
				r.Note("a kernel that was built without -lineinfo has no lines for its findings")
			}
		}
	}
	// One note serves for all of a framework's kernels.
	for i, note := range found.Notes {
		if strings.HasSuffix(note, diagnose.NoPTX) {
			found.Notes[i] = "a kernel that comes with no PTX for this card, as a library's do, has only a time and an occupancy: build your own with -lineinfo"
		}
	}
	return found, nil
}

// diagnose keeps the time and the comparison of a launch whose probes fail, since one odd kernel must not cost a program its other launches.
func (d diagnoser) diagnose(ctx context.Context, r *run, l *replay, x *experiment.Experiment, pending *job.Pending) (*result.Result, error) {
	found, err := d.Diagnose(ctx, x, pending)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	if errors.Is(err, diagnose.ErrProbed) {
		// Probes change the rounding, and a buffer of unknown type is compared bit for bit.
		if x, pending, err := r.pending(l, l.text(l.ownCode(), ofNone, absolute)); err == nil {
			if unchecked, err := d.Diagnose(ctx, x, pending); err == nil && unchecked.Diagnosis != nil {
				unchecked.Status, unchecked.Message = found.Status, found.Message
				unchecked.Notes = append(unchecked.Notes, fmt.Sprintf("with probes in it, %s leaves other values than in the program, as other rounding can; its counts are of that run", l.Symbol))
				return unchecked, nil
			}
		}
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	if found, err = timeWithCare(ctx)(x, pending); err == nil {
		found.Notes = append(found.Notes, fmt.Sprintf("%s has no diagnosis: %s", l.Symbol, reason))
	}
	return found, err
}
