package spec

import (
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/base/suggest"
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

// ParseSpace reads a search-space file: an Axis for each of its directives.
func ParseSpace(path, text string) ([]Axis, error) {
	var known []string
	for _, d := range spaceDirectives {
		known = append(known, d.word)
	}
	rows, at := make([][]expr.Value, len(known)), Pos{File: path}
	for line := range strings.Lines(text) {
		at.Line++
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		i := slices.Index(known, words[0])
		if i < 0 {
			return nil, at.Errorf("a line cannot start with %s%s", quote(words[0]), suggest.Hint(words[0][:min(len(words[0]), 80)], known))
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
					return nil, at.Errorf("%s takes positive integers below 2**31, with spaces between, not %s", d.word, quote(word))
				}
				row = append(row, n)
			}
			rows[i] = append(rows[i], row)
			if len(rows[i]) > mostSpaceValues {
				return nil, at.Errorf("%s has over %s entries", d.word, human.Count(mostSpaceValues))
			}
		}
	}
	var axes []Axis
	for i, d := range spaceDirectives {
		if rows[i] == nil {
			return nil, Pos{File: path}.Errorf("it has no %s line: add %s", d.word, d.usage)
		}
		axes = append(axes, Axis{d.names, Expr{expr.Constant(rows[i]), Pos{File: path}, d.word}})
	}
	return axes, nil
}
