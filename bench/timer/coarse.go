package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

var (
	realDriver = flag.String("driver", "/usr/lib/x86_64-linux-gnu/libcuda.so.1", "the driver's library, for coarse")
	headers    = flag.String("include", "/usr/local/cuda/include", "the folder with cuda.h, for coarse")
	rounds     = flag.Int("rounds", 10, "how often coarse runs each spec with each clock")
	specs      = flag.String("specs", inputs+"cold.toml,"+inputs+"warm.toml", "the specs for coarse")
)

// roundedDriver builds inputs/rounded.c in dir, and returns the variable that makes kerf load it.
func roundedDriver(dir string) []string {
	// The two libraries have one name, so the new one finds the driver by a path. A stub gives the linker that.
	stub := filepath.Join(dir, "stub.so")
	for _, args := range [][]string{
		{"-x", "c", os.DevNull, "-Wl,-soname," + *realDriver, "-o", stub},
		{"-I", *headers, inputs + "rounded.c", "-Wl,--no-as-needed", stub, "-lm", "-o", filepath.Join(dir, "libcuda.so.1")},
	} {
		launch.Timed(exec.Command("cc", append(args, "-shared", "-fPIC")...), nil)
	}
	return []string{"LD_LIBRARY_PATH=" + dir + ":" + os.Getenv("LD_LIBRARY_PATH")}
}

// coarse holds times by the card's events, rounded to 1.024 µs, to those of separate runs by the events as they are.
func coarse() {
	dir, err := os.MkdirTemp("", "kerf-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	rounded := roundedDriver(dir)
	var all tally
	for spec := range strings.SplitSeq(*specs, ",") {
		var exact, rough [][]*result.Result
		for range *rounds {
			exact, rough = append(exact, report(nil, "run", spec).Results), append(rough, report(rounded, "run", spec).Results)
		}
		for problem := range exact[0] {
			fmt.Printf("%s %s: ", filepath.Base(spec), exact[0][problem].Problem)
			all.add(timesOf(exact, problem), timesOf(rough, problem))
		}
	}
	fmt.Printf("%d of %d kernels read within 2%% or 0.05 µs, which %s\n", all.nearKernels, all.kernels, launch.AgainstTarget(all.nearKernels == all.kernels, "all"))
	fmt.Printf("%d of %d single runs do, and %d with the clock as it is\n", all.nearRuns, all.runs, all.nearExactRuns)
	fmt.Printf("%d of %d intervals hold the unrounded time, which %s\n", all.held, all.runs, launch.AgainstTarget(10*all.held >= 9*all.runs, "90%%"))
	compareCoarsely(dir, rounded)
}

func timesOf(runs [][]*result.Result, problem int) (times []result.Time) {
	for _, results := range runs {
		times = append(times, *results[problem].Time)
	}
	return times
}

type tally struct{ kernels, nearKernels, runs, nearRuns, nearExactRuns, held int }

func meanOf(times []result.Time) (mean float64) {
	for _, t := range times {
		mean += t.Median / float64(len(times))
	}
	return mean
}

// add takes one kernel's runs. Its true time is the mean of the exact ones.
func (all *tally) add(exact, rough []result.Time) {
	truth := meanOf(exact)
	count := func(holds bool) int { return map[bool]int{true: 1}[holds] }
	near := func(microseconds float64) int { return count(math.Abs(microseconds-truth) <= max(0.02*truth, 0.05)) }
	var held int
	var worst, worstExact, width float64
	for i, t := range rough {
		if step := t.OfSingleRuns().Step; math.Abs(step-result.CoarseStep) > 0.01 {
			log.Fatalf("kerf found a step of %g µs", step)
		}
		held, width = held+count(t.Low <= truth && truth <= t.High), width+(t.High-t.Low)/2/float64(len(rough))
		worst, worstExact = max(worst, math.Abs(t.Median-truth)), max(worstExact, math.Abs(exact[i].Median-truth))
		all.nearRuns, all.nearExactRuns = all.nearRuns+near(t.Median), all.nearExactRuns+near(exact[i].Median)
	}
	all.kernels, all.nearKernels, all.runs, all.held = all.kernels+1, all.nearKernels+near(meanOf(rough)), all.runs+len(rough), all.held+held
	fmt.Printf("%.3f µs, runs within %.3f; rounded %+.3f, runs within %.3f, intervals ±%.3f hold %d\n", truth, worstExact, meanOf(rough)-truth, worst, width, held)
}

// compareCoarsely sets a cold kernel of about 6 µs against itself, and against one that takes nearly 5% longer.
func compareCoarsely(dir string, rounded []string) {
	text, err := os.ReadFile(inputs + "cold.toml")
	source, _ := filepath.Abs(inputs + "chain.cu")
	sides := map[string]string{"a": "360", "b": "379"}
	for side, steps := range sides {
		sides[side] = filepath.Join(dir, side+".toml")
		if err == nil {
			err = os.WriteFile(sides[side], []byte(strings.NewReplacer("chain.cu", source, `"steps"]`, steps+"]").Replace(string(text))), 0o666)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range []struct {
		side string
		want result.Verdict
	}{{"b", result.Slower}, {"a", result.NoDifference}} {
		args := []string{"compare", sides["a"], sides[c.side], "--set", "steps=300"}
		exact, right := report(nil, args...).Comparisons[0], 0
		var ratios []float64
		var intervals []result.Ratio
		for range *rounds {
			found := report(rounded, args...).Comparisons[0]
			ratios, intervals = append(ratios, found.Ratio.Median), append(intervals, *found.Ratio)
			if found.Verdict == c.want {
				right++
			}
		}
		fmt.Printf("a ratio of %.3f at %.2f µs reads %.3f: %q in %d of %d, which %s\n",
			exact.Ratio.Median, exact.A.Time.Median, ratios, c.want, right, *rounds, launch.AgainstTarget(right == *rounds, "all"))
		middle := launch.Median(ratios)
		held := len(slices.DeleteFunc(intervals, func(r result.Ratio) bool { return middle < r.Low || r.High < middle }))
		fmt.Printf("  %d of the intervals hold their median, %.3f\n", held, middle)
	}
}
