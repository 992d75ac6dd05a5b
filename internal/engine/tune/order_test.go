package tune

import (
	"maps"
	"testing"

	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
)

// unequalVariants records a large variant, a slow one, a broken one, and a small one whose last configuration is the fastest of all.
func unequalVariants() Recorded {
	rec := Recorded{File: &result.File{}}
	add := func(variant, param string, size int, microseconds func(k int) float64) {
		for k := range size {
			r := &result.Result{Variant: variant, Status: result.CompileError, Params: space.Point{{Name: "variant", Value: variant}, {Name: param, Value: int64(k)}}}
			if microseconds != nil {
				r.Status, r.Time = result.OK, &result.Time{Median: microseconds(k)}
			}
			rec.Put(r)
		}
	}
	add("broken", "A", 500, nil)
	add("large", "B", 2000, func(k int) float64 { return 10 + float64(k)/2000 })
	add("slow", "C", 500, func(int) float64 { return 100 })
	add("small", "D", 3, func(k int) float64 { return []float64{50, 50, 9}[k] })
	return rec
}

func TestABudgetIsDividedAmongVariants(t *testing.T) {
	for strategy, want := range map[Strategy]map[string]int{
		Exhaustive: {"broken": 9, "large": 9, "slow": 9, "small": 3},
		Random:     {"broken": 9, "large": 9, "slow": 9, "small": 3},
		Auto:       {"broken": 2, "large": 19, "slow": 6, "small": 3},
	} {
		report, err := Replay{Recorded: unequalVariants(), Search: Search{Strategy: strategy, Budget: spec.Budget{Count: 30}}}.Run(t.Context(), event.Ignore)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]int{}
		for _, r := range report.Results {
			got[r.Variant]++
		}
		if best := report.Best[0].Params.String(); !maps.Equal(got, want) || best != "variant=small D=2" {
			t.Errorf("%s tried %v, want %v; its best is %s", strategy, got, want, best)
		}
	}
}
