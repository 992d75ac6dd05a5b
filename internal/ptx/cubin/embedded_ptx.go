package cubin

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"kerf/internal/ptx"
)

// PTX returns the text that -lineinfo leaves in a cubin, or nil. That text has a blank line in place of each .loc,
// which this puts back by joining the two line tables. The lines keep their numbers, so the tables still fit.
func (f *File) PTX() []byte {
	text := f.data(".nv_debug_ptx_txt")
	if len(text) == 0 {
		return nil
	}
	lines := strings.Split(string(text), "\x00")
	// The debug sections have lost their content, and come last.
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, ".section") }); at >= 0 {
		lines = lines[:at]
	}
	places := f.placesOfPTXLines()
	files := map[string]int{}
	for _, number := range slices.Sorted(maps.Keys(places)) {
		if number < 1 || number > len(lines) {
			continue
		}
		blank := number - 1
		for blank > 0 && lines[blank] != "" && !strings.HasPrefix(lines[blank], ".loc ") {
			blank--
		}
		if lines[blank] != "" || !isInBody(lines[blank:number]) {
			continue
		}
		place := places[number]
		if files[place.file] == 0 {
			files[place.file] = len(files) + 1
		}
		lines[blank] = fmt.Sprintf(".loc %d %d 0", files[place.file], place.line)
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		lines = append(lines, fmt.Sprintf(".file %d %q", files[file], file))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// isInBody reports whether these lines, which end in one that has code, all lie inside a function.
func isInBody(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, ".entry") || strings.Contains(line, ".func") })
}

// placesOfPTXLines gives a line of PTX the user's line of the first machine instruction that came of it.
func (f *File) placesOfPTXLines() map[int]row {
	places := map[int]row{}
	sources := f.rowsBySection(sourceLineSection)
	for section, rows := range f.rowsBySection(ptxLineSection) {
		for _, r := range rows {
			if _, known := places[r.line]; known {
				continue
			}
			// Inlined code has a row for each caller at the same offset, the innermost last.
			earlier := sources[section][:sort.Search(len(sources[section]), func(i int) bool { return sources[section][i].offset > r.offset })]
			for _, source := range slices.Backward(earlier) {
				if source.offset != earlier[len(earlier)-1].offset {
					break
				} else if source.line > 0 && !ptx.IsLibraryFile(source.file) {
					places[r.line] = source
					break
				}
			}
		}
	}
	return places
}
