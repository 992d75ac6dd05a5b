package cli

import (
	"bytes"
	"io"
	"os"
	"slices"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
)

// readsFunc is told of the files that a command reads, as they come to light. It may be nil.
type readsFunc = func(paths ...string)

// refuseOverwrite is an error if the file that flag names is one of the inputs, by any name.
func refuseOverwrite(flag, out string, inputs ...string) error {
	for _, in := range inputs {
		if outfile.Same(in, out) {
			return blame.Input.Errorf("%s would overwrite %s, which is being read: name another file", flag, in)
		}
	}
	return nil
}

func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// protect adds a check to reads: the command is aborted if it reads out, which flag would overwrite.
// Which sources, headers and data a spec needs shows only as its configurations are planned, and that comes before any write.
func (c *console) protect(flag, out string, reads readsFunc) readsFunc {
	if !isPlainFile(out) {
		return reads
	}
	var checked sync.Map
	return func(paths ...string) {
		for _, path := range paths {
			if _, known := checked.LoadOrStore(path, true); known {
				continue
			}
			if err := refuseOverwrite(flag, out, path); err != nil {
				c.abort(err)
			}
		}
		if reads != nil {
			reads(paths...)
		}
	}
}

// refuseResults keeps an export or a report from replacing results, which may have taken hours.
func refuseResults(out string) error {
	if !isPlainFile(out) {
		return nil
	}
	if f, err := result.Read(out); err == nil && len(f.Results) > 0 {
		return blame.Input.Errorf("--out would overwrite the results in %s: name another file", out)
	}
	return nil
}

// refuseFilesBehind is an error if out is a file that the results in f rest on. They were read from path.
func refuseFilesBehind(out string, f *result.File, path string, moreSpecs ...string) error {
	if !isPlainFile(out) {
		return nil
	}
	for _, specPath := range slices.Concat(moreSpecs, f.SpecPlaces(path)) {
		if !isPlainFile(specPath) {
			continue
		}
		for _, input := range tune.FilesBehind(f, specPath) {
			if outfile.Same(input, out) {
				return blame.Input.Errorf("--out would overwrite %s, which the results in %s rest on: name another file", input, path)
			}
		}
	}
	return nil
}

// startsWith tells a file that kerf wrote by its first words.
func startsWith(path, prefix string) bool {
	if !isPlainFile(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(prefix)))) // what cannot be read does not match
	return bytes.Equal(start, []byte(prefix))
}
