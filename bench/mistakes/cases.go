package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// kinds are the prefixes of the cases' names, in the order of the score's rows.
var kinds = []string{"bulk", "wgmma", "proxy", "mbarrier", "cluster", "global", "unset"}

// The values of the parameter MISTAKE.
const (
	twin = iota
	mistake
)

// planted is a mistake and its correct twin.
type planted struct {
	name, kind   string
	spec, source string
	marked       []int // lines of the source
}

func readCases(folder string, filter *regexp.Regexp) (cases []*planted, err error) {
	specs, err := filepath.Glob(filepath.Join(folder, "*.toml"))
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		stem := strings.TrimSuffix(spec, ".toml")
		c := &planted{name: filepath.Base(stem), spec: spec, source: stem + ".cu"}
		if !filter.MatchString(c.name) {
			continue
		}
		c.kind, _, _ = strings.Cut(c.name, "-")
		if !slices.Contains(kinds, c.kind) {
			return nil, fmt.Errorf("%s: the name must start with one of %v", spec, kinds)
		}
		if c.marked, err = markedLines(c.source); err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case in %s matches %q", folder, filter)
	}
	return cases, nil
}

func markedLines(source string) (marked []int, err error) {
	text, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		if strings.HasSuffix(line, "// here") {
			marked = append(marked, i+1)
		}
	}
	if len(marked) == 0 {
		return nil, fmt.Errorf(`%s: no line ends in "// here"`, source)
	}
	return marked, nil
}

var place = regexp.MustCompile(`([\w-]+)\.cu:(\d+)`)

// namedIn reports whether a message names one of the marked lines.
func (c *planted) namedIn(message string) bool {
	return slices.ContainsFunc(place.FindAllStringSubmatch(message, -1), func(match []string) bool {
		line, err := strconv.Atoi(match[2])
		return err == nil && match[1] == c.name && slices.Contains(c.marked, line)
	})
}
