package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kerf/internal/result"
)

func TestAShardLearnsFromTheOthersFiles(t *testing.T) {
	d := modelOf(t, "B200")
	d.write("k.toml", strings.NewReplacer("[problem]\nns = 100000", "[params]\nA = 'range(1, 41)'\nB = 'range(1, 41)'",
		`["ns"`, `["10000 + 40 * ((A - 29)**2 + (B - 11)**2)"`).Replace(workSpec))
	shard := func(index int, folder string, seed int) []*result.Result {
		os.Mkdir(d.path(folder), 0o777)
		return d.report("tune", "k.toml", "--budget", "40", "--batch", "1", "--seed", fmt.Sprint(seed),
			"--shard", fmt.Sprint(index, "/4"), "--out", fmt.Sprint(folder, "/", index, ".jsonl")).Results
	}
	for index := range 3 {
		shard(index, "together", 1)
	}
	// A shard's own results are too few for a model in its first trials, so their order follows from its seed.
	const early = 4
	order := func(results []*result.Result) (text string, mean float64) {
		for _, r := range results[:early] {
			text, mean = text+r.Params.String()+"; ", mean+r.Time.Median/early
		}
		return text, mean
	}
	learnt := shard(3, "together", 1)
	_, together := order(learnt)
	_, alone := order(shard(3, "alone", 1))
	if len(learnt) != 10 || together > 0.7*alone {
		t.Errorf("of its %d trials, the first take %.1f µs on average, and %.1f µs without the other files", len(learnt), together, alone)
	}
	os.Remove(d.path("together/3.jsonl"))
	besideOthers, _ := order(shard(3, "together", 2))
	if byItself, _ := order(shard(3, "other-seed", 2)); besideOthers != byItself {
		t.Errorf("the files of another tuning changed the order from\n%s\nto\n%s", byItself, besideOthers)
	}
}
