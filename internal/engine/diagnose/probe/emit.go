package probe

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"kerf/internal/ptx"
)

func prologue(entry bool) string {
	text := `
	.reg .pred %kerf_on, %kerf_do, %kerf_in;
	.reg .b32 %kerf_mark, %kerf_word;
	.reg .b64 %kerf_at, %kerf_address, %kerf_base;
	mov.u64 %kerf_at, ` + Symbol + `;
	call (%kerf_mark), kerf_probe_mark, (%kerf_at);
	setp.ne.u32 %kerf_on, %kerf_mark, 0;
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

func operandText(o *ptx.Operand) string {
	name := o.Name
	if o.Component != "" {
		name += "." + o.Component
	}
	return name
}

// branchCondition returns PTX that puts a branch's condition or table index into %kerf_word.
func branchCondition(branch *ptx.Instruction) string {
	switch {
	case branch.Guard != nil:
		return fmt.Sprintf("selp.u32 %%kerf_word, 1, 0, %s;\n\t", operandText(branch.Guard))
	case branch.Operands[0].Kind == ptx.Name:
		return fmt.Sprintf("mov.b32 %%kerf_word, %s;\n\t", operandText(&branch.Operands[0]))
	}
	return "mov.b32 %kerf_word, 0;\n\t"
}

// accesses inserts the probes for these sites. It returns one site, with counters, for each Space that each may reach.
func (p *Program) accesses(sites []*site) (counted []*site) {
	for _, s := range sites {
		for _, space := range s.spaces() {
			one := *s
			one.space, one.counters = space, p.allocate(accessWords)
			p.insert(s.in.Offset, s.locate(space)+p.count(&one)+p.recordSharedEnd(s, space))
			counted = append(counted, &one)
		}
	}
	return counted
}

// locate sets %kerf_address, and %kerf_do in the lanes that reach this space.
func (s *site) locate(space Space) string {
	var text strings.Builder
	emit := func(format string, args ...any) { fmt.Fprintf(&text, format+";\n\t", args...) }
	switch o := s.address; {
	case o.Kind != ptx.Name:
		emit("mov.u64 %%kerf_address, 0")
	case o.IsRegister() && o.Var.ElementSize() == 4:
		emit("add.u32 %%kerf_word, %s, %d", operandText(o), int32(o.Value))
		emit("cvt.u64.u32 %%kerf_address, %%kerf_word")
	default:
		emit("mov.u64 %%kerf_address, %s", operandText(o))
		emit("add.s64 %%kerf_address, %%kerf_address, %d", int64(o.Value))
	}
	emit("mov.pred %%kerf_do, %%kerf_on")
	also := func(predicate string, negated bool) {
		if negated {
			emit("not.pred %%kerf_in, %s", predicate)
			predicate = "%kerf_in"
		}
		emit("and.pred %%kerf_do, %%kerf_do, %s", predicate)
	}
	if guard := s.in.Guard; guard != nil {
		also(operandText(guard), guard.Negated)
	}
	if s.rows > 0 {
		emit("mov.u32 %%kerf_word, %%laneid")
		emit("setp.lt.and.u32 %%kerf_do, %%kerf_word, %d, %%kerf_do", s.rows)
	} else if s.space == generic {
		emit("isspacep.%s %%kerf_in, %%kerf_address", space)
		also("%kerf_in", false)
	}
	return text.String()
}

// count calls the probe that suits a site.
func (p *Program) count(s *site) string {
	probe := func(name string, args ...any) string {
		return call("%kerf_do", name, s.counters, append([]any{"%kerf_address"}, args...)...)
	}
	shift := bits.Len(uint(min(max(s.bytes, 4), widest))) - 1
	switch {
	case s.space == Local:
		return probe("local")
	case s.space == Shared && s.verb == Atomic:
		return probe("shared_atomic", shift)
	case s.space == Shared && s.verb == Load && s.bytes > 4 && s.rows == 0:
		return probe("shared", shift, 1)
	case s.space == Shared:
		return probe("shared", shift, 0)
	case s.verb == Atomic:
		s.table = p.table(s.in)
		return addressOf("%kerf_base", s.table) + probe("global_atomic", s.bytes, "%kerf_base", "%kerf_mark")
	}
	return probe("global", s.bytes)
}

// recordSharedEnd returns PTX that records how far into dynamic shared memory an access goes.
func (p *Program) recordSharedEnd(s *site, space Space) string {
	if space != Shared || p.dynamic == nil || p.dynamic.Line > s.in.Line {
		return ""
	}
	var text string
	if s.space == generic {
		text = "cvta.to.shared.u64 %kerf_address, %kerf_address;\n\t"
	}
	return text + fmt.Sprintf("mov.u64 %%kerf_base, %s;\n\tsub.s64 %%kerf_address, %%kerf_address, %%kerf_base;\n\t", p.dynamic.Name) +
		fmt.Sprintf("cvt.u32.u64 %%kerf_word, %%kerf_address;\n\tadd.s32 %%kerf_word, %%kerf_word, %d;\n\t", s.bytes) +
		call("%kerf_do", "reach", sharedEndWord, "%kerf_word")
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
