package report

import (
	"fmt"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/result"
)

// Built is what `kerf build` made.
type Built struct {
	Format         int              `json:"format"`
	Bundle         string           `json:"bundle"`
	Bytes          int64            `json:"bytes"` // 0 if it was not written
	Arch           string           `json:"arch"`
	Compilers      string           `json:"compilers"`
	Configurations int              `json:"configurations"` // of all problems
	Emulator       bool             `json:"emulator"`       // it also holds code for that
	Failed         []*result.Result `json:"failed"`
	Failure        *blame.Error     `json:"failure,omitempty"` // why it was not written
}

func (b Built) Write(t Text) {
	t.failures(b.Failed)
	if b.Bytes == 0 {
		return
	}
	failed := ""
	if len(b.Failed) > 0 {
		failed = fmt.Sprintf(" (%s failed)", human.Count(len(b.Failed)))
	}
	fmt.Fprintf(t.To, "%s: %s%s for %s, from %s, in %s\n", b.Bundle, human.Of(b.Configurations, "configuration"), failed, b.Arch, b.Compilers, human.Bytes(b.Bytes))
}
