package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"
)

// route is one way for a compiler to come by a macro, and an edit that takes the macro from 0 to 1.
type route struct {
	name       string
	nvccOnly   bool
	needsWhole bool     // host code cannot be set aside
	text       string   // in the source
	options    []string // in the spec
	files      []string // pairs of a path and its content, or of a link and "-> target"
	edit       []string // the same
	variable   string   // an edit of the environment, in place of one of files
}

// In the texts, V stands for the route's own macro.
const zero, one = "#define V 0\n", "#define V 1\n"

var routes = []route{
	{name: "-I", text: "#include <plain.h>", options: []string{"-Ifirst", "-Isecond"},
		files: []string{"second/plain.h", zero}, edit: []string{"second/plain.h", one}},
	{name: "-Ia,b", text: "#include <comma.h>", options: []string{"-Ia,b"},
		files: []string{"b/comma.h", zero}, edit: []string{"b/comma.h", one}},
	{name: "#include_next", needsWhole: true, text: "#include <next.h>",
		files: []string{"first/next.h", "#include_next <next.h>\n", "second/next.h", zero}, edit: []string{"second/next.h", one}},
	{name: "a macro names the header", text: "#define QUOTE(x) #x\n#include QUOTE(named.h)",
		files: []string{"second/named.h", zero}, edit: []string{"second/named.h", one}},
	{name: "a new file hides one that a macro names", text: "#include QUOTE(deep/hidden.h)",
		files: []string{"second/deep/hidden.h", zero}, edit: []string{"first/deep/hidden.h", one}},
	{name: "a link is retargeted", text: "#include <link.h>",
		files: []string{"zero.h", zero, "one.h", one, "b/link.h", "-> ../zero.h"}, edit: []string{"b/link.h", "-> ../one.h"}},
	{name: "two paths to one file", text: "#include \"left/both.h\"\n#include \"right/both.h\"",
		files: []string{"left/both.h", "#include \"own.h\"\n", "right/both.h", "-> ../left/both.h", "left/own.h", "", "right/own.h", zero},
		edit:  []string{"right/own.h", one}},
	{name: "the second path to a #pragma once header is retargeted", text: "#include <once.h>\n#include <again.h>\n#ifndef V\n#define V 0\n#endif",
		files: []string{"b/once.h", "#pragma once\n", "b/again.h", "-> once.h", "b/other.h", one}, edit: []string{"b/again.h", "-> other.h"}},
	{name: "a pre-include", options: []string{"--pre-include=before.h"},
		files: []string{"b/before.h", "#include \"nested.h\"\n", "b/nested.h", zero}, edit: []string{"b/nested.h", one}},
	{name: "__has_include", needsWhole: true, text: "#define WANTED <maybe.h>\n#if __has_include(WANTED)\n#define V 1\n#else\n#define V 0\n#endif",
		edit: []string{"b/maybe.h", ""}},
	{name: "a new file hides the toolkit's", text: "#include <library_types.h>\n#ifndef V\n#define V 0\n#endif",
		edit: []string{"b/library_types.h", one}},

	{name: "<x.h> beside the source", nvccOnly: true, text: "#include <beside.h>",
		files: []string{"beside.h", zero}, edit: []string{"beside.h", one}},
	{name: "CPATH", nvccOnly: true, text: "#include <path.h>",
		files: []string{"cpath/path.h", zero}, edit: []string{"cpath/path.h", one}},
	{name: "CPLUS_INCLUDE_PATH", nvccOnly: true, text: "#include <plus.h>",
		files: []string{"cplus/plus.h", zero}, edit: []string{"cplus/plus.h", one}},
	{name: "-isystem", nvccOnly: true, text: "#include <system.h>", options: []string{"-isystem system"},
		files: []string{"v1/system.h", zero, "system", "-> v1"}, edit: []string{"v1/system.h", one}},
	{name: "the link to an -isystem folder is retargeted", nvccOnly: true, text: "#include <linked.h>", options: []string{"-isystem=current"},
		files: []string{"v2/linked.h", zero, "v3/linked.h", one, "current", "-> v2"}, edit: []string{"current", "-> v3"}},
	{name: "an options file", nvccOnly: true, options: []string{"--options-file flags.txt"},
		files: []string{"flags.txt", "-DV=0"}, edit: []string{"flags.txt", "-DV=1"}},

	// These come last, since --watch keeps the environment that it started with.
	{name: "NVCC_APPEND_FLAGS", nvccOnly: true, text: "#ifndef V\n#define V 0\n#endif", variable: "NVCC_APPEND_FLAGS=-DV=1"},
	{name: "NVCC_PREPEND_FLAGS", nvccOnly: true, text: "#ifndef V\n#define V 0\n#endif", variable: "NVCC_PREPEND_FLAGS=-DV=1"},
	{name: "NVCC_CCBIN", nvccOnly: true, needsWhole: true, text: "#ifndef V\n#define V 0\n#endif",
		files: []string{"host/g++", "#!/bin/sh\nexec g++ -DV=1 \"$@\"\n"}, variable: "NVCC_CCBIN=$WORK/host/g++"},
	{name: "another CPATH", nvccOnly: true, text: "#include <moved.h>",
		files: []string{"cpath/moved.h", zero, "later/moved.h", one}, variable: "CPATH=later:cpath"},
}

// quickNVCC leaves out the runtime's headers, which take most of nvcc's time.
var quickNVCC = []string{"-D__CUDA_RUNTIME_H__", "-D__global__=__attribute__((global))", "-D__device__=__attribute__((device))"}

