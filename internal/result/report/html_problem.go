package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
)

// problem is a run of the section's rows, in the order first tried.
type problem struct {
	Label  string `json:"label"`
	First  int    `json:"first"`
	Count  int    `json:"count"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"` // an unavailable strategy has neither passed nor failed
	Winner *int   `json:"winner"` // a row
	Ties   int    `json:"ties"`
	// Space is how many configurations there were to try, result.Unlisted, or 0 if the results do not say.
	Space int `json:"space"`
	// Peaks has, by a rate's column, the ceiling of which the winner gives a share.
	Peaks map[string]peak `json:"peaks,omitempty"`
}

type peak struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

func (s *section) addProblem(rows []entry, results []*result.Result, card device.Info) []entry {
	p := problem{Label: results[0].Problem.String(), First: len(rows), Count: len(results), Space: spaceSize(results)}
	rivals, ranks := result.Ranked(results), make(map[*result.Result]int32, len(results))
	if s.Kind == "compare" {
		rivals = nil // its verdict rests on paired samples, which a ranking of medians could contradict
	}
	for i, r := range rivals {
		ranks[r] = int32(i + 1)
	}
	winner, _ := result.WinnerOf(rivals, result.Tied)
	for _, r := range results {
		if r == winner.Result {
			p.Winner, p.Ties, p.Peaks = new(len(rows)), len(winner.Ties), peaks(r.Rates, card)
		}
		if r.Status.Passed() {
			p.Passed++
		} else if failed(r) {
			p.Failed++
		}
		rows = append(rows, entry{Result: r, winner: winner.Result, rank: ranks[r]})
	}
	s.Problems = append(s.Problems, p)
	return rows
}

func failed(r *result.Result) bool { return !r.Status.Passed() && r.Status != result.Unavailable }

// spaceSize is 0 if the results come from several spaces, as after tunings with different --set flags.
func spaceSize(results []*result.Result) int {
	size := results[0].SpaceSize
	if size > 0 && size < len(results) || slices.ContainsFunc(results, func(r *result.Result) bool { return r.SpaceSize != size }) {
		return 0
	}
	return size
}

// peaks finds which of the card's peaks the shares are of. A result from an earlier release does not name its kind of arithmetic.
func peaks(r result.Rates, card device.Info) map[string]peak {
	found := map[string]peak{}
	if r.BandwidthShare > 0 && card.PeakGBps > 0 {
		found["gbps"] = peak{"DRAM", card.PeakGBps}
	} else if r.BandwidthShare > 0 {
		found["gbps"] = peak{"measured DRAM", r.GBps / r.BandwidthShare}
	}
	if r.PeakMath != "" && r.FlopsShare > 0 {
		name := r.PeakMath
		if card.PeakGFlops[name] == 0 {
			name = "measured " + name
		}
		found["gflops"] = peak{name, r.GFlops / r.FlopsShare}
		return found
	}
	for _, kind := range slices.Sorted(maps.Keys(card.PeakGFlops)) {
		if value := card.PeakGFlops[kind]; r.FlopsShare > 0 && math.Abs(r.GFlops/value-r.FlopsShare) < 1e-6 {
			found["gflops"] = peak{strings.TrimPrefix(found["gflops"].Name+" or "+kind, " or "), value}
		}
	}
	return found
}

// inOrderOfSize sorts problems by their numbers, name by name. Words, and a program's launches, keep the order that they came in.
func inOrderOfSize(problems [][]*result.Result) [][]*result.Result {
	if problems[0][0].Recorded != nil {
		return problems
	}
	words, places := map[string]float64{}, map[*result.Result][]float64{}
	for _, results := range problems {
		for _, b := range results[0].Problem {
			place, isNumber := expr.Float(b.Value)
			if word := expr.Text(b.Value); !isNumber {
				words[word] = cmp.Or(words[word], float64(len(words)+1))
				place = words[word]
			}
			places[results[0]] = append(places[results[0]], place)
		}
	}
	slices.SortStableFunc(problems, func(a, b []*result.Result) int { return slices.Compare(places[a[0]], places[b[0]]) })
	return problems
}
