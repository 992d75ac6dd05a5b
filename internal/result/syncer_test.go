package result

import (
	"errors"
	"os"
	"testing"
	"time"
)

// A closed file cannot be synced, so its error shows that a sync was made.
func TestSyncComesByItselfAndAtTheEnd(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	file.Close()

	ending := &syncer{file: file, path: file.Name()}
	if err := ending.schedule(); err != nil {
		t.Errorf("the writer waited for the sync: %v", err)
	}
	if err := ending.finish(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("at the end: %v", err)
	}

	running := &syncer{file: file, path: file.Name()}
	for deadline := time.Now().Add(time.Minute); running.schedule() == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no sync came")
		}
	}
}
