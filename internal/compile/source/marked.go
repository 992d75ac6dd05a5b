package source

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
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

// PlainHeaders returns the user's headers by the names that include them, for a compiler that cannot read a byte-order mark.
// It is nil if none has one, or if a name stands for two files.
func (t *Tree) PlainHeaders() map[string]string {
	if !slices.ContainsFunc(t.headers, func(h header) bool { return h.marked }) {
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
			absolute, _ := filepath.Abs(h.path)
			plain[in.name] = "#line 1 " + strconv.Quote(absolute) + "\n" + h.text + "\n"
		}
	}
	return plain
}
