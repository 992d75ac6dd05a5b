package main

import (
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"kerf/bench/internal/launch"
)

var nvcc = flag.String("nvcc", "nvcc", "nvcc's path")

//go:embed host/host.cpp
var hostSource []byte

// host is a folder with the host program, and each case's cubins and steps.
type host string

func (h host) program() string { return filepath.Join(string(h), "host") }

func (h host) job(c *planted, version int) string {
	return filepath.Join(string(h), fmt.Sprintf("%s.%d", c.name, version))
}

// copySource gives a case its own copy of the header, so that a report of a line in there also names the case.
func (h host) copySource(c *planted) string {
	const header = "hopper.cuh"
	wrappers, err := os.ReadFile(filepath.Join(filepath.Dir(c.source), header))
	must(err)
	text, err := os.ReadFile(c.source)
	must(err)
	stem := filepath.Join(string(h), c.name)
	must(os.WriteFile(stem+".cuh", wrappers, 0o666))
	must(os.WriteFile(stem+".cu", bytes.Replace(text, []byte(header), []byte(c.name+".cuh"), 1), 0o666))
	return stem + ".cu"
}

func (h host) build(cases []*planted) {
	must(os.WriteFile(h.program()+".cpp", hostSource, 0o666))
	compiles := []*exec.Cmd{exec.Command(*nvcc, "-std=c++17", "-Xcompiler=-Wall,-Wextra,-Werror", "-o", h.program(), h.program()+".cpp")}
	for _, c := range cases {
		steps, err := hostSteps(c, filepath.Join(string(h), c.name))
		must(err)
		source := h.copySource(c)
		for _, version := range []int{twin, mistake} {
			cubin := h.job(c, version) + ".cubin"
			must(os.WriteFile(h.job(c, version), fmt.Appendf(nil, "load %q\n%s", cubin, steps), 0o666))
			compiles = append(compiles, exec.Command(*nvcc, "-cubin", "-gencode=arch=compute_90a,code=sm_90a", "-lineinfo",
				fmt.Sprint("-DMISTAKE=", version), "-o", cubin, source))
		}
	}
	inParallel(compiles, func(command *exec.Cmd) []byte {
		stdout, _ := launch.Timed(command, nil)
		return stdout
	})
}
