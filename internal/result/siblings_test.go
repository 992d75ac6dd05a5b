package result

import (
	"cmp"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"kerf/internal/base/workspace"
)

func TestSiblingsAreTheOtherShardsOfOneTuning(t *testing.T) {
	dir := t.TempDir()
	open := func(name string, block int64, shard *Shard, source string) *Journal {
		h := header()
		h.Shard, h.Inputs["k.cu"] = shard, source
		j, err := OpenJournal(workspace.Workspace{}, filepath.Join(dir, name), h, false)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { j.Close() })
		if err := j.Add(timed(block, 1, 1, 1)); err != nil {
			t.Fatal(err)
		}
		return j
	}
	own := Shard{Index: 0, Count: 3, Task: "a"}
	siblings := open("own.jsonl", 1, &own, "1").Siblings(own)
	other := open("other.jsonl", 2, &Shard{Index: 1, Count: 3, Task: "a"}, "1")
	open("merged.jsonl", 3, nil, "1")
	open("other-flags.jsonl", 4, &Shard{Index: 1, Count: 3, Task: "b"}, "1")
	open("other-count.jsonl", 5, &Shard{Index: 1, Count: 4, Task: "a"}, "1")
	open("other-source.jsonl", 6, &Shard{Index: 2, Count: 3, Task: "a"}, "2")
	open("other.jsonl.old", 7, &Shard{Index: 1, Count: 3, Task: "a"}, "1")
	if err := cmp.Or(syscall.Mkfifo(filepath.Join(dir, "pipe.jsonl"), 0o666), os.WriteFile(filepath.Join(dir, "text.jsonl"), []byte("notes"), 0o666)); err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		got := ""
		for _, r := range siblings.Changed() {
			got += r.Params.String() + ";"
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("BLOCK=2;")
	expect("")
	if err := other.Add(timed(8, 1, 1, 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := other.file.WriteString(`{"problem":{},"par`); err != nil { // a line that is being written
		t.Fatal(err)
	}
	expect("BLOCK=2;BLOCK=8;")
}
