package model

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

// Counts adds up the Steps and Accesses of some Profiles. It is nil if there are none.
func Counts(profiles ...*probe.Profile) *result.Counts {
	if len(profiles) == 0 {
		return nil
	}
	var all probe.Profile
	for _, p := range profiles {
		all.Steps, all.Accesses = append(all.Steps, p.Steps...), append(all.Accesses, p.Accesses...)
	}
	var c result.Counts
	sums := map[*int64]float64{}
	var lanes float64
	for _, step := range all.Steps {
		sums[&c.Instructions] += step.Slots
		sums[&c.Flops] += step.AllFlops()
		lanes += step.Slots * step.Lanes / step.Runs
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
	for _, a := range all.Accesses {
		if a.Space == probe.Bulk {
			sums[&c.TMABytes] += a.Units * probe.SectorBytes
		}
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
		c.ActiveLanes = Round(lanes / slots)
	}
	return &c
}

// Round keeps the digits that mean something.
func Round(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow(10, max(3-math.Floor(math.Log10(x)), 0))
	return math.Round(x*scale) / scale
}

// ComparePlaces orders places by file and line.
func ComparePlaces(a, b result.Place) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// lines gives the counts of each source line that did something.
func (l *Launch) lines(text func(result.Place) string) (lines []result.Line) {
	parts := map[result.Place]probe.Profile{}
	for _, step := range l.Profile.Steps {
		part := parts[l.Places[step.In]]
		part.Steps = append(part.Steps, step)
		parts[l.Places[step.In]] = part
	}
	for _, a := range l.Profile.Accesses {
		part := parts[l.Places[a.In]]
		part.Accesses = append(part.Accesses, a)
		parts[l.Places[a.In]] = part
	}
	for _, place := range slices.SortedFunc(maps.Keys(parts), ComparePlaces) {
		if counts := Counts(new(parts[place])); counts.Instructions > 0 {
			lines = append(lines, result.Line{Place: place, Code: text(place), Counts: *counts})
		}
	}
	return lines
}
