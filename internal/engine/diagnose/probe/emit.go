package probe

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"

	"kerf/internal/ptx"
)

func prologue(entry bool) string {
	text := `
	.reg .pred %kerf_on, %kerf_do, %kerf_in;
	.reg .b32 %kerf_mark, %kerf_word, %kerf_size, %kerf_length;
	.reg .b64 %kerf_at, %kerf_address, %kerf_base;
	mov.u64 %kerf_at, ` + Symbol + `;
	call (%kerf_mark), kerf_probe_mark, (%kerf_at);
	setp.ne.u32 %kerf_on, %kerf_mark, 0;
	mov.u32 %kerf_length, 1;
	`
	if !entry {
		return text
	}
	return text + fmt.Sprintf("ld.global.u32 %%kerf_word, [%s+%d];\n\t", Symbol, 8*skipWord) +
		"setp.ne.and.u32 %kerf_do, %kerf_word, 0, !%kerf_on;\n\t@%kerf_do ret;\n\t" + call("%kerf_on", "run", entryWord)
}

func addressOf(register string, word int) string {
	return fmt.Sprintf("mov.u64 %s, %s;\n\tadd.u64 %[1]s, %[1]s, %[3]d;\n\t", register, Symbol, 8*word)
}

// call runs a probe in the lanes where a predicate holds.
func call(predicate, probe string, counters int, args ...any) string {
	list := "%kerf_at"
	for _, arg := range args {
		list += fmt.Sprint(", ", arg)
	}
	return addressOf("%kerf_at", counters) + fmt.Sprintf("@%s call kerf_probe_%s, (%s);\n\t", predicate, probe, list)
}

// branchCondition returns PTX that puts a branch's condition or table index into %kerf_word.
func branchCondition(branch *ptx.Instruction) string {
	switch {
	case branch.Guard != nil:
		return fmt.Sprintf("selp.u32 %%kerf_word, 1, 0, %s;\n\t", branch.Guard.Base())
	case branch.Operands[0].Kind == ptx.Name:
		return fmt.Sprintf("mov.b32 %%kerf_word, %s;\n\t", branch.Operands[0].Base())
	}
	return "mov.b32 %kerf_word, 0;\n\t"
}

// accesses inserts the probes for these sites. It returns one site, with counters, for each Space that each may reach.
func (p *Program) accesses(sites []*site) (counted []*site) {
	for _, s := range sites {
		for _, space := range s.spaces() {
			one := *s
			one.Space, one.counters = space, p.allocate(accessWords)
			p.before(s.in, s.locate(space)+p.count(&one)+one.follow())
			counted = append(counted, &one)
		}
	}
	return counted
}

// addressInto returns PTX that sets %kerf_address to what stands between an instruction's brackets.
func addressInto(o *ptx.Operand) string {
	switch {
	case o.Kind != ptx.Name:
		return "mov.u64 %kerf_address, 0;\n\t"
	case o.IsRegister() && o.Var.ElementSize() == 4:
		return fmt.Sprintf("add.u32 %%kerf_word, %s, %d;\n\tcvt.u64.u32 %%kerf_address, %%kerf_word;\n\t", o.Base(), int32(o.Value))
	}
	return fmt.Sprintf("mov.u64 %%kerf_address, %s;\n\tadd.s64 %%kerf_address, %%kerf_address, %d;\n\t", o.Base(), int64(o.Value))
}

// whereRun returns PTX that sets %kerf_do in the sampled lanes that run the instruction.
func whereRun(in *ptx.Instruction) string {
	switch {
	case in.Guard == nil:
		return "mov.pred %kerf_do, %kerf_on;\n\t"
	case in.Guard.Negated:
		return "not.pred %kerf_do, " + in.Guard.Base() + ";\n\tand.pred %kerf_do, %kerf_do, %kerf_on;\n\t"
	}
	return "and.pred %kerf_do, %kerf_on, " + in.Guard.Base() + ";\n\t"
}

// locate sets %kerf_address, and %kerf_do in the lanes that reach this space.
func (s *site) locate(space Space) string {
	text := addressInto(s.Address) + whereRun(s.in)
	if s.rows > 0 {
		text += fmt.Sprintf("mov.u32 %%kerf_word, %%laneid;\n\tsetp.lt.and.u32 %%kerf_do, %%kerf_word, %d, %%kerf_do;\n\t", s.rows)
	} else if s.Space == generic {
		text += fmt.Sprintf("isspacep.%s %%kerf_in, %%kerf_address;\n\tand.pred %%kerf_do, %%kerf_do, %%kerf_in;\n\t", space)
	}
	if s.Space == generic && space == Shared {
		text += "@%kerf_do cvta.to.shared.u64 %kerf_address, %kerf_address;\n\t"
	}
	return text
}

// count calls the probe that suits a site.
func (p *Program) count(s *site) string {
	probe := func(name string, args ...any) string {
		return call("%kerf_do", name, s.counters, append([]any{"%kerf_address"}, args...)...)
	}
	shift := bits.Len(uint(min(max(s.Bytes, 4), widest))) - 1
	switch {
	case s.Space == Local:
		return probe("local")
	case s.Space == Constant:
		return probe("constant")
	case s.Space == Shared && s.Verb == Atomic:
		return probe("shared_atomic", shift)
	case s.Space == Shared && s.Verb == Load && s.Bytes > 4 && s.rows == 0:
		return probe("shared", shift, 1)
	case s.Space == Shared:
		return probe("shared", shift, 0)
	case s.Verb == Atomic:
		s.table = p.table(s.in)
		return addressOf("%kerf_base", s.table) + probe("global_atomic", s.Bytes, "%kerf_base", "%kerf_mark")
	}
	return probe("global", s.Bytes)
}

// follow calls the probes that record where a site's addresses lie.
func (s *site) follow() (text string) {
	if s.Space == Shared {
		text += call("%kerf_do", "range", s.counters+notLowestWord, "%kerf_address", "%kerf_address")
	}
	if s.mayHitL1() {
		text += call("%kerf_do", "misses", s.counters, "%kerf_address")
	}
	if (s.Space == Global || s.Space == Shared) && s.Verb != Atomic {
		text += call("%kerf_do", "trace", s.counters, "%kerf_address")
	}
	return text
}

// table returns the first word of a global atomic's table. The copies of the atomic in an unrolled loop share it.
func (p *Program) table(in *ptx.Instruction) int {
	var place string
	for loc := in.Loc; loc != nil; loc = loc.InlinedAt {
		place += fmt.Sprintf("%d:%d ", loc.File, loc.Line)
	}
	place = cmp.Or(place, strconv.Itoa(in.Line))
	if p.tables[place] == 0 {
		p.tables[place] = p.allocate(buckets * bucketWords)
	}
	return p.tables[place]
}
