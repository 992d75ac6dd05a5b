package result

import (
	"bytes"
	"math"
	"os"
	"testing"

	"kerf/internal/base/workspace"
)

// The stored sample comes from kerf memory on an H200, and must open in every later release.
func TestMemoryFileComesBackWhole(t *testing.T) {
	const path = "testdata/memory1.jsonl"
	f, err := Read(workspace.Workspace{}, path)
	if err != nil {
		t.Fatal(err)
	}
	if len(f.Results) != 7*8 || len(ByProblem(f.Results)) != 7 || f.Command != "memory" {
		t.Fatalf("%d results of kerf %s", len(f.Results), f.Command)
	}
	first, last := f.Results[0], f.Results[55]
	if first.Strategy != "UMhint" || first.Status != Unavailable || first.Phases != nil ||
		last.Strategy != "CpPglAs" || last.In != 32<<20 || len(last.Phases.CopyOut.Runs) != 20 || *last.Time != last.Phases.Overall.Time {
		t.Errorf("the first is %+v, and the last %+v", first.Transfer, last.Transfer)
	}
	var written bytes.Buffer
	for _, r := range f.Results {
		if err := NewEncoder(&written).Encode(r); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); !bytes.HasSuffix(stored, written.Bytes()) {
		t.Error("writing the results again loses or changes something")
	}
}

func TestPhasesAreSummedRunByRun(t *testing.T) {
	p := NewPhases([]Lap{
		{Write: 100, CopyIn: 1, Launch: 30, CopyOut: 2, Wait: 1000, Read: 200},
		{Write: 300, CopyIn: 20, Launch: 3, CopyOut: 4, Wait: 3000, Read: 100},
		{Write: 500, CopyIn: 2, Launch: 6, CopyOut: 40, Wait: 2000, Read: 400},
	})
	got := [...]float64{p.CopyIn.Median, p.Launch.Median, p.CopyOut.Median, p.Calls.Median, p.CallsAndWait.Median, p.CPUAccess.Median, p.Overall.Median}
	if want := [...]float64{2, 6, 4, 33, 2048, 400, 2948}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	// Of 33, 27 and 48.
	if want := math.Sqrt((9 + 81 + 144) / 3); math.Abs(p.Calls.Deviation-want) > 1e-4 || p.Calls.Runs[1] != 27 {
		t.Errorf("got %+v, want a deviation of %v", p.Calls, want)
	}
}
