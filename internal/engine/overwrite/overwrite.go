// Package overwrite keeps a command from writing over a file that it rests on, or that would be costly to lose.
package overwrite

import (
	"io"
	"os"
	"slices"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/result"
)

// Refuse is an error if out, which flag names, is one of the inputs by any name.
func Refuse(w workspace.Workspace, flag, out string, inputs ...string) error {
	for _, in := range inputs {
		if outfile.Same(w, in, out) {
			return blame.Input.Errorf("%s would overwrite %s, which is being read: name another file", flag, in)
		}
	}
	return nil
}

// Guard adds a check to reads, which may be nil: abort gets an error if the command reads out, which flag would overwrite.
// Which sources, headers and data a spec needs shows only as its configurations are planned, and that comes before any write.
func Guard(w workspace.Workspace, flag, out string, abort func(error), reads func(paths ...string)) func(paths ...string) {
	if !w.IsPlainFile(out) {
		return reads
	}
	var checked sync.Map
	return func(paths ...string) {
		for _, path := range paths {
			if _, known := checked.LoadOrStore(path, true); known {
				continue
			}
			if err := Refuse(w, flag, out, path); err != nil {
				abort(err)
			}
		}
		if reads != nil {
			reads(paths...)
		}
	}
}

// RefuseResults keeps an export or a report from replacing results, which may have taken hours.
func RefuseResults(w workspace.Workspace, out string) error {
	if !w.IsPlainFile(out) {
		return nil
	}
	if f, err := result.Read(w, out); err == nil && len(f.Results) > 0 {
		return blame.Input.Errorf("--out would overwrite the results in %s: name another file", out)
	}
	return nil
}

// RefuseFilesBehind is an error if out is a file that the results in f rest on. They were read from path.
func RefuseFilesBehind(w workspace.Workspace, out string, f *result.File, path string, moreSpecs ...string) error {
	if !w.IsPlainFile(out) {
		return nil
	}
	for _, specPath := range slices.Concat(moreSpecs, f.SpecPlaces(path)) {
		if !w.IsPlainFile(specPath) {
			continue
		}
		for _, input := range filesBehind(w, f, specPath) {
			if outfile.Same(w, input, out) {
				return blame.Input.Errorf("--out would overwrite %s, which the results in %s rest on: name another file", input, path)
			}
		}
	}
	return nil
}

// StartsWith tells a file that kerf wrote by its first words.
func StartsWith(w workspace.Workspace, path, prefix string) bool {
	if !w.IsPlainFile(path) {
		return false
	}
	file, err := os.Open(w.Locate(path))
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(prefix)))) // what cannot be read does not match
	return string(start) == prefix
}
