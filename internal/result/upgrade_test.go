package result

import (
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
)

func TestTimesOfAnEarlierReleaseGetANoteBesideNewOnes(t *testing.T) {
	dir := t.TempDir()
	fileWith := func(name string, time Time) string {
		r, path := timed(1, 0, 0, 0), filepath.Join(dir, name)
		r.Time = &time
		write(t, path, r).Close()
		return path
	}
	old, fresh := fileWith("old", Time{Median: 6, Repeats: 1}), fileWith("new", Time{Median: 5, Repeats: 1, Step: FineStep})
	inGraphs, long := fileWith("graphs", Time{Median: 6, Repeats: 16}), fileWith("long", Time{Median: 900, Repeats: 1})
	for paths, want := range map[[2]string]int{{old, fresh}: 1, {fresh, old}: 1, {old, old}: 0, {fresh, fresh}: 0, {inGraphs, fresh}: 0, {long, fresh}: 0} {
		_, notes, err := Merge(workspace.Workspace{}, paths[:], "", false)
		if err != nil || len(notes) != want || want > 0 && !strings.HasPrefix(notes[0], old+" has times from an earlier release") {
			t.Errorf("merging %s: %q, %v", paths, notes, err)
		}
	}
	for path, want := range map[string]int{old: 1, fresh: 0} {
		j, err := OpenJournal(workspace.Workspace{}, path, header(), false)
		if err != nil || len(j.Results) != 1 || len(j.Notes) != want {
			t.Fatalf("resuming %s: %+v, %v", path, j, err)
		}
		j.Close()
	}
}
