package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/kerftest"
)

// TestDocs runs the manual's shell examples, and its spec.
func TestDocs(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	if err := os.CopyFS(d.path("examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	ran := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```(sh|toml)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if block[1] == "toml" {
				d.write("examples/relu/manual.toml", block[2])
				d.expect(0, " ok ", "run", "examples/relu/manual.toml", "--set", "n=4096")
				continue
			}
			for line := range strings.Lines(block[2]) {
				command, comment, _ := strings.Cut(strings.TrimPrefix(line, "bin/"), "#")
				if words := strings.Fields(command); len(words) > 0 && words[0] == "kerf" && (kerftest.WantGPU() || !strings.Contains(comment, "needs a GPU")) {
					d.expect(0, "", words[1:]...)
					ran++
				}
			}
		}
	}
	if ran < 6 {
		t.Errorf("only %d examples were found", ran)
	}
}
