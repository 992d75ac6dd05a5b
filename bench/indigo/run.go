package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/result"
)

// run is one code on the emulator.
type run struct {
	*code
	reached bool // the input reaches a planted race
	args    []string
	program *result.Program
	matches bool // the program says that its kernel agrees with its serial code
}

func (r *run) emulate(in *input) {
	flags := []string{"run", "--device", "cpu", "-I", *include, r.path}
	own := []string{"--", *graphPath, strconv.Itoa(blockSize), strconv.Itoa(r.blocks(in))}
	r.args = slices.Concat(flags, own)
	command := exec.Command(*kerf, slices.Concat(flags, []string{"--json"}, own)...)
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	var report result.Report
	if json.Unmarshal(stdout, &report) != nil || report.Program == nil {
		log.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	// Under --json the program's output goes to stderr.
	r.program, r.matches = report.Program, strings.Contains(stderr.String(), "result matches serial code")
}

var race = regexp.MustCompile(`\brace\b`)

// foundRace is false of a fault of another kind, such as one that a lost update leads to.
func (r *run) foundRace() bool {
	return r.program.Status == result.Fault && race.MatchString(r.program.Message)
}

func (r *run) print(label string) {
	fmt.Printf("%s %s: %s %s\n  %s %s\n", label, r.name, r.program.Status, r.program.Message, *kerf, strings.Join(r.args, " "))
}
