package source

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strconv"
)

// inclusion is a header of the user's, under one of the names that it is included by.
type inclusion struct {
	name, resolved string
}

func hasByteOrderMark(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 3))
	return slices.ContainsFunc([]string{"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}, func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) })
}

// HasGivenHeaders reports whether the request holds the text of one of the user's headers.
func (t *Tree) HasGivenHeaders() bool {
	return slices.ContainsFunc(t.headers, func(h header) bool { return h.given })
}

// PlainHeaders returns the user's headers by the names that include them, if the compiler cannot read one from
// the disk: because the request holds its text, or because it has a byte-order mark. It is nil if a name stands for two files.
func (t *Tree) PlainHeaders() map[string]string {
	if !slices.ContainsFunc(t.headers, func(h header) bool { return h.marked || h.given }) {
		return nil
	}
	// One that is served from memory no longer finds its neighbours, so all are.
	plain, files := map[string]string{}, map[string]string{}
	for _, in := range t.inclusions {
		if known, seen := files[in.name]; seen && known != in.resolved {
			return nil
		}
		files[in.name] = in.resolved
		first := t.inclusions[slices.IndexFunc(t.inclusions, func(other inclusion) bool { return other.resolved == in.resolved })]
		plain[in.name] = `#include "` + first.name + "\"\n"
		if h := t.headers[slices.IndexFunc(t.headers, func(h header) bool { return h.resolved == in.resolved })]; first.name == in.name {
			plain[in.name] = "#line 1 " + strconv.Quote(t.Workspace.Abs(h.path)) + "\n" + h.text + "\n"
		}
	}
	return plain
}
