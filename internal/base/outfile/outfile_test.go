package outfile

import (
	"os"
	"path/filepath"
	"testing"

	"kerf/internal/base/workspace"
)

func TestWriteUnsyncedMakesAndReplaces(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	for _, text := range []string{"the first", "next"} {
		if err := WriteUnsynced(workspace.Workspace{}, path, []byte(text)); err != nil {
			t.Fatal(err)
		}
		entries, _ := os.ReadDir(dir)
		if got, _ := os.ReadFile(path); string(got) != text || len(entries) != 1 {
			t.Errorf("the file holds %q, and the folder %v", got, entries)
		}
	}
}

func TestOnlyAbandonedFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	var writers [2]*File
	for i := range writers {
		var err error
		if writers[i], err = Create(workspace.Workspace{}, path); err != nil {
			t.Fatal(err)
		}
	}
	writers[0].file.Close() // as its process's death would
	RemoveAbandoned(workspace.Workspace{}, path)
	if err := writers[1].Commit(); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != "out" {
		t.Errorf("the folder holds %v", entries)
	}
}
