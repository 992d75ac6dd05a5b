package result

import (
	"fmt"
	"path/filepath"
	"testing"

	"kerf/internal/base/workspace"
)

func TestMergeKeepsTheResultThatSaysMost(t *testing.T) {
	finalist := func(r *Result, card string) *Result {
		r.Finalist, r.Card = true, card
		return r
	}
	ended := func(k int64, status Status) *Result { return &Result{Params: timed(k, 1, 1, 1).Params, Status: status} }
	for want, files := range map[string][2][]*Result{
		"ok 5 true; ok 6 false; wrong; ok 8 false; true": {
			{finalist(timed(1, 5, 5, 5), "a"), timed(2, 6, 6, 6), ended(3, Wrong), timed(4, 7, 7, 7)},
			{timed(1, 4, 4, 4), ended(2, Timeout), timed(3, 1, 1, 1), timed(4, 8, 8, 8)},
		},
		"ok 5 false; ok 6 false; false": {{finalist(timed(1, 5, 5, 5), "a")}, {finalist(timed(2, 6, 6, 6), "b")}},
	} {
		dir := t.TempDir()
		paths := []string{filepath.Join(dir, "a"), filepath.Join(dir, "b")}
		write(t, paths[0], files[0]...).Close()
		write(t, paths[1], files[1]...).Close()
		if _, _, err := Merge(workspace.Workspace{}, paths[1:], paths[0], false); err != nil {
			t.Fatal(err)
		}
		merged, _ := Read(workspace.Workspace{}, paths[0])
		got := ""
		for _, r := range merged.Results {
			got += string(r.Status)
			if r.Time != nil {
				got += fmt.Sprint(" ", r.Time.Median, " ", r.Finalist)
			}
			got += "; "
		}
		got += fmt.Sprint(merged.Decided())
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
