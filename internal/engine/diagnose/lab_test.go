package diagnose

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/finding"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

// countingLab runs each changed kernel on the emulator, which checks its accesses, with probes in it.
// In the place of a time it gives the kernel's number among those that it has counted, scaled out of any ceiling's reach.
type countingLab struct {
	lab
	counted *[]*probe.Profile
}

type countedProgram struct {
	finding.Program
	countingLab
	text string
}

const numberScale = 1e9

func (l countingLab) Original() finding.Program { return countedProgram{l.lab.Original(), l, ""} }

func (l countingLab) Assemble(text string) finding.Program {
	return countedProgram{l.lab.Assemble(text), l, text}
}

func (p countedProgram) Time(ctx context.Context, setting finding.Setting) (finding.Timing, error) {
	if p.text == "" {
		return finding.Timing{Microseconds: 1000 * numberScale}, nil
	}
	profile, err := p.Probe(p.text)(ctx, setting)
	*p.counted = append(*p.counted, profile)
	return finding.Timing{Microseconds: numberScale * float64(len(*p.counted))}, err
}

func ofAccesses(space probe.Space, of func(probe.Access) float64) func(*probe.Profile) float64 {
	return func(p *probe.Profile) (total float64) {
		for _, a := range p.Accesses {
			if a.Space == space {
				total += of(a)
			}
		}
		return total
	}
}

func TestAnExperimentRemovesItsSuspectAndNoOtherWork(t *testing.T) {
	requests := func(a probe.Access) float64 { return a.Requests }
	units := func(a probe.Access) float64 { return a.Units }
	flops := func(p *probe.Profile) float64 { return p.Work().AllFlops() }
	sectors := ofAccesses(probe.Global, units)
	loadSectors := func(p *probe.Profile) float64 { return float64(model.Counts(p).GlobalLoadSectors) }
	mostRequests := func(p *probe.Profile) float64 {
		return slices.MaxFunc(p.Accesses, func(a, b probe.Access) int { return int(a.Requests - b.Requests) }).Requests
	}
	diagnose := start(t, device.KindCPU)
	for _, c := range []struct {
		kind          result.Kind
		suspect, kept func(*probe.Profile) float64
		left          float64 // the most of the suspect, as a share
	}{
		{result.Uncoalesced, sectors, ofAccesses(probe.Global, requests), 1. / 8},
		{result.BankConflict, ofAccesses(probe.Shared, units), ofAccesses(probe.Shared, requests), 2. / 33},
		{result.Divergence, func(p *probe.Profile) float64 { return p.Work().Pipe[probe.F32] }, flops, 0.55},
		{result.LocalMemory, ofAccesses(probe.Local, requests), sectors, 0},
		{result.AtomicContention, ofAccesses(probe.Global, func(a probe.Access) float64 { return a.Turns }), loadSectors, 1. / 2000},
		{result.LowReuse, func(p *probe.Profile) float64 { return float64(model.Counts(p).GlobalLoadRequests) }, flops, 1. / 4},
		{result.NarrowAccess, ofAccesses(probe.Global, requests), sectors, 1. / 16},
		{result.FewLoadsInFlight, mostRequests, sectors, 1. / 4},
		{result.DoublePrecision, func(p *probe.Profile) float64 { return p.Work().Pipe[probe.F64] }, flops, 0},
		{result.SlowArithmetic, func(p *probe.Profile) float64 { return p.Work().Slots }, flops, 0.5},
		{result.ConstantDivergence, ofAccesses(probe.Constant, func(a probe.Access) float64 { return a.Excess }), flops, 0},
		{result.NoOverlap, nil, sectors, 0}, // only a time shows it
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			diagnose(t, filepath.Join(root, "examples/diagnose", string(c.kind)+".toml"), func(s *diagnosis) bool {
				var counted []*probe.Profile
				subject := s.launches[0].subject()
				subject.Lab = countingLab{lab{s, s.launches[0]}, &counted}
				findings, _, _ := finding.Assess(t.Context(), []*finding.Subject{subject})
				at := slices.IndexFunc(findings, func(f result.Finding) bool { return f.Kind == c.kind && f.Experiment != nil })
				if at < 0 {
					t.Fatalf("no experiment ran: %+v", findings)
				}
				before, after := subject.Profile, counted[int(findings[at].Experiment.After/numberScale)-1]
				if c.suspect != nil && c.suspect(after) > 1.001*c.left*c.suspect(before) {
					t.Errorf("%g is left of the suspect's %g", c.suspect(after), c.suspect(before))
				}
				if kept := c.kept(after) / c.kept(before); math.Abs(kept-1) > 0.05 {
					t.Errorf("the other work is %.3f times what it was", kept)
				}
				return false
			})
		})
	}
}
