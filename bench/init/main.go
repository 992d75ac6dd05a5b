// Command init runs kerf init and then kerf run, on the emulator, for every kernel in each corpus.
//
//	go run ./bench/init -kerf bin/kerf [-I FOLDER]... CORPUS...
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

var (
	program = flag.String("kerf", "bin/kerf", "the program")
	only    = flag.String("only", "", "take only the kernels whose FILE:NAME matches this `PATTERN`")
	keep    = flag.String("keep", "", "keep the specs and the compile cache in this `FOLDER`; times are then not those of a first use")
)

type verdict string

const (
	works   verdict = "works"
	inPart  verdict = "in part" // it works, and the spec says that an output is written only in part or that a buffer is not used
	refused verdict = "refused"
	failed  verdict = "FAILED"
)

// outcome is how one kernel fared.
type outcome struct {
	verdict
	why       string
	wall, cpu time.Duration // of kerf init
}

func main() {
	var includes []string
	flag.Func("I", "a `FOLDER` of headers, for every corpus", func(dir string) error {
		includes = append(includes, dir)
		return nil
	})
	flag.Parse()
	pattern, err := regexp.Compile(*only)
	if err != nil || flag.NArg() == 0 {
		log.Fatal("give the corpora's folders, and to -only a regular expression")
	}
	folder := *keep
	if folder == "" {
		if folder, err = os.MkdirTemp("", "kerf-init"); err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(folder)
	}
	var rows []string
	var all []outcome
	for _, corpus := range flag.Args() {
		var outcomes []outcome
		kernels, includes := listKernels(filepath.Clean(corpus), includes)
		for _, k := range kernels {
			if !pattern.MatchString(k.file + ":" + k.name) {
				continue
			}
			o := try(k, includes, folder)
			fmt.Printf("%-7s %5.1f s  %s:%s  %s\n", o.verdict, o.wall.Seconds(), strings.TrimPrefix(k.file, corpus), k.name, o.why)
			outcomes = append(outcomes, o)
		}
		rows, all = append(rows, summary(corpus, outcomes)), append(all, outcomes...)
	}
	fmt.Println("\n| Corpus | Kernels | Refused | Work | Share | Of those, in part | Median init | Its CPU time |\n|---|---|---|---|---|---|---|---|")
	fmt.Println(strings.Join(rows, "") + summary("All", all))
}

func summary(name string, outcomes []outcome) string {
	if len(outcomes) == 0 {
		return ""
	}
	counts := map[verdict]int{}
	var walls, cpus []time.Duration
	for _, o := range outcomes {
		counts[o.verdict]++
		walls, cpus = append(walls, o.wall), append(cpus, o.cpu)
	}
	good := counts[works] + counts[inPart]
	return fmt.Sprintf("| %s | %d | %d | %d | %.0f%% | %d | %.1f s | %.1f s |\n", name, len(outcomes), counts[refused], good,
		100*float64(good)/float64(max(len(outcomes)-counts[refused], 1)), counts[inPart], launch.Median(walls).Seconds(), launch.Median(cpus).Seconds())
}

// try shares one cache among the kernels, which holds kerf's own kernels after the first. Each kernel is still compiled anew.
func try(k *kernel, includes []string, folder string) (o outcome) {
	spec := filepath.Join(folder, strings.TrimSuffix(filepath.Base(k.file), filepath.Ext(k.file))+"."+strings.ReplaceAll(k.name, ":", "_")+".toml")
	args := []string{"init", k.file, "--kernel", k.name, "--out", spec, "--force"}
	for _, dir := range includes {
		args = append(args, "-I", dir)
	}
	started := time.Now()
	_, complaint, state := kerf(folder, args...)
	o.wall, o.cpu = time.Since(started), state.UserTime()+state.SystemTime()
	if !state.Success() {
		o.verdict, o.why = failed, "init: "+complaint
		return o
	}
	stdout, complaint, _ := kerf(folder, "run", spec, "--device", "cpu", "--json")
	text, _ := os.ReadFile(spec)
	var report result.Report
	if err := json.Unmarshal(stdout, &report); err != nil || len(report.Results) == 0 {
		o.verdict, o.why = failed, "run: "+complaint
	} else {
		o.verdict, o.why = judge(report.Results[0], string(text))
	}
	return o
}

func kerf(folder string, args ...string) (stdout []byte, complaint string, state *os.ProcessState) {
	var stderr bytes.Buffer
	command := exec.Command(*program, args...)
	command.Env, command.Stderr = append(os.Environ(), "KERF_CACHE="+filepath.Join(folder, "cache"), "KERF_SOCKET="+filepath.Join(folder, "no-server")), &stderr
	stdout, err := command.Output()
	if command.ProcessState == nil {
		log.Fatal(err)
	}
	_, complaint, _ = strings.Cut(stderr.String(), "kerf: ")
	return stdout, strings.Join(strings.Fields(cmp.Or(complaint, stderr.String())), " "), command.ProcessState
}

var (
	bufferTable = regexp.MustCompile(`(?m)^\[buffers\.(\w+)\].*\n(?:.+\n)*`)
	writtenList = regexp.MustCompile(`the launches write (.*), for which`)
)

// judge goes by what kerf run saw: each output of the spec must have changed, and a kernel with buffers must have an output.
func judge(r *result.Result, spec string) (verdict, string) {
	switch {
	case r.Status == result.Unsupported:
		return refused, r.Message
	case !r.Status.Passed():
		return failed, fmt.Sprint(r.Status, ": ", r.Message)
	case slices.ContainsFunc(r.Notes, func(note string) bool { return strings.HasSuffix(note, "never written") }):
		return failed, strings.Join(r.Notes, "; ")
	}
	var written []string
	if match := writtenList.FindStringSubmatch(r.Message); match != nil {
		written = strings.Split(match[1], " and ")
	}
	buffers := bufferTable.FindAllStringSubmatch(spec, -1)
	for _, b := range buffers {
		if strings.Contains(b[0], "# expect") && !slices.Contains(written, b[1]) {
			return failed, b[1] + " did not change"
		}
	}
	switch {
	case buffers != nil && written == nil:
		return failed, "it wrote nothing"
	case strings.Contains(spec, "only part of it") || strings.Contains(spec, "did not use it"):
		return inPart, ""
	}
	return works, ""
}
