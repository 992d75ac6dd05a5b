// Package searchspace reads the search-space files of NVIDIA's Tile autotuner.
package searchspace

import (
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/base/suggest"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
)

// mostSpaceValues is for each directive of a search-space file.
const mostSpaceValues = 10_000

// spaceDirectives are the lines of the search-space files of NVIDIA's Tile autotuner.
var spaceDirectives = []struct {
	word, usage string
	names       []string
}{
	{"tile", "tile M N K", []string{"TILE_BLOCK_M", "TILE_BLOCK_N", "TILE_BLOCK_K"}},
	{"load_latency", "load_latency VALUE…", []string{"LOAD_LATENCY"}},
	{"store_latency", "store_latency VALUE…", []string{"STORE_LATENCY"}},
}

// Parse reads a search-space file: an Axis for each of its directives.
func Parse(path, text string) ([]spec.Axis, error) {
	var known []string
	for _, d := range spaceDirectives {
		known = append(known, d.word)
	}
	rows, at := make([][]expr.Value, len(known)), spec.Pos{File: path}
	for line := range strings.Lines(text) {
		at.Line++
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		i := slices.Index(known, words[0])
		if i < 0 {
			return nil, at.Errorf("a line cannot start with %s%s", spec.Quote(words[0]), suggest.Hint(words[0][:min(len(words[0]), 80)], known))
		}
		d, words := spaceDirectives[i], words[1:]
		if len(words) == 0 || len(d.names) > 1 && len(words) != len(d.names) {
			return nil, at.Errorf("%s has %s: write %s, with spaces between", d.word, human.Of(len(words), "value"), d.usage)
		}
		for group := range slices.Chunk(words, len(d.names)) {
			var row []expr.Value
			for _, word := range group {
				n, err := strconv.ParseInt(word, 10, 32)
				if err != nil || n <= 0 {
					return nil, at.Errorf("%s takes positive integers below 2**31, with spaces between, not %s", d.word, spec.Quote(word))
				}
				row = append(row, n)
			}
			rows[i] = append(rows[i], row)
			if len(rows[i]) > mostSpaceValues {
				return nil, at.Errorf("%s has over %s entries", d.word, human.Count(mostSpaceValues))
			}
		}
	}
	var axes []spec.Axis
	for i, d := range spaceDirectives {
		if rows[i] == nil {
			return nil, spec.Pos{File: path}.Errorf("it has no %s line: add %s", d.word, d.usage)
		}
		axes = append(axes, spec.Axis{Names: d.names, Values: spec.Expr{Expr: expr.Constant(rows[i]), Pos: spec.Pos{File: path}, Key: d.word}})
	}
	return axes, nil
}

// Apply puts the axes of a search-space file ahead of a spec's own.
func Apply(s *spec.Spec, path, text string) error {
	axes, err := Parse(path, text)
	if err != nil {
		return err
	}
	return s.UseAxes(axes)
}
