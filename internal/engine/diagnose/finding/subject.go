// Package finding finds what slows a launch down, and what removing it is worth.
// Each kind has a file of its name, with its evidence, its experiment and its words.
package finding

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
	"kerf/internal/spec"
)

// Subject is a launch under examination.
type Subject struct {
	*model.Launch
	Code *alter.Launch
	// Head is the line that declares its kernel, and Text gives the text of a line.
	Head result.Place
	Text func(result.Place) string
	// Shape is the launch's, as the spec has it.
	Shape spec.Shape
	// NeedsAllBlocks is set if the blocks may wait for one another.
	NeedsAllBlocks bool
	// Lab is nil on the emulator.
	Lab Lab
}

// accesses lists those of which such holds.
func (s *Subject) accesses(such func(probe.Access) bool) []probe.Access {
	return filter(s.Profile.Accesses, such)
}

// steps lists those of which such holds.
func (s *Subject) steps(such func(probe.Step) bool) []probe.Step {
	return filter(s.Profile.Steps, such)
}

func filter[T any](list []T, such func(T) bool) (kept []T) {
	for _, item := range list {
		if such(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func sum[T any](list []T, of func(T) float64) (total float64) {
	for _, item := range list {
		total += of(item)
	}
	return total
}

func requests(a probe.Access) float64 { return a.Requests }
func units(a probe.Access) float64    { return a.Units }
func excess(a probe.Access) float64   { return a.Excess }
func slots(step probe.Step) float64   { return step.Slots }

// linesOf lists the lines of some accesses, the heaviest first.
func (s *Subject) linesOf(accesses []probe.Access, weight func(probe.Access) float64) []result.Place {
	weights := map[result.Place]float64{}
	for _, a := range accesses {
		weights[s.Places[a.In]] += weight(a)
	}
	return model.Heaviest(weights)
}

// linesOfSteps lists the lines of some steps, the heaviest first.
func (s *Subject) linesOfSteps(steps []probe.Step) []result.Place {
	weights := map[result.Place]float64{}
	for _, step := range steps {
		weights[s.Places[step.In]] += step.Slots
	}
	return model.Heaviest(weights)
}

// change returns a copy of the Profile in which some accesses have changed. An instruction's slots follow its requests.
func (s *Subject) change(accesses []probe.Access, how func(*probe.Access)) *probe.Profile {
	type site struct {
		in    *ptx.Instruction
		space probe.Space
		spill bool
	}
	chosen, spared := map[site]bool{}, map[*ptx.Instruction]float64{}
	for _, a := range accesses {
		chosen[site{a.In, a.Space, a.Spill}] = true
	}
	p := s.Profile.Clone()
	for i, a := range p.Accesses {
		if chosen[site{a.In, a.Space, a.Spill}] {
			how(&p.Accesses[i])
			spared[a.In] += a.Requests - p.Accesses[i].Requests
		}
	}
	for i, step := range p.Steps {
		p.Steps[i].Slots = max(step.Slots-spared[step.In], 0)
	}
	return p
}

// changeSteps returns a copy of the Profile in which the Work of some steps has changed.
func (s *Subject) changeSteps(steps []probe.Step, how func(probe.Step) probe.Work) *probe.Profile {
	works := map[*ptx.Instruction]probe.Work{}
	for _, step := range steps {
		works[step.In] = how(step)
	}
	p := s.Profile.Clone()
	for i, step := range p.Steps {
		if work, changed := works[step.In]; changed {
			p.Steps[i].Work = work
		}
	}
	return p
}

func scaled(w probe.Work, times float64) (product probe.Work) {
	product.Add(w, times)
	return product
}

// loaded is the registers that depend on the content of global or shared memory.
func (s *Subject) loaded() *alter.Flow {
	return s.Code.FlowFrom(func(in *ptx.Instruction) bool {
		return slices.ContainsFunc(s.Code.At(in).Accesses, func(a probe.Access) bool {
			// What the whole warp loads at once is a block's or a row's start, and says nothing of where each lane goes.
			return a.Verb != probe.Store && (a.Space == probe.Shared || a.Space == probe.Global && a.Units > a.Requests)
		})
	})
}

// brief has a decimal only where that matters.
func brief(x float64) string {
	if x >= 100 {
		return human.Count(int64(x + 0.5))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0")
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// verbsOf is "loads", "stores" or "loads and stores".
func verbsOf(accesses []probe.Access) string {
	var verbs []string
	for _, a := range accesses {
		verbs = append(verbs, string(a.Verb)+"s")
	}
	slices.Sort(verbs)
	return strings.Join(slices.Compact(verbs), " and ")
}
