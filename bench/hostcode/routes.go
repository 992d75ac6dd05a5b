package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

// variants makes the kernel without its host code the reference, for itself and for the whole file.
// A macro for the host compiler is an option that only nvcc obeys.
const variants = `variant = [{ name = "aside" }, { name = "whole", options = ["-Xcompiler=-DWHOLE_FILE"] }]` + "\n"

type comparison struct {
	kernel
	spec string
}

func (c comparison) includesTorch() bool {
	return c.file == flashFile || strings.Contains(c.file, "pytorch")
}

func (b bench) writeSpecs(only string, small bool) (list []comparison) {
	sizes := "problem = { R = 8192, C = 768, M = 2048, H = 192 }\n"
	if small {
		sizes = "problem = { R = 32, C = 768, M = 128, H = 4 }\n"
	}
	for i, k := range kernels() {
		if !regexp.MustCompile(only).MatchString(k.name) {
			continue
		}
		path := filepath.Join(b.dir, fmt.Sprint(i, ".toml"))
		text := fmt.Sprintf("source = %q\n", filepath.Join(b.corpus, k.file)) + sizes + variants + "launch = " + k.launch() + "reference = " + k.launch() + "[buffers]\n" + k.buffers
		check(os.WriteFile(path, []byte(text), 0o666))
		list = append(list, comparison{k, path})
	}
	return list
}

// compileAll fills the cache on every core.
func (b bench) compileAll(list []comparison) {
	var all sync.WaitGroup
	cores := make(chan bool, runtime.NumCPU())
	for _, c := range list {
		cores <- true
		all.Go(func() {
			b.run("run", c.spec, "--set", "variant=whole")
			<-cores
		})
	}
	all.Wait()
}

// run returns a command's report, and whether nvcc's outputs are those of the kernel without host code.
func (b bench) run(args ...string) (report result.Report, same bool) {
	command := exec.Command(b.kerf, append(args, "--json")...)
	var notes strings.Builder
	command.Stderr = &notes
	stdout, _ := command.Output() // a wrong result is in the report
	if err := json.Unmarshal(stdout, &report); err != nil || len(report.Results) == 0 {
		log.Fatalf("%s: %v\n%s", command, err, &notes)
	}
	tookNVCC := func(r *result.Result) bool {
		return strings.Contains(strings.Join(r.Notes, "\n"), "nvcc compiled all of")
	}
	for _, r := range report.Results {
		if r.Status == result.CompileError || tookNVCC(r) != (r.Variant == "whole") {
			log.Fatalf("%s: the variant %s took the wrong route: %s %s", command, r.Variant, r.Notes, r.Message)
		}
		if r.Variant == "whole" {
			same = r.Status == result.OK
		}
	}
	return report, same
}

func (b bench) compareOutputs(list []comparison) {
	for _, c := range list {
		report, same := b.run("run", c.spec, "--set", "variant=whole")
		fmt.Printf("%-52s same outputs: %t %s\n", c.name, same, report.Results[0].Message)
	}
}

func (b bench) compareRoutes(list []comparison) {
	equal, alike, card := 0, 0, ""
	fmt.Printf("%-52s %-6s %10s %10s %7s\n", "kernel", "same", "NVRTC µs", "nvcc µs", "ratio")
	for _, c := range list {
		report, same := b.run("compare", c.spec, c.spec, "--set-a", "variant=whole", "--set-b", "variant=aside")
		card = report.Device.Name
		if !same || len(report.Comparisons) == 0 || report.Comparisons[0].Ratio == nil {
			fmt.Printf("%-52s %-6t %s\n", c.name, same, report.Results[0].Message)
			continue
		}
		found := report.Comparisons[0]
		equal++
		if math.Abs(found.Ratio.Median-1) <= 0.03 {
			alike++
		}
		fmt.Printf("%-52s %-6t %10.2f %10.2f %7.3f\n", c.name, same, found.B.Time.Median, found.A.Time.Median, found.Ratio.Median)
	}
	fmt.Printf("%s: of %d kernels, %d give the same bits, and %d of those also times within 3%%, which %s\n", card, len(list), equal, alike, launch.AgainstTarget(alike >= 20, "20"))
}
