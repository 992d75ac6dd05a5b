package diagnose

import (
	"fmt"
	"maps"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

const (
	// leastIdle is the share of all instructions that a branch must waste to be suspected.
	leastIdle = 0.15
	// Under shortPath instructions ptxas guards each one rather than branching, and nothing is cheaper.
	shortPath = 8
)

func (m *model) divergence() (inefficiencies []inefficiency) {
	p := m.profile
	byPlace := map[result.Place][]probe.Branch{}
	for _, b := range p.Branches {
		if b.Within.Slots >= shortPath*b.Splits {
			byPlace[m.located[b.In]] = append(byPlace[m.located[b.In]], b)
		}
	}
	for _, place := range slices.SortedFunc(maps.Keys(byPlace), comparePlaces) {
		var within, idle float64
		for _, b := range byPlace[place] {
			within, idle = within+b.Within.Slots, idle+b.Idle.Slots
		}
		if idle < leastIdle*p.Slots {
			continue
		}
		evidence := fmt.Sprintf("the lanes of a warp part ways here: until they join, %s of 32 are active, in %.0f%% of the kernel's instructions",
			brief(m.fullness()*warpSize*(1-idle/within)), 100*within/p.Slots)
		const fix = "give a warp's lanes the same path: branch on the warp's index, sort the work, or select the values and share the code"
		inefficiencies = append(inefficiencies, inefficiency{result.Divergence, place, evidence, fix, func(p *probe.Profile) {
			for _, b := range byPlace[place] {
				spare(p, b.Idle, 1)
			}
		}})
	}
	if empty := 1 - m.fullness(); empty >= leastIdle {
		evidence := fmt.Sprintf("a block of %s leaves %.0f%% of its warps' lanes empty", human.Of(m.threads(), "thread"), 100*empty)
		inefficiencies = append(inefficiencies, inefficiency{result.Divergence, m.declaration, evidence, "make the block a multiple of 32 threads", func(p *probe.Profile) { spare(p, p.Work, empty) }})
	}
	return inefficiencies
}

// fullness is the share of its warps' lanes that a block starts with.
func (l *launch) fullness() float64 { return float64(l.threads()) / float64(l.warps()*warpSize) }

func spare(p *probe.Profile, work probe.Work, share float64) {
	p.Slots -= share * work.Slots
	for math := range probe.Maths {
		p.Pipe[math] -= share * work.Pipe[math]
	}
}
