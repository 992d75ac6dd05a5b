package result

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"kerf/internal/base/workspace"
)

// Siblings reads the files that the other shards of a tuning write beside a Journal, with the same extension.
type Siblings struct {
	journal *Journal
	own     Shard
	seen    map[string]os.FileInfo
}

// Siblings takes the Journal's own Shard, which its header need not hold yet.
func (j *Journal) Siblings(own Shard) *Siblings {
	return &Siblings{j, own, map[string]os.FileInfo{}}
}

// Changed returns all the results of each file that has changed since the last call.
// A file that cannot be read is passed over: it is another process's, which reports its own errors.
func (s *Siblings) Changed() (results []*Result) {
	if s.journal.syncer == nil {
		return nil
	}
	own := s.journal.workspace.Locate(s.journal.path)
	entries, _ := os.ReadDir(filepath.Dir(own))
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(own), entry.Name())
		if filepath.Ext(path) != filepath.Ext(own) || !s.hasChanged(path) || !s.isSibling(path) {
			continue
		}
		if f, err := Read(workspace.Workspace{}, path); err == nil {
			results = append(results, f.Results...)
		}
	}
	return results
}

func (s *Siblings) hasChanged(path string) bool {
	now, err := os.Stat(path)
	if err != nil || !now.Mode().IsRegular() {
		return false
	}
	before := s.seen[path]
	s.seen[path] = now
	return before == nil || before.Size() != now.Size() || before.ModTime() != now.ModTime()
}

// isSibling reads only the header, since an unrelated file may be huge.
func (s *Siblings) isSibling(path string) bool {
	const longestHeader = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var h Header
	if json.NewDecoder(io.LimitReader(file, longestHeader)).Decode(&h) != nil || h.Shard == nil {
		return false
	}
	return h.Shard.Task == s.own.Task && h.Shard.Count == s.own.Count && h.Shard.Index != s.own.Index && h.describeChange(s.journal.Header) == ""
}
