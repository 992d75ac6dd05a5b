package diagnose

import (
	"testing"

	"kerf/internal/spec"
	"kerf/internal/trial"
)

func TestAFilledBufferMayFeedALaterLaunch(t *testing.T) {
	filled := func(role spec.Role, expect *trial.Call) trial.Buffer {
		b := trial.Buffer{Each: new(trial.Call), Expect: expect}
		b.Role = role
		return b
	}
	for i, c := range []struct {
		buffer trial.Buffer
		want   bool
	}{
		{filled("", nil), false},
		{filled(spec.In, nil), false},
		{filled("", new(trial.Call)), true},
		{filled(spec.InOut, nil), true},
		{filled(spec.Scratch, nil), true},
	} {
		if got := mayBeWritten(c.buffer); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}
