package model

import (
	"cmp"
	"maps"
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// Busy is the share of the time from which a unit counts as the bound.
const Busy = 0.45

// Describe fills in the launch's counts and, if it has a time, where that goes. text gives a line of the source.
func (l *Launch) Describe(text func(result.Place) string) {
	p := l.Profile
	l.Counts, l.Lines = Counts(p), l.lines(text)
	if p.Sample < l.Blocks() {
		l.SampledBlocks = p.Sample
	}
	bytes, work := l.bytes(p), p.Work()
	l.Bytes = int64(bytes)
	if bytes > 0 {
		l.FlopsPerByte = Round(work.AllFlops() / bytes)
	}
	if l.Time != nil {
		l.placeOnRoofline(bytes, work)
		d := l.Demand(p)
		l.Bound, l.Units = l.bound(d), l.units(d, text)
	}
}

func (l *Launch) placeOnRoofline(bytes float64, work probe.Work) {
	t := l.Microseconds()
	l.GBps, l.GFlops = Round(bytes/t/1e3), Round(work.AllFlops()/t/1e3)
	l.Ceiling, l.BestTime = "DRAM", bytes/l.Rates.DRAM
	if l.staysInL2(bytes) {
		l.Ceiling, l.BestTime = "L2", bytes/l.Rates.L2
	}
	for math := range probe.Maths {
		if rate := l.Rates.Flops[math]; rate > 0 && work.Flops[math]/rate > l.BestTime {
			l.Ceiling, l.BestTime = math.String(), work.Flops[math]/rate
		}
	}
	l.BestTime = min(l.BestTime, t)
	l.CeilingShare, l.BestTime = Round(l.BestTime/t), Round(l.BestTime)
}

func (l *Launch) bound(d Demand) result.Bound {
	// Arithmetic takes issue slots too, and is the bound if it takes most of them.
	const mostSlots = 0.75
	t, starts := l.Microseconds(), d[Starts]
	d[Starts] = 0
	switch most, arithmetic := d.Most(), slices.Max(d[F32:Issue]); {
	case starts > max(most, Saturated*t) || most < Busy*t && t < BriefMicroseconds:
		return result.LaunchBound
	case most < Busy*t:
		return result.LatencyBound
	case most == arithmetic || most == d[Issue] && arithmetic >= mostSlots*most:
		return result.ArithmeticBound
	case most == d[Issue]:
		return result.IssueBound
	}
	return result.MemoryBound
}

func (l *Launch) units(d Demand, text func(result.Place) string) (units []result.Unit) {
	var used []Unit
	for u := range Waiting {
		if d[u] > 0 {
			used = append(used, u)
		}
	}
	slices.SortStableFunc(used, func(a, b Unit) int { return cmp.Compare(d[b], d[a]) })
	for _, u := range used {
		units = append(units, result.Unit{Name: u.String(), Busy: Round(min(d[u]/l.Microseconds(), 1))})
	}
	const leastShare = 0.02
	shares := map[result.Place]float64{}
	l.eachLoad(l.Profile, func(in *ptx.Instruction, u Unit, microseconds float64) {
		if u == used[0] && in != nil {
			shares[l.Places[in]] += microseconds / d[u]
		}
	})
	for _, place := range Heaviest(shares) {
		if shares[place] >= leastShare {
			units[0].Lines = append(units[0].Lines, result.Load{Place: place, Code: text(place), Share: Round(shares[place])})
		}
	}
	return units
}

// Heaviest lists places by their weights, the greatest first.
func Heaviest(weights map[result.Place]float64) []result.Place {
	return slices.SortedFunc(maps.Keys(weights), func(a, b result.Place) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), ComparePlaces(a, b)) })
}
