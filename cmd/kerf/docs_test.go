package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"
)

// TestDocs runs the manual's shell examples, and its spec. A block that has a name is saved under it.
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
		for _, block := range regexp.MustCompile("(?s)```(sh|toml|\\w+ [\\w.]+)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if _, name, named := strings.Cut(block[1], " "); named {
				d.write(name, block[2])
				continue
			} else if block[1] == "toml" {
				d.write("examples/relu/manual.toml", block[2])
				d.expect(0, " ok ", "run", "examples/relu/manual.toml", "--set", "n=4096")
				continue
			}
			for line := range strings.Lines(block[2]) {
				command, comment, _ := strings.Cut(strings.TrimPrefix(line, "bin/"), "#")
				lacking := !kerftest.WantGPU() && strings.Contains(comment, "needs a GPU") || kerftest.NVCC(t) == "" && strings.Contains(comment, "needs nvcc")
				if words := strings.Fields(command); len(words) > 0 && words[0] == "kerf" && !lacking {
					d.expect(0, "", words[1:]...)
					ran++
				}
			}
		}
	}
	if ran < 30 {
		t.Errorf("only %d examples were found", ran)
	}
}

func TestLinks(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target, err := text, error(nil)
			if link[1] != "" {
				target, err = os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			}
			anchors := strings.ReplaceAll(regexp.MustCompile(`[^\w\n# -]`).ReplaceAllString(strings.ToLower(string(target)), ""), " ", "-")
			if err != nil || link[2] != "" && !strings.Contains(anchors, "#-"+link[2]+"\n") {
				t.Errorf("%s links to %s#%s, which is not there", page, link[1], link[2])
			}
		}
	}
}

func TestDesignNamesFilesThatExist(t *testing.T) {
	text, _ := os.ReadFile("../../docs/design.md")
	paths := regexp.MustCompile("`((?:"+strings.Join(layers, "|")+`)/[\w./]+)`+"`").FindAllStringSubmatch(string(text), -1)
	for _, path := range paths {
		if _, err := os.Stat("../../internal/" + path[1]); err != nil {
			t.Error(err)
		}
	}
	if len(paths) < 20 {
		t.Errorf("only %d paths were found", len(paths))
	}
}
