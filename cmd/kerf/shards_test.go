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
	order := func(results []*result.Result) (text string, mean float64) {
		for _, r := range results {
			text, mean = text+r.Params.String()+"; ", mean+r.Time.Median/float64(len(results))
		}
		return text, mean
	}
	// In its first trials a shard has too few results for a model of its own, so only the other files can help it.
	const early = 4
	learnt := shard(3, "together", 1)
	_, together := order(learnt[:early])
	_, alone := order(shard(3, "alone", 1)[:early])
	if len(learnt) != 10 || together > 0.7*alone {
		t.Errorf("of its %d trials, the first take %.1f µs on average, and %.1f µs without the other files", len(learnt), together, alone)
	}
	os.Remove(d.path("together/3.jsonl"))
	besideOthers, _ := order(shard(3, "together", 2))
	if byItself, _ := order(shard(3, "other-seed", 2)); besideOthers != byItself {
		t.Errorf("the files of another tuning changed the order from\n%s\nto\n%s", byItself, besideOthers)
	}
}
