package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

// selection is some of a launch's instructions, with their accesses.
type selection struct {
	steps    []probe.Step
	accesses []probe.Access
}

func (t selection) counts() *result.Counts {
	var c result.Counts
	sums := map[*int64]float64{}
	var lanes float64
	for _, step := range t.steps {
		sums[&c.Instructions] += step.Slots
		sums[&c.Flops] += step.Flops
		lanes += step.Lanes
	}
	type class struct {
		probe.Space
		probe.Verb
	}
	fields := map[class][3]*int64{
		{probe.Global, probe.Load}:  {&c.GlobalLoadRequests, &c.GlobalLoadSectors, &c.GlobalIdealSectors},
		{probe.Global, probe.Store}: {&c.GlobalStoreRequests, &c.GlobalStoreSectors, &c.GlobalIdealSectors},
		{probe.Shared, probe.Load}:  {&c.SharedLoadRequests, &c.SharedLoadWavefronts, &c.SharedIdealWavefronts},
		{probe.Shared, probe.Store}: {&c.SharedStoreRequests, &c.SharedStoreWavefronts, &c.SharedIdealWavefronts},
		{probe.Local, probe.Load}:   {&c.LocalLoadRequests, &c.LocalSectors},
		{probe.Local, probe.Store}:  {&c.LocalStoreRequests, &c.LocalSectors},
	}
	for _, a := range t.accesses {
		if a.Verb == probe.Atomic {
			sums[&c.AtomicRequests] += a.Requests
			sums[&c.AtomicCollisions] += a.Turns - a.Requests
			continue
		}
		for i, value := range []float64{a.Requests, a.Units, a.Units - a.Excess} {
			sums[fields[class{a.Space, a.Verb}][i]] += value
		}
	}
	for field, sum := range sums {
		if field != nil {
			*field = int64(math.Round(sum))
		}
	}
	if slots := sums[&c.Instructions]; slots > 0 {
		c.ActiveLanes = round(lanes / slots)
	}
	return &c
}

// round keeps the digits that mean something.
func round(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow(10, max(3-math.Floor(math.Log10(x)), 0))
	return math.Round(x*scale) / scale
}

func totalCounts(launches []*launch) *result.Counts {
	var all selection
	for _, l := range launches {
		if l.profile != nil {
			all.steps, all.accesses = append(all.steps, l.profile.Steps...), append(all.accesses, l.profile.Accesses...)
		}
	}
	if all.steps == nil {
		return nil
	}
	return all.counts()
}

func comparePlaces(a, b result.Place) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// lines gives the counts of each source line that did something.
func (m *model) lines() (lines []result.Line) {
	tallies := map[result.Place]selection{}
	for _, step := range m.profile.Steps {
		t := tallies[m.located[step.In]]
		tallies[m.located[step.In]] = selection{append(t.steps, step), t.accesses}
	}
	for _, a := range m.profile.Accesses {
		t := tallies[m.located[a.In]]
		tallies[m.located[a.In]] = selection{t.steps, append(t.accesses, a)}
	}
	for _, place := range slices.SortedFunc(maps.Keys(tallies), comparePlaces) {
		if counts := tallies[place].counts(); counts.Instructions > 0 {
			lines = append(lines, result.Line{Place: place, Code: m.module.text(place), Counts: *counts})
		}
	}
	return lines
}
