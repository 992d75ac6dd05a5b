package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

// code is one generated program. Its name is its pattern and then its options and bugs, joined by underscores.
type code struct {
	path, name, pattern string
	words               []string
}

func (c *code) has(word string) bool { return slices.Contains(c.words, word) }

const bugFree = "bug-free"

// bugs names the planted bugs, as in "guardBug+atomicBug".
func (c *code) bugs() string {
	bugs := slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return !strings.HasSuffix(word, "Bug") })
	if len(bugs) == 0 {
		return bugFree
	}
	return strings.Join(bugs, "+")
}

// listCodes leaves out those with an out-of-bounds bug, which is no race and would end a run before one.
func listCodes(folder string) (codes []*code, err error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*", "*.cu"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".cu")
		c := &code{path: path, name: name, pattern: filepath.Base(filepath.Dir(path)), words: strings.Split(name, "_")}
		if !c.has("boundsBug") {
			codes = append(codes, c)
		}
	}
	if len(codes) == 0 {
		return nil, fmt.Errorf("%s has no PATTERN/NAME.cu", folder)
	}
	return codes, nil
}

// sample takes codes from each pair of a pattern and its bugs in turn, so that no rare pair is left out.
func sample(codes []*code, n int, seed uint64) (taken []*code) {
	codes = slices.Clone(codes)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(codes), func(i, j int) { codes[i], codes[j] = codes[j], codes[i] })
	groups := map[string][]*code{}
	for _, c := range codes {
		key := c.pattern + " " + c.bugs()
		groups[key] = append(groups[key], c)
	}
	for round := 0; len(taken) < len(codes); round++ {
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			if round < len(groups[key]) {
				taken = append(taken, groups[key][round])
			}
		}
	}
	taken = taken[:min(n, len(taken))]
	slices.SortFunc(taken, func(a, b *code) int { return strings.Compare(a.name, b.name) })
	return taken
}

const (
	warpSize  = 32
	blockSize = 2 * warpSize
)

// team is how many threads share the work on one vertex.
func (c *code) team() int {
	switch {
	case c.has("block"):
		return blockSize
	case c.has("warp"):
		return warpSize
	}
	return 1
}

// blocks gives each vertex a team. A persistent code gets half as many, so that its loop goes round.
func (c *code) blocks(in *input) int {
	blocks := (in.vertices()*c.team() + blockSize - 1) / blockSize
	if c.has("persistent") {
		return (blocks + 1) / 2
	}
	return blocks
}
