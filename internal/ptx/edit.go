package ptx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Edits are changes to the text of a module. They may not overlap.
type Edits []edit

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// Insert adds text at an offset, after what was inserted there before.
func (e *Edits) Insert(offset int, text string) { e.Replace(offset, offset, text) }

// Replace puts text in the place of the bytes from start to end.
func (e *Edits) Replace(start, end int, text string) { *e = append(*e, edit{start, end, text}) }

// Apply returns the edited text. The line breaks of what is replaced stay, so lines keep their numbers unless an edit adds some.
func (e Edits) Apply(text string) string {
	var out strings.Builder
	done := 0
	for _, one := range slices.SortedStableFunc(slices.Values(e), func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) }) {
		out.WriteString(text[done:one.start])
		out.WriteString(one.text)
		out.WriteString(strings.Repeat("\n", strings.Count(text[one.start:one.end], "\n")))
		done = one.end
	}
	return out.String() + text[done:]
}

// KeepKernels empties every kernel but these, which spares the assembler its time. Lines keep their numbers.
func (m *Module) KeepKernels(text string, names []string) string {
	if strings.Contains(text, ".debug_info") { // which names labels inside the kernels
		return text
	}
	var edits Edits
	for name, f := range m.Functions {
		if f.Entry && f.Defined && !slices.Contains(names, name) {
			edits.Replace(f.BraceOffset, f.End, "{ ret; }")
		}
	}
	return edits.Apply(text)
}

// String spells the instruction on one line.
func (in *Instruction) String() string {
	guard := ""
	if in.Guard != nil {
		guard = "@" + in.Guard.String() + " "
	}
	return guard + in.Name() + " " + spell(in.Operands, ", ") + ";"
}

func (o Operand) String() string {
	switch o.Kind {
	case Integer:
		return fmt.Sprint(int64(o.Value))
	case Float32:
		return fmt.Sprintf("0f%08X", o.Value)
	case Float64:
		return fmt.Sprintf("0d%016X", o.Value)
	case Address:
		return "[" + spell(o.Elements, ", ") + "]"
	case Vector:
		return "{" + spell(o.Elements, ", ") + "}"
	case List:
		return "(" + spell(o.Elements, ", ") + ")"
	case Pair:
		return spell(o.Elements, "|")
	}
	text := o.Base()
	if o.Negated {
		text = "!" + text
	}
	if o.Value != 0 {
		text += fmt.Sprint("+", int64(o.Value))
	}
	return text
}

// Base spells a name without its negation and its offset.
func (o Operand) Base() string {
	if o.Component != "" {
		return o.Name + "." + o.Component
	}
	return o.Name
}

func spell(operands []Operand, separator string) string {
	texts := make([]string, len(operands))
	for i, o := range operands {
		texts[i] = o.String()
	}
	return strings.Join(texts, separator)
}

// Clone returns a copy that shares no operand with in.
func (in *Instruction) Clone() *Instruction {
	var deep func([]Operand) []Operand
	deep = func(operands []Operand) []Operand {
		operands = slices.Clone(operands)
		for i := range operands {
			operands[i].Elements = deep(operands[i].Elements)
		}
		return operands
	}
	clone := *in
	clone.Modifiers, clone.Operands = slices.Clone(in.Modifiers), deep(in.Operands)
	if in.Guard != nil {
		clone.Guard = new(*in.Guard)
	}
	return &clone
}
