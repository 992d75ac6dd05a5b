package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestASearchLearnsWhetherSpillsAreSlow(t *testing.T) {
	d := modelOf(t, "B200")
	d.write("k.cu", `__global__ void work(int nanoseconds, int* c) { *c = nanoseconds; }
__global__ void work_spilling(int nanoseconds, int* c) {
  volatile int local[512];
  local[nanoseconds % 512] = 1;
  *c = local[*c];
}`)
	// Nothing in A's value tells the model which kernel it picks.
	tune := func(slowdown, budget int) (trials, spilling int, noted bool) {
		d.write("k.toml", fmt.Sprintf(`source = "k.cu"
[params]
A = "range(60)"
[let]
spills = "A * A * 7 %% 11 < 7"
name = "'work_spilling' if spills else 'work'"
[buffers]
c = { type = "i32", size = 1, role = "state" }
[[launch]]
kernel = "{name}"
grid = 1
block = 1
args = ["(10000 + 50 * A) * (%d if spills else 1)", "c"]
`, slowdown))
		found := d.report("tune", "k.toml", "--budget", fmt.Sprint(budget), "--batch", "4")
		seen := map[string]bool{}
		for _, r := range found.Results {
			seen[r.Params.Key()] = true
			if r.Resources.LocalBytes > 0 {
				spilling++
			}
		}
		if len(seen) != len(found.Results) {
			t.Errorf("%d results are of %d configurations", len(found.Results), len(seen))
		}
		return len(seen), spilling, slices.ContainsFunc(found.Notes, func(note string) bool { return strings.Contains(note, "local memory") })
	}
	// This also fills the cache, so that the order of the later trials does not follow the compiles.
	if trials, _, noted := tune(50, 60); trials != 60 || noted {
		t.Errorf("with a budget for all 60: %d trials; noted: %v", trials, noted)
	}
	// The batch may have begun with spilling kernels alone, and until another has run, those are the best.
	if trials, spilling, noted := tune(50, 20); trials != 20 || spilling < 1 || spilling > 5 || !noted {
		t.Errorf("with slow spills: %d trials, %d of them spilling; noted: %v", trials, spilling, noted)
	}
	if trials, spilling, noted := tune(1, 20); trials != 20 || spilling <= 5 || noted {
		t.Errorf("with harmless spills: %d trials, %d of them spilling; noted: %v", trials, spilling, noted)
	}
}
