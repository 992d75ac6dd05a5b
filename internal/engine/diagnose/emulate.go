package diagnose

import (
	"context"
	"slices"

	"kerf/internal/spec"
	"kerf/internal/trial"
)

const (
	// The emulator counts up to mostSample blocks, and fewer if they make over countedRequests, which its probes take a second for.
	pilotSample     = 2
	mostSample      = 64
	countedRequests = 100e3
	// checkedSlots is the most work that it also runs whole, to check it. That takes it a few seconds.
	checkedSlots = 40e6
)

// emulate first counts a few blocks, which tells how many more are affordable.
func (s *diagnosis) emulate(ctx context.Context) error {
	for _, l := range s.launches {
		l.readFromCompiler()
		l.sampleOf(mostSample)
	}
	s.insertProbes()
	if slices.ContainsFunc(s.launches, s.maySkip) {
		if done, err := s.countFirstBlocks(ctx); done || err != nil {
			return err
		}
	}
	if _, err := s.check(ctx); err != nil || !s.result.Status.Passed() {
		return err
	}
	return s.countWhole(ctx)
}

// countFirstBlocks chooses each launch's sample. It reports done if the samples are all that can be run. If it fails, the ordinary trial says why.
func (s *diagnosis) countFirstBlocks(ctx context.Context) (done bool, err error) {
	for _, l := range s.launches {
		l.sampleOf(pilotSample)
	}
	if s.result, err = s.count(ctx, s.maySkip); err != nil || !s.result.Status.Passed() {
		return false, err
	}
	slots, grown := 0.0, false
	for _, l := range s.launches {
		if l.Profile == nil {
			continue
		}
		const slotsPerRequest = 100 // that take as long
		own, stride := l.Profile.Work().Slots, l.stride
		cost := own / slotsPerRequest
		for _, a := range l.Profile.Accesses {
			cost += a.Requests
		}
		l.sampleOf(min(max(countedRequests/cost*float64(l.Blocks()), pilotSample), mostSample))
		slots, grown = slots+own, grown || l.stride < stride
	}
	if slots <= checkedSlots {
		return false, nil
	}
	if grown {
		s.result, err = s.count(ctx, s.maySkip)
	}
	if err == nil && s.result.Status.Passed() {
		s.note("this is too much work for the emulator to check in seconds, so only the sampled blocks ran: `kerf run` checks it")
		s.noteGaps()
	}
	return true, err
}

// maySkip reports whether a launch has blocks outside its sample, and nothing needs their results.
func (s *diagnosis) maySkip(l *launch) bool {
	feedsLater := slices.ContainsFunc(s.job.Buffers, func(b trial.Buffer) bool {
		takes := func(call trial.Call) bool { return slices.Contains(call.Buffers(), b.Name) }
		return mayBeWritten(b) && takes(l.call) && slices.ContainsFunc(s.job.Launches[l.index+1:], takes)
	})
	return l.Blocks() > pilotSample && !l.needsAllBlocks() && !feedsLater
}

func mayBeWritten(b trial.Buffer) bool {
	if b.Role != "" {
		return b.Role != spec.In
	}
	blank := b.Fill.Distribution == spec.NoFill && b.Each == nil && b.File.Path == ""
	return blank || b.Expect != nil || b.ExpectFile.Path != ""
}
