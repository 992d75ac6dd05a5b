// Search scores a strategy on recorded spaces: the best known time over the best
// found, after 50, 100 and 200 evaluations. It needs no GPU.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/spec"
)

var (
	budgets = [...]int{50, 100, 200}
	targets = [...]float64{0.93, 0.98, 0.985}
)

func main() {
	log.SetFlags(0)
	strategy := flag.String("strategy", "auto", "auto or random")
	seeds := flag.Uint64("seeds", 20, "how many seeds to try")
	first := flag.Uint64("first", 0, "the first seed")
	batch := flag.Int("batch", 1, "how many proposals may await their results")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("give the recordings")
	}
	var means [len(budgets)]float64
	var slowest time.Duration
	for _, path := range flag.Args() {
		file, err := recording.Read(workspace.Workspace{}, path)
		if err != nil {
			log.Fatal(err)
		}
		known, timed := result.Best(file.Results)
		if !timed {
			log.Fatalf("%s has no times", path)
		}
		var scores [len(budgets)]float64
		start, evaluations := time.Now(), 0
		for seed := range *seeds {
			search := tune.Search{Strategy: tune.Strategy(*strategy), Budget: spec.Budget{Count: budgets[len(budgets)-1]}, Seed: *first + seed, Batch: *batch}
			report, err := tune.Replay{Recorded: tune.Recorded{Path: path, File: file}, Search: search}.Run(context.Background(), event.Ignore)
			if err != nil {
				log.Fatal(err)
			}
			// A search does not plan by its budget, so a short one is the start of a long one.
			for i, budget := range budgets {
				if found, passed := result.Best(report.Results[:min(budget, len(report.Results))]); passed {
					scores[i] += known.Time.Median / found.Time.Median / float64(*seeds)
				}
			}
			evaluations += len(report.Results)
		}
		cost := time.Since(start) / time.Duration(evaluations)
		fmt.Printf("%.3f  %7v an evaluation  %s\n", scores, cost.Round(10*time.Microsecond), filepath.Base(path))
		for i, score := range scores {
			means[i] += score / float64(flag.NArg())
		}
		slowest = max(slowest, cost)
	}
	for i, budget := range budgets {
		fmt.Printf("after %d: %.3f, which %s\n", budget, means[i], launch.AgainstTarget(means[i] >= targets[i], "%v", targets[i]))
	}
	fmt.Printf("proposing: at most %v an evaluation, which %s\n", slowest.Round(10*time.Microsecond), launch.AgainstTarget(slowest < 10*time.Millisecond, "10 ms"))
}
