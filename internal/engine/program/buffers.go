package program

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kerf/internal/ptx"
	"kerf/internal/record"
	"kerf/internal/record/capture"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
	"kerf/internal/trial/job"
)

// describeBuffers names each buffer after the first parameter that points to it, and gives it the type of the first that may write it.
func (r *replay) describeBuffers() {
	for _, b := range r.buffers {
		b.name, b.element, b.starts = "", dtype.Type{}, map[int64]bool{}
	}
	var taken []string
	claim := func(name string) string {
		for !expr.IsName(name) || slices.Contains(taken, name) {
			name = strings.Map(keepWordCharacters, name) + "_"
		}
		taken = append(taken, name)
		return name
	}
	for i := range r.params {
		r.params[i].name = claim(cmp.Or(r.params[i].name, fmt.Sprint("arg", i+1)))
	}
	for _, writable := range []bool{true, false} {
		for i, p := range r.params {
			if strings.HasPrefix(p.Type, "const ") != writable {
				r.describeTargets(i, writable, claim)
			}
		}
	}
	for i, b := range r.buffers {
		if b.name == "" && b.Symbol != "" {
			b.name = claim(ptx.SourceName(b.Symbol))
		} else if b.name == "" {
			b.name = claim(fmt.Sprint("memory", i+1))
		}
		isAligned := func(offset int64) bool { return offset%int64(b.element.Size) == 0 }
		// An address that is taken for a float could look near enough to a wrong one.
		if b.element.Size == 0 || !isAligned(b.Bytes) || b.HoldsPointers && b.changes() || slices.ContainsFunc(slices.Collect(maps.Keys(b.starts)), func(offset int64) bool { return !isAligned(offset) }) {
			b.element, _ = dtype.Named("u8")
		}
	}
}

func keepWordCharacters(c rune) rune {
	if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
		return c
	}
	return '_'
}

// describeTargets takes the buffers that one argument points into.
func (r *replay) describeTargets(arg int, writable bool, claim func(string) string) {
	p := r.params[arg]
	for at, word := range record.Words(r.Args[arg]) {
		b, offset := r.bufferAt(word)
		if b == nil {
			continue
		}
		b.starts[offset] = b.starts[offset] || writable
		if b.name == "" && len(r.Args[arg]) == 8 {
			b.name = p.name
		} else if b.name == "" {
			b.name = claim(fmt.Sprintf("%s_%d", p.name, at))
		}
		if b.element.Size > 0 {
			continue
		}
		b.element, _ = job.ElementOf(p.Pointee)
		if m := r.mapAt(arg, at); m != nil {
			b.element, _ = dtype.Named(m.Type)
		}
	}
}

// mapAt returns the tensor map at an offset of an argument, or nil.
func (r *replay) mapAt(arg, at int) *capture.Map {
	if i := slices.IndexFunc(r.Maps, func(m capture.Map) bool { return m.Arg == arg && m.At == at }); i >= 0 {
		return &r.Maps[i]
	}
	return nil
}
