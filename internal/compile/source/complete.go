package source

import (
	"slices"

	"kerf/internal/base/stamp"
)

// Completed returns the Tree with the headers that a compiler says it read, after searching these folders.
// That is t itself if it has them all. Digest stays as it is, since result files hold it.
func (t *Tree) Completed(headers, dirs []string) *Tree {
	has := map[stamp.Stamp]bool{{}: true, stamp.Of(t.Workspace.Locate(t.Path)): true}
	for _, h := range t.headers {
		has[h.stamp] = true
	}
	search := t.search
	search.reported, search.reportedDirs = slices.Clone(search.reported), slices.Concat(search.reportedDirs, dirs)
	for _, path := range headers {
		if !has[stamp.Of(t.Workspace.Locate(path))] && !slices.Contains(search.reported, path) {
			search.reported = append(search.reported, path)
		}
	}
	if len(search.reported) == len(t.search.reported) {
		return t
	}
	whole := FromText(t.Workspace, t.Path, t.fileText, search)
	whole.Digest, whole.Untracked = t.Digest, true
	return whole
}