// put makes files and links, each at a stroke.
func (d desk) put(pairs ...string) {
	d.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		path, next := d.path(pair[0]), d.path("next")
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if target, isLink := strings.CutPrefix(pair[1], "-> "); err == nil && isLink {
			err = os.Symlink(target, next)
		} else if err == nil {
			err = os.WriteFile(next, []byte(pair[1]), 0o777)
		}
		if err == nil {
			err = os.Rename(next, path)
		}
		if err != nil {
			d.Fatal(err)
		}
	}
}

// writeRoutes makes a spec whose kernel stores the sum of the routes' macros, and returns the routes with each V replaced.
func (d desk) writeRoutes(compiler string) (taken []route) {
	text, sum, options := "", "0", []string{}
	if compiler == "nvcc" {
		options = slices.Clone(quickNVCC)
	}
	// Without its host code, a source goes to NVRTC and still obeys all that nvcc would.
	aside := compiler == "aside"
	if aside {
		compiler, text = "nvrtc", "#include <vector>\n"
	}
	for i, r := range routes {
		if r.nvccOnly && compiler != "nvcc" && !aside || r.needsWhole && aside {
			continue
		}
		macro := fmt.Sprint("V", i)
		own := strings.NewReplacer("V ", macro+" ", "V=", macro+"=", "V\n", macro+"\n", "$WORK", d.dir).Replace
		r.files, r.edit, r.variable = slices.Clone(r.files), slices.Clone(r.edit), own(r.variable)
		for _, pairs := range [][]string{r.files, r.edit} {
			for k := range pairs {
				pairs[k] = own(pairs[k])
			}
		}
		d.put(r.files...)
		text, sum, options, taken = text+own(r.text)+"\n", sum+" + "+macro, append(options, r.options...), append(taken, r)
	}
	d.write("k.cu", text+"__global__ void k(int* y) { *y = "+sum+"; }\n")
	d.write("k.toml", fmt.Sprintf("source = 'k.cu'\ncompiler = '%s'\noptions = ['%s']\n", compiler, strings.Join(options, "', '"))+
		"buffers.y = {type = 'i32', size = 1, expect = '-1'}\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ['y']}]")
	return taken
}

// Each edit is made alone, since one that is seen would hide the others. Each way to run has a cache of its own.
func TestNoEditIsMissed(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{"nvrtc", "nvcc", "aside"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			if compiler == "nvcc" && kerftest.NVCC(t) == "" {
				t.Skip("there is no nvcc")
			}
			d := newDesk(t)
			taken := d.writeRoutes(compiler)
			serverCache := "KERF_CACHE=" + t.TempDir()
			d.with(serverCache).serve()
			d = d.with("CPATH=cpath", "CPLUS_INCLUDE_PATH="+d.path("cplus"))
			watcher := d.with("KERF_CACHE="+t.TempDir()).start("kerf", "run", "k.toml", "--watch")
			tune := []string{"tune", "k.toml", "--out", "r.jsonl", "--verbose"}
			for edits, r := range slices.Concat([]route{{name: "no edit"}}, taken) {
				t.Log(r.name)
				d.put(r.edit...)
				if r.variable != "" {
					d = d.with(r.variable)
				}
				want := fmt.Sprintf("got %d, expected -1", edits)
				if edits > 0 {
					d.expect(2, "the results in r.jsonl no longer hold", tune...)
				}
				d.expect(1, want, append(tune, "--fresh")...)
				d.expect(1, "resuming", tune...)
				d.with(serverCache).served(1, want, "k.toml")
				if r.variable == "" {
					d.await(watcher, want)
				}
			}
		})
	}
}

// A precompiled header and a head start both read headers before the request that uses them.
func TestServerSeesEditsToWhatItReadAhead(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.serve()
	d.put("inc/before.h", "#define BEFORE 0\n", "k.toml", "source = 'k.cu'\noptions = ['-Iinc', '--pre-include=before.h']\n"+
		"buffers.y = {type = 'i32', size = 1, expect = '-1'}\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ['y']}]")
	run := func(own, want int) {
		d.put("k.cu", fmt.Sprintf("#include <cuda/std/cstdint>\n__global__ void k(int* y) { *y = BEFORE + %d; }", own))
		d.served(1, fmt.Sprintf("got %d,", want), "k.toml")
	}
	for own := range 5 {
		run(own, own)
	}
	d.put("inc/before.h", "#define BEFORE 100\n")
	run(5, 105)
	run(6, 106)
	d.put("before.h", "#define BEFORE 200\n") // NVRTC first looks in the caller's folder
	run(6, 206)
	run(7, 207)
}

func TestWatchWaitsForAHeaderThatNVCCLacks(t *testing.T) {
	t.Parallel()
	if kerftest.NVCC(t) == "" {
		t.Skip("there is no nvcc")
	}
	d := newDesk(t).with("CPATH=lib")
	d.put("k.cu", "#include <outer.h>\n__global__ void k(int* y) { *y = V; }",
		"k.toml", "source = 'k.cu'\ncompiler = 'nvcc'\noptions = ['"+strings.Join(quickNVCC, "', '")+"']\n"+
			"buffers.y = {type = 'i32', size = 1, expect = '-1'}\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ['y']}]")
	watcher := d.start("kerf", "run", "k.toml", "--watch")
	d.await(watcher, "outer.h: No such file")
	d.put("lib/outer.h", "#include \"inner.h\"\n")
	d.await(watcher, "inner.h: No such file")
	d.put("lib/inner.h", one)
	d.await(watcher, "got 1,")
}
