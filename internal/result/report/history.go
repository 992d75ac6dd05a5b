package report

import (
	"fmt"
	"io"
	"math"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

// History compares each run of a watched kernel with the one before, and with the best.
type History struct {
	runs     int
	previous map[string]*result.Result // by problem and variant
	best     map[string]pastTime
}

type pastTime struct {
	microseconds float64
	run          int
}

// Add writes a line for each problem that an earlier run has had.
func (h *History) Add(w io.Writer, results []*result.Result) {
	h.runs++
	if h.previous == nil {
		h.previous, h.best = map[string]*result.Result{}, map[string]pastTime{}
	}
	for _, r := range results {
		key := r.Problem.Key() + "|" + r.Variant
		previous, best := h.previous[key], h.best[key]
		h.previous[key] = r
		if r.Time != nil && (best.run == 0 || r.Time.Headline() < best.microseconds) {
			h.best[key] = pastTime{r.Time.Headline(), h.runs}
		}
		if previous == nil {
			continue
		}
		line := fmt.Sprintf("run %d", h.runs)
		if label := labelOf(r); label != "" {
			line += ", " + label
		}
		line += ": " + outcome(r) + "; previous: " + outcome(previous)
		if r.Time != nil && previous.Time != nil {
			line += ", now " + change(r.Time.Headline(), previous.Time.Headline())
		}
		if r.Time != nil && best.run > 0 {
			line += fmt.Sprintf("; best before: %s µs in run %d, now %s", human.Figure(best.microseconds), best.run, change(r.Time.Headline(), best.microseconds))
		}
		fmt.Fprintln(w, line)
	}
}

func outcome(r *result.Result) string {
	if r.Time == nil {
		return string(r.Status)
	}
	return human.Figure(r.Time.Headline()) + " µs"
}

func change(now, before float64) string {
	switch share := now/before - 1; {
	case now == before || math.Abs(share) <= result.SameSpeed:
		return "the same"
	case share < 0:
		return percent(-share) + " faster"
	default:
		return percent(share) + " slower"
	}
}
