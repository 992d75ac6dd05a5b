// Package page writes result files as one web page.
package page

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/overwrite"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/result/report"
)

// Write makes a page of the files at paths. It returns the number of results on it, and its size.
func Write(w workspace.Workspace, paths []string, out string, listen event.Listener) (results int, bytes int64, err error) {
	if err := cmp.Or(overwrite.Refuse(w, "--out", out, paths...), overwrite.RefuseResults(w, out)); err != nil {
		return 0, 0, err
	}
	if !replaceable(w, out) {
		return 0, 0, blame.Input.Errorf("--out would overwrite %s, which is not a web page: name another file", out)
	}
	inputs, err := readInputs(w, paths, out, listen)
	if err != nil {
		return 0, 0, err
	}
	// They are counted first, so that their memory is free once the page has what it needs.
	for _, in := range inputs {
		results += len(in.Results)
	}
	page, err := report.HTML(inputs)
	if err != nil {
		return 0, 0, err
	} else if err := outfile.Write(w, out, page); err != nil {
		return 0, 0, err
	}
	return results, int64(len(page)), nil
}

const pageStart = "<!doctype html>"

// replaceable keeps a slip of the shell's completion from costing a source, a spec or a recording.
func replaceable(w workspace.Workspace, path string) bool {
	info, err := w.Stat(path)
	return err != nil || !info.Mode().IsRegular() || info.Size() == 0 || isNamedAsPage(w.Locate(path)) || overwrite.StartsWith(w, path, pageStart)
}

// isNamedAsPage goes by the name of the file itself, not by that of a link to it.
func isNamedAsPage(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && strings.HasPrefix(strings.ToLower(filepath.Ext(target)), ".htm")
}

// readInputs reads each file once, and joins the shards of a tuning that ran on one model of card.
func readInputs(w workspace.Workspace, paths []string, out string, listen event.Listener) (inputs []report.Input, err error) {
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		file, err := recording.Read(w, path)
		if err != nil {
			return nil, err
		}
		listen(event.Note{Text: file.Loss})
		if !overwrite.StartsWith(w, out, pageStart) {
			if err := overwrite.RefuseFilesBehind(w, out, file, path); err != nil {
				return nil, err
			}
		}
		if at := slices.IndexFunc(inputs, func(in report.Input) bool { return siblings(in.File, file) }); at >= 0 {
			inputs[at].Paths = append(inputs[at].Paths, path)
		} else {
			inputs = append(inputs, report.Input{Workspace: w, Paths: []string{path}, File: file})
		}
	}
	for i, in := range inputs {
		if in.Shard != nil {
			merged, missing, err := result.Merge(w, in.Paths, "", false)
			if err != nil {
				return nil, err
			}
			inputs[i].File, merged.Remarks = merged, missing
		}
	}
	return inputs, nil
}

func siblings(a, b *result.File) bool {
	return a.Shard != nil && b.Shard != nil && a.Shard.Task == b.Shard.Task &&
		a.Device.Name == b.Device.Name && a.SpecDigest == b.SpecDigest && a.Compiler == b.Compiler
}
