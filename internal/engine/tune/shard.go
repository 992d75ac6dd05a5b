package tune

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"kerf/internal/compile/reads"
	"kerf/internal/result"
)

// Shard is one of Count disjoint parts of a tuning. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// of deals the configurations out in turn, from one problem to the next.
func (s Shard) of(whole []item) (items []item, trials int) {
	turn := 0
	for _, it := range whole {
		own := item{problem: it.problem}
		for _, params := range it.configs {
			turn++
			if s.takes(turn - 1) {
				own.configs = append(own.configs, params)
			}
		}
		items, trials = append(items, own), trials+len(own.configs)
	}
	return items, trials
}

func (s Shard) takes(turn int) bool { return s.Count == 0 || turn%s.Count == s.Index }

// share is the shard's part of a budget.
func (s Shard) share(budget int) int {
	if s.Count == 0 {
		return budget
	}
	return budget/s.Count + min(max(budget%s.Count-s.Index, 0), 1)
}

// task is equal for requests that try the same configurations of a spec.
func (r Request) task() string {
	var lists []string // the values of the parameters, which flags may replace, and the winners that pin them
	for _, axis := range r.Spec.Params {
		lists = append(lists, axis.Values.String())
	}
	if r.Best != nil {
		for _, results := range result.ByProblem(r.Best.Results) {
			if winner, found := result.Best(results); found {
				lists = append(lists, winner.Key())
			}
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.Pins.Key(), lists, r.Search, r.Timeout)))
}

func (l *loop) openShard(trials int) error {
	if l.journal == nil || l.Shard.Count == 0 {
		return nil
	}
	l.journal.Shard = &result.Shard{Index: l.Shard.Index, Count: l.Shard.Count, Task: l.task(), Trials: trials, Files: map[string]string{}}
	return l.amendJournal()
}

func (l *loop) closeShard() error {
	if l.journal == nil || l.journal.Shard == nil {
		return nil
	}
	l.journal.Shard.Finished = true
	return l.amendJournal()
}

// addFiles gives a digest to each file that has none. That of one which is not there is "".
func (l *loop) addFiles(files map[string]string) {
	if l.Bundle != "" {
		path, _ := filepath.Abs(l.Bundle)
		files[path], _ = reads.Digest(path)
		return
	}
	in := l.inputs
	for path, digest := range in.data {
		files[in.name(path)] = digest
	}
	for tree := range in.sources {
		for _, path := range tree.Files() {
			if _, known := files[in.name(path)]; !known {
				files[in.name(path)], _ = reads.Digest(path)
			}
		}
	}
}

// Inspector judges the files of shards, with neither a device nor a compiler.
type Inspector struct {
	Request
	digests map[string]string
	states  reads.Set
}

// Finished reports whether a file holds all that its shard is asked for. It is an error if its results no longer hold.
func (in *Inspector) Finished(path string, h result.Header) (bool, error) {
	if h.SpecDigest != in.Spec.Digest {
		return false, result.Outdated(path, "the spec has changed")
	}
	if in.digests == nil {
		in.digests, in.states = map[string]string{}, reads.Set{}
	}
	if change := projectOf(in.Spec).change(onThisMachine(h.Inputs), in.states); change != "" {
		return false, result.Outdated(path, change)
	}
	if h.Shard == nil {
		return false, nil
	}
	for _, name := range slices.Sorted(maps.Keys(h.Shard.Files)) {
		if _, known := in.digests[name]; !known && filepath.IsAbs(name) {
			in.digests[name], _ = reads.Digest(name)
		} else if !known {
			in.digests[name], _ = reads.Digest(filepath.Join(filepath.Dir(in.Spec.Path), name))
		}
		if in.digests[name] != h.Shard.Files[name] {
			return false, result.Outdated(path, name+" has changed")
		}
	}
	return h.Shard.Finished && h.Shard.Task == in.task(), nil
}
