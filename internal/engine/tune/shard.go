package tune

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/compile/reads"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
)

// Shard is one of Count disjoint parts of a tuning. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// of deals the configurations out in turn, from one problem to the next.
func (s Shard) of(whole []experiment.Problem) (problems []experiment.Problem, trials int) {
	turn := 0
	for _, p := range whole {
		own := experiment.Problem{Point: p.Point}
		for _, params := range p.Configurations {
			turn++
			if s.takes(turn - 1) {
				own.Configurations = append(own.Configurations, params)
			}
		}
		problems, trials = append(problems, own), trials+len(own.Configurations)
	}
	return problems, trials
}

func (s Shard) takes(turn int) bool { return s.Count == 0 || turn%s.Count == s.Index }

// share is the shard's part of a budget.
func (s Shard) share(budget int) int {
	if s.Count == 0 {
		return budget
	}
	return budget/s.Count + min(max(budget%s.Count-s.Index, 0), 1)
}

// digest is equal for tunings that try the same configurations of a spec. Shards' files hold it, so its text is fixed.
func (s Search) digest(r experiment.Request) string {
	var lists []string // the values of the parameters, which flags may replace, and the winners that pin them
	for _, version := range r.Spec.Versions() {
		for _, axis := range version.Params {
			lists = append(lists, axis.Values.String())
		}
	}
	if r.Best != nil {
		for _, results := range result.ByProblem(r.Best.Results) {
			if winner, found := result.Best(results); found {
				lists = append(lists, winner.Key())
				for _, best := range winner.Variants {
					lists = append(lists, best.Key())
				}
			}
		}
	}
	text := fmt.Sprintf("%s[%s] {%s {%d %s %g} %d %d %t} %s", r.Pins.Key(), strings.Join(lists, " "),
		s.Strategy, s.Budget.Count, s.Budget.Time, s.Budget.Fraction, s.Seed, s.Batch, s.Finalists, r.Timeout)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

func (t *tuning) openShard(trials int) error {
	if t.Journal == nil || t.Shard.Count == 0 {
		return nil
	}
	t.Journal.Shard = &result.Shard{Index: t.Shard.Index, Count: t.Shard.Count, Task: t.Search.digest(t.Request), Trials: trials, Files: map[string]string{}}
	return t.AmendJournal()
}

func (t *tuning) closeShard() error {
	if t.Journal == nil || t.Journal.Shard == nil {
		return nil
	}
	t.Journal.Shard.Finished = true
	return t.AmendJournal()
}

// Inspector judges the files of shards, with neither a device nor a compiler.
type Inspector struct {
	experiment.Request
	Search  Search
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
	if change := experiment.ChangedOnThisMachine(in.Spec, h.Inputs, in.states); change != "" {
		return false, result.Outdated(path, change)
	}
	if h.Shard == nil {
		return false, nil
	}
	for _, name := range slices.Sorted(maps.Keys(h.Shard.Files)) {
		if _, known := in.digests[name]; !known && filepath.IsAbs(name) {
			in.digests[name], _ = reads.Digest(in.Spec.Workspace, name)
		} else if !known {
			in.digests[name], _ = reads.Digest(in.Spec.Workspace, filepath.Join(filepath.Dir(in.Spec.Path), name))
		}
		if in.digests[name] != h.Shard.Files[name] {
			return false, result.Outdated(path, name+" has changed")
		}
	}
	return h.Shard.Finished && h.Shard.Task == in.Search.digest(in.Request), nil
}
