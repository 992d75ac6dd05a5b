package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kerf/internal/result"
	"kerf/internal/testkit/kerftest"
)

// TestDiagnoseExamples wants each kind first and at the line that a comment names, and not in its cure.
func TestDiagnoseExamples(t *testing.T) {
	variables := environment(t)
	for _, kind := range result.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			if !kerftest.WantGPU() { // on a card, a neighbour would spoil the times that the verdicts rest on
				t.Parallel()
			}
			stem := filepath.Join("../../examples/diagnose", string(kind))
			report, status := kerf(t, variables, "diagnose", stem+".toml")
			if status != 0 || len(report.Results) != 2 || report.Results[0].Status != result.OK || report.Results[1].Status != result.OK {
				t.Fatalf("exit %d: %+v", status, report.Results[0])
			}
			sick, cured := report.Results[0].Findings, report.Results[1].Findings
			if len(sick) == 0 || slices.ContainsFunc(cured, func(f result.Finding) bool { return f.Kind == kind }) {
				t.Fatalf("the sick kernel has %+v, and the cured one %+v", sick, cured)
			}
			f := sick[0]
			if f.Kind != kind || f.File != stem+".cu" || !strings.HasSuffix(f.Code, "// "+string(kind)) || f.Fix == "" {
				t.Errorf("got %+v", f)
			}
			if onCard := kerftest.WantGPU(); (f.Speedup != nil) != onCard || f.Measured != (onCard && kind != result.SmallGrid) || (f.Experiment != nil) != f.Measured {
				t.Errorf("the worth of %+v", f)
			}
		})
	}
}
