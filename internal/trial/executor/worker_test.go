package executor

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kerf/internal/device"
	"kerf/internal/trial"
)

func TestNoTrialRunsInTheWrongFolder(t *testing.T) {
	r, err := Start(t.Context(), Choice{Kind: device.KindCPU}, true)
	if err == nil {
		err = r.Ready(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	gone := caller{Dir: filepath.Join(t.TempDir(), "gone")}
	outcome, err := r.await(t.Context(), time.Minute, "preparing", &request{Step: prepare, Job: &trial.Job{}, Caller: gone}, &request{Step: run})
	if outcome != nil || err == nil || !strings.Contains(err.Error(), "gone: no such file") {
		t.Errorf("got %v, %v", outcome, err)
	}
}
