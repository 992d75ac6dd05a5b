package report

import (
	"math"
	"slices"

	"kerf/internal/device/transfer"
	"kerf/internal/result"
)

// memorySection is what only the results of kerf memory have.
type memorySection struct {
	Advice     string         `json:"advice"`
	Strategies []pageStrategy `json:"strategies"` // in their usual order, which gives each its colour
	Phases     []pagePhase    `json:"phases,omitempty"`
}

type pageStrategy struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// pagePhase names the columns of a phase's time and rate.
type pagePhase struct {
	Key   string `json:"key"`
	Title string `json:"title"`
	Whole bool   `json:"whole"`
}

// columns also fills in the lists that describe them.
func (m *memorySection) columns(rows []entry) []pageColumn {
	for _, s := range transfer.Strategies {
		m.Strategies = append(m.Strategies, pageStrategy{s.Name, s.Meaning})
	}
	for _, r := range rows {
		if !slices.ContainsFunc(m.Strategies, func(s pageStrategy) bool { return s.Name == r.Strategy }) {
			m.Strategies = append(m.Strategies, pageStrategy{Name: r.Strategy})
		}
	}
	s, timed := &columnSet{rows: rows}, func(r entry) *result.Phases { return r.Phases }
	s.number("size", "size", "detail", "bytes", func(r entry) float64 { return positive(r.Size) })
	for _, p := range slices.Backward(phases) {
		median := ifAny(timed, func(all *result.Phases) float64 { return p.of(all).Median })
		m.Phases = append(m.Phases, pagePhase{p.key, p.title, p.whole})
		s.number(p.key, p.title+" µs", "detail", "figure", median)
		s.number(p.key+"_gbps", p.title+" GB/s", "", "figure", func(r entry) float64 {
			if !p.waitsForItsWork(r.Strategy) {
				return math.NaN()
			}
			return positive(p.gbps(r.Result, median(r)))
		})
	}
	s.number("wait", "final wait µs", "detail", "figure", ifAny(timed, finalWait))
	return s.columns()
}

// waitsForItsWork reports whether the phase lasts until its bytes have moved. Only then does it have a rate.
func (p phase) waitsForItsWork(strategy string) bool {
	s, err := transfer.Lookup(strategy)
	return p.whole || err == nil && !s.Async
}

// finalWait is taken run by run, since medians do not subtract.
func finalWait(p *result.Phases) float64 {
	var waits []float64
	for i := range min(len(p.Calls.Runs), len(p.CallsAndWait.Runs)) {
		waits = append(waits, p.CallsAndWait.Runs[i]-p.Calls.Runs[i])
	}
	if waits == nil {
		return math.NaN()
	}
	return result.Summarize(waits, 1).Median
}
