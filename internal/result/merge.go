package result

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
)

// Merge joins the files of one tuning, with one result for each configuration. The notes name what is missing.
// If out is given the results go there, and unless fresh is set those that it holds are among them.
func Merge(w workspace.Workspace, paths []string, out string, fresh bool) (merged *File, notes []string, err error) {
	if info, err := w.Stat(out); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !fresh {
		paths = append([]string{out}, paths...)
	}
	files, total := make([]*File, len(paths)), 0
	for i, path := range paths {
		if files[i], err = Read(w, path); err != nil {
			return nil, nil, err
		}
		files[i].ForgetKeys() // the merged file has its own
		total += len(files[i].Results)
	}
	if err := requireOneModel(paths, files); err != nil {
		return nil, nil, err
	}
	merged = &File{Header: files[0].Header, Results: make([]*Result, 0, total), index: make(map[keyDigest]int32, total)}
	merged.Inputs, merged.Shard = nil, nil
	for i, f := range files {
		if f.Command != "tune" {
			return nil, nil, blame.Input.Errorf("%s was not written by kerf tune --out", paths[i])
		} else if change := merged.describeChange(f.Header); change != "" {
			return nil, nil, blame.Input.Errorf("%s does not belong with %s: %s", paths[i], paths[0], change)
		}
		merged.addInputs(f.Header)
		for _, r := range f.Results {
			r.Card = cmp.Or(r.Card, f.Device.UUID)
			key := r.keyDigest()
			if earlier := merged.find(key); earlier == nil || precedence(r) >= precedence(earlier) {
				merged.put(r, key)
			}
		}
	}
	for _, results := range ByProblem(merged.Results) {
		resetMixedFinal(results)
	}
	if out != "" {
		err = merged.replace(w, out)
	}
	return merged, append(missing(paths, files), TimerNotes(paths, files)...), err
}

// Decided reports whether every problem's fastest result comes from a final.
func (f *File) Decided() bool {
	return !slices.ContainsFunc(ByProblem(f.Results), func(results []*Result) bool {
		var fastest *Result
		for _, r := range results {
			if r.CanWin() && (fastest == nil || r.Time.Median < fastest.Time.Median) {
				fastest = r
			}
		}
		return fastest != nil && !fastest.Finalist
	})
}

// precedence decides between two results of one configuration, where the order of the files does not.
func precedence(r *Result) int {
	switch {
	case r.Status == Timeout:
		return 0
	case !r.Status.Passed():
		return 3 // what has failed once is not to be trusted
	case r.Finalist || r.Energy != nil:
		return 2
	}
	return 1
}

// resetMixedFinal clears Finalist if the finalists were timed on different cards, so that they are timed again.
func resetMixedFinal(results []*Result) {
	first := slices.IndexFunc(results, func(r *Result) bool { return r.Finalist })
	if slices.ContainsFunc(results, func(r *Result) bool { return r.Finalist && r.Card != results[first].Card }) {
		for _, r := range results {
			r.Finalist = false
		}
	}
}

func requireOneModel(paths []string, files []*File) error {
	byModel := map[string][]string{}
	for i, f := range files {
		byModel[f.Device.Name] = append(byModel[f.Device.Name], paths[i])
	}
	if len(byModel) == 1 {
		return nil
	}
	var text strings.Builder
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		fmt.Fprintf(&text, "\n  %s: %s", model, human.List(byModel[model]))
	}
	return blame.Input.Errorf("times from different models of card cannot be ranked together; keep the files of one, and run the other shards again on that model:%s", &text)
}

func missing(paths []string, files []*File) (notes []string) {
	seen := map[int]map[int]bool{} // the indexes, by count
	for i, f := range files {
		if f.Loss != "" {
			notes = append(notes, f.Loss)
		}
		if f.Shard == nil {
			continue
		}
		if seen[f.Shard.Count] == nil {
			seen[f.Shard.Count] = map[int]bool{}
		}
		seen[f.Shard.Count][f.Shard.Index] = true
		if !f.Shard.Finished {
			notes = append(notes, fmt.Sprintf("%s is unfinished: the command that wrote it resumes it", paths[i]))
		}
	}
	for _, count := range slices.Sorted(maps.Keys(seen)) {
		var absent []string
		for index := range min(count, MostShards) {
			if !seen[count][index] {
				absent = append(absent, fmt.Sprintf("%d/%d", index, count))
			}
		}
		if absent != nil {
			notes = append(notes, "no file was given for shard "+human.List(absent))
		}
	}
	return notes
}

// MostShards is far above the size of any cluster's arrays.
const MostShards = 100_000
