package probe

import (
	"fmt"

	"kerf/internal/ptx"
)

// lengthen returns PTX that adds a basic block's instructions to the thread's length.
func lengthen(code []ptx.Instruction) string {
	var slots float64
	for i := range code {
		slots += workOf(&code[i]).Slots
	}
	return fmt.Sprintf("add.u32 %%kerf_length, %%kerf_length, %d;\n\t", int(slots))
}

// recordLength returns PTX for a kernel's exit. Every block runs it, sampled or not, since the long ones may be few.
func (p *Program) recordLength(exit *ptx.Instruction) string {
	text := addressOf("%kerf_at", p.lengths)
	if exit.Guard != nil {
		text += "@" + exit.Guard.String() + " "
	}
	return text + fmt.Sprintf("call kerf_probe_length, (%%kerf_at, %d, %%kerf_length);\n\t", p.lengthWords)
}

func (r *reader) readLengths(blocks int) {
	for _, length := range r.words[r.lengths:][:min(blocks, r.lengthWords)] {
		r.Lengths = append(r.Lengths, float64(length))
	}
}
