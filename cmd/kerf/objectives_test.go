package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestTuningForEnergy(t *testing.T) {
	d := modelOf(t, "B200")
	// In the model, work of up to 100 µs draws twice the power of longer work.
	d.write("k.toml", strings.Replace(workSpec, "[problem]\nns = 100000", "[params]\nns = [100000, 120000, 400000]", 1))
	found := d.report("tune", "k.toml", "--objective", "energy", "--out", "k.jsonl")
	if best := found.Best[0]; best.Params.String() != "ns=120000" || found.Results[0].Energy == nil || found.Results[2].Energy != nil {
		t.Fatalf("the winner is %s, and the results %+v", best.Params, found.Results)
	}
	d.expect(0, "best: ns=120000 at 120.0 µs and ", "tune", "k.toml", "--objective", "energy", "--out", "k.jsonl")
	d.expect(0, `"joules"`, "export", "k.jsonl", "--format", "json")
	d.expect(0, "120000  unchecked", "run", "k.toml", "--best", "k.jsonl")
	d.expect(2, "k.jsonl holds a tuning for energy", "tune", "k.toml", "--out", "k.jsonl")
	d.expect(2, "it takes time or energy", "tune", "k.toml", "--objective", "power")
	d.with("CARD=MIG").expect(3, "a MIG slice shares its counter", "tune", "k.toml", "--objective", "energy")
	d.with("CARD=Orin").expect(3, "this card's energy cannot be read", "tune", "k.toml", "--objective", "energy")
}

func TestTheBestOverall(t *testing.T) {
	d := modelOf(t, "B200")
	// Each size is fastest where TILE equals it, and the middle one loses the least.
	spec := strings.NewReplacer("ns = 100000", "n = [1, 3, 5]\n[params]\nTILE = [1, 2, 3, 4, 5, 6, 7, 8]", `["ns"`, `["10000 + 500 * (n - TILE)**2"`).Replace(workSpec)
	d.write("k.toml", spec)
	said := d.expect(0, "best overall, of 8: TILE=3, which loses 12.9% on average", "tune", "k.toml", "--overall", "--out", "k.jsonl", "--verbose")
	for _, want := range []string{"none", "checking,", "the compiler's time:"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, said)
		}
	}
	if header := d.expect(0, "TILE=3 is best overall", "export", "k.jsonl", "--format", "header", "--overall"); strings.Count(header, "\n  {3},") != 4 {
		t.Errorf("one problem and all three winners should be 3:\n%s", header)
	}
	d.expect(2, "--overall is for the formats header and json", "export", "k.jsonl", "--format", "csv", "--overall")
	// Searches of two try little in common, so each problem's leaders are tried on the others.
	for seed := range 3 {
		found := d.report("tune", "k.toml", "--overall", "--budget", "2", "--strategy", "random", "--seed", fmt.Sprint(seed))
		if found.Overall == nil || found.Overall.Candidates < 2 || len(found.Overall.Losses) != 3 || len(found.Best) != 3 {
			t.Errorf("seed %d: %+v", seed, found.Overall)
		}
	}
}
