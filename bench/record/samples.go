package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kerf/internal/result"
)

// sampleWords has the options that a sample's own build gives it, and after -- its own flags for a size that suits the emulator.
var sampleWords = map[string]string{
	"cudaOpenMP":             "-Xcompiler -fopenmp",
	"matrixMul":              "-- -wA=64 -hA=64 -wB=64 -hB=64",
	"globalToShmemAsyncCopy": "-- -wA=64 -hA=64 -wB=64 -hB=64",
	"reduction":              "-- n=65536",
	"reductionMultiBlockCG":  "-- n=65536",
	"radixSortThrust":        "-- -n=10000 -iterations=1",
	"transpose":              "-- -dimX=64 -dimY=64",
}

// checksNothing lists the samples that succeed whatever their kernels compute.
var checksNothing = []string{"clock", "simpleCooperativeGroups", "simpleOccupancy", "simplePrintf", "binaryPartitionCG", "LargeKernelParameter"}

// printedFailure is for the samples that exit with 0 even so.
var printedFailure = regexp.MustCompile(`FAILED|= FAIL|[Tt]est failed`)

const sampleLimit = time.Minute

// samples runs, on the emulator, every program with a .cu file in the groups of cuda-samples that are about CUDA itself.
func samples() {
	folders, _ := filepath.Glob(filepath.Join(*corpus, "cuda-samples", "*", "[0236]_*", "*"))
	counts := map[string]int{}
	for _, folder := range folders {
		kernels, _ := filepath.Glob(folder + "/*.cu")
		others, _ := filepath.Glob(folder + "/*.cpp")
		// The .cu file beside a driver program is loaded as it runs, and is not a part of it.
		if len(kernels) == 0 || strings.HasSuffix(folder, "_nvrtc") || strings.Contains(filepath.Base(folder), "Drv") {
			continue
		}
		start := time.Now()
		verdict, why := runSample(folder, slices.Concat(kernels, others))
		counts[verdict]++
		why, _, _ = strings.Cut(why, "\n")
		fmt.Printf("%-16s %5.1f s  %s  %s\n", verdict, time.Since(start).Seconds(), filepath.Base(folder), why)
	}
	fmt.Println(counts)
}

func runSample(folder string, sources []string) (verdict, why string) {
	ctx, cancel := context.WithTimeout(context.Background(), sampleLimit)
	defer cancel()
	words := slices.Concat([]string{"run", "--device", "cpu", "--json", "-I", folder, "-I", filepath.Join(*corpus, "cuda-samples", "Common")}, sources, strings.Fields(sampleWords[filepath.Base(folder)]))
	command := exec.CommandContext(ctx, *kerfPath, words...)
	var printed bytes.Buffer
	command.Dir, command.Stderr, command.Cancel = folder, &printed, func() error { return command.Process.Signal(os.Interrupt) }
	stdout, _ := command.Output()
	var report result.Report
	check(json.Unmarshal(stdout, &report))
	switch p := report.Program; {
	case ctx.Err() != nil:
		return "too slow", ""
	case p == nil:
		return "error", cmp.Or(report.Error, printed.String())
	case p.Status != result.OK:
		return string(p.Status), p.Message
	case printedFailure.Match(printed.Bytes()):
		return string(result.Failed), "it says so"
	case p.Launches == 0 || slices.Contains(checksNothing, filepath.Base(folder)):
		return "checks nothing", ""
	}
	return "passes", ""
}
