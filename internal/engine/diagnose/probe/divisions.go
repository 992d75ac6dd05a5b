package probe

import (
	"fmt"

	"kerf/internal/ptx"
)

// Division is an integer division or remainder that ran.
type Division struct {
	In *ptx.Instruction
	// Divisor is 0 unless it was the same positive number in every lane.
	Divisor int64
	// Small is set if no operand was negative or needed over 31 bits.
	Small bool
}

type division struct {
	in       *ptx.Instruction
	counters int
}

func isIntegerDivision(in *ptx.Instruction) bool {
	return in.Is("div", "rem") && len(in.Operands) == 3 && in.Has("s32", "u32", "s64", "u64")
}

func (p *Program) probeDivision(in *ptx.Instruction) division {
	d, text := division{in, p.allocate(divisionWords)}, ""
	for i, wide := range []string{"%kerf_address", "%kerf_base"} {
		if operand := in.Operands[1+i]; in.Has("s64", "u64") {
			text += fmt.Sprintf("mov.b64 %s, %s;\n\t", wide, operand)
		} else {
			text += fmt.Sprintf("mov.b32 %%kerf_word, %s;\n\tcvt.s64.s32 %s, %%kerf_word;\n\t", operand, wide)
		}
	}
	p.before(in, text+whereRun(in)+call("%kerf_do", "division", d.counters, "%kerf_address", "%kerf_base"))
	return d
}

func (r *reader) readDivision(d division) Division {
	words := r.words[d.counters:][:divisionWords]
	found := Division{In: d.in, Small: (words[dividendWord]|words[divisorWord])>>31 == 0}
	if words[divisorWord]&words[notDivisorWord] == 0 {
		found.Divisor = max(int64(words[divisorWord]), 0)
	}
	return found
}
