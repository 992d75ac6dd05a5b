package finding

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/recorded"
	"kerf/internal/result"
)

// recordedPairs has the counts and times of each sick and cured kernel on an H200. TestRecordPairs in package diagnose writes the file.
func recordedPairs(t *testing.T) map[string][]*Subject {
	specs, err := recorded.Load("testdata/h200.gob.gz")
	if err != nil {
		t.Fatal(err)
	}
	pairs := map[string][]*Subject{}
	for name, launches := range specs {
		for _, l := range launches {
			m, code, err := l.Open()
			if err != nil {
				t.Fatal(err)
			}
			text := func(place result.Place) string { return l.Lines[place] }
			m.Describe(text)
			pairs[name] = append(pairs[name], &Subject{Launch: m, Code: code, Head: l.Head, Text: text, Shape: l.Shape, NeedsAllBlocks: l.NeedsAllBlocks})
		}
	}
	return pairs
}

// estimates weighs a launch's suspects by the model alone, the costliest first.
func estimates(s *Subject) (ranked []assessment) {
	for _, find := range finders {
		for _, one := range find(s) {
			if one.unlikely == "" {
				ranked = append(ranked, s.assess(one, outcome{}))
			}
		}
	}
	slices.SortStableFunc(ranked, costliestFirst)
	return ranked
}

func TestEstimatesNameTheCauseAndItsWorth(t *testing.T) {
	// How many times the model may be off. It knows nothing of what else these cures bring, such as unrolling or shorter polynomials.
	const usual = 1.5
	further := map[string]float64{
		"atomic_contention-histogram": 3.5, "double_precision-gelu": 2.3, "local_memory-moments": 2.1, "low_reuse": 1.8,
		"low_reuse-convolution": 1.7, "narrow_access-embedding": 1.7, "slow_arithmetic": 8.5, "slow_arithmetic-im2col": 2.5,
	}
	pairs := recordedPairs(t)
	for _, kind := range result.Kinds {
		if pairs[string(kind)] == nil {
			t.Errorf("no pair is recorded for %s", kind)
		}
	}
	for name, pair := range pairs {
		kind, _, _ := strings.Cut(name, "-")
		first, gain := estimates(pair[0])[0], pair[0].Time.Median/pair[1].Time.Median
		if off := max(first.speedup/gain, gain/first.speedup); string(first.Kind) != kind || off > cmp.Or(further[name], usual) || first.Measured {
			t.Errorf("%s: the model names %s, worth %.2f, and the cure gave %.2f", name, first.Kind, first.speedup, gain)
		}
		findings, _, _ := Assess(t.Context(), pair[1:])
		if slices.ContainsFunc(findings, func(f result.Finding) bool { return string(f.Kind) == kind }) {
			t.Errorf("%s: the cured kernel has %+v", name, findings)
		}
	}
}

func TestBoundsAndBusiestUnits(t *testing.T) {
	pairs := recordedPairs(t)
	for _, c := range []struct {
		name  string
		cured int
		bound result.Bound
		unit  string // "" if none is busy
	}{
		{"atomic_contention", 0, result.MemoryBound, "atomics"},
		{"bank_conflict", 0, result.MemoryBound, "L1 and shared"},
		{"bank_conflict", 1, result.MemoryBound, "DRAM"},
		{"constant_divergence", 0, result.MemoryBound, "constant cache"},
		{"double_precision", 0, result.ArithmeticBound, "special functions"},
		{"double_precision-gelu", 0, result.ArithmeticBound, "f64"},
		{"few_loads_in_flight", 0, result.LatencyBound, ""},
		{"few_loads_in_flight", 1, result.MemoryBound, "DRAM"},
		{"low_occupancy", 1, result.LaunchBound, "block starts"},
		{"low_reuse-convolution", 0, result.MemoryBound, "L1 and shared"},
		{"no_overlap", 1, result.ArithmeticBound, "f32"},
		{"slow_arithmetic", 0, result.IssueBound, "instruction issue"},
		{"small_grid", 0, result.LatencyBound, ""},
		{"uncoalesced", 0, result.MemoryBound, "L2"},
	} {
		s, unit := pairs[c.name][c.cured], ""
		if busiest := s.Units[0]; busiest.Busy >= model.Busy {
			unit = busiest.Name
		}
		if s.Bound != c.bound || unit != c.unit {
			t.Errorf("%s %s is bound by %s: %+v", c.name, s.Kernel, s.Bound, s.Units)
		}
	}
}

func TestNoMemoryOrPipeDidMoreThanItCan(t *testing.T) {
	for name, pair := range recordedPairs(t) {
		for _, s := range pair {
			d := s.Demand(s.Profile)
			d[model.Issue] = 0 // the count of instructions is that of the PTX
			if d.Most() > 1.1*s.Time.Median || s.BestTime <= 0 {
				t.Errorf("%s %s took %.1f µs, and the model needs %.1f", name, s.Kernel, s.Time.Median, d)
			}
		}
	}
}

func TestTheBusiestUnitNamesTheSickLine(t *testing.T) {
	pairs := recordedPairs(t)
	for _, kind := range []string{"atomic_contention", "bank_conflict", "constant_divergence", "double_precision", "local_memory", "low_reuse", "slow_arithmetic", "uncoalesced"} {
		if heaviest := pairs[kind][0].Units[0].Lines[0]; !strings.HasSuffix(heaviest.Code, "// "+kind) || heaviest.Share < 0.8 {
			t.Errorf("%s: got %+v", kind, heaviest)
		}
	}
}
