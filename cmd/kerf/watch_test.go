package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"
)

func TestWatch(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const spec = "source = 'k.cu'\nbuffers.y = {type = 'i32', size = 1, expect = '1'}\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ['y']}]"
	d.write("k.toml", spec)
	d.write("k.cu", "#include \"value.h\"\n__global__ void k(int* y) { *y = VALUE; }")
	p := d.start("kerf", "run", "k.toml", "--watch")
	runs := 0
	next := func(want string) {
		t.Helper()
		runs++
		const end = "watching for a save"
		eventually(t, "the next run ends", func() bool { return strings.Count(p.said.String(), end) >= runs })
		if latest := strings.Split(p.said.String(), end)[runs-1]; !regexp.MustCompile(want).MatchString(latest) {
			t.Fatalf("run %d: want %s in:\n%s", runs, want, p.said)
		}
	}
	save := func(name, text string) {
		d.write("new", text)
		os.Rename(d.path("new"), d.path(name))
	}
	next(`compile_error: k.cu:1.*value\.h`)
	save("value.h", "#define VALUE 2")
	next(`run 2: wrong; previous: compile_error`)
	save("value.h", "#define VALUE 1")
	next(`run 3: (ok|[\d.]+ µs); previous: wrong`)
	save("k.toml", spec+"\nnonsense")
	next(`kerf: k.toml:4: `)
	save("k.toml", spec)
	if kerftest.WantGPU() {
		next(`run 5: [\d.]+ µs; previous: [\d.]+ µs, now .*; best before: [\d.]+ µs in run 3, now `)
	} else {
		next(`run 5: ok; previous: ok`)
	}
	d.write("k.cu", "__global__ void k(int* y) {}")
	next(`y\[0\] was never written`)
}
