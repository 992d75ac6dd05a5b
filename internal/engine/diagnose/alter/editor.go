package alter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// Anchors is the variable that must be given the address of each of a Change's Buffers.
const Anchors = "kerf_anchors"

// Editor collects the changes of one experiment. It adds no line, so the lines of the machine code before and after can be compared.
type Editor struct {
	*Launch
	change    Change
	registers int
	replaced  map[*ptx.Instruction]bool
	spoilt    spoilt
	refusal   error
}

// Change is an altered kernel.
type Change struct {
	Grid    device.Dim3
	Buffers []string
	// Lines has those of the PTX whose instructions were replaced.
	Lines map[int]bool
	// MustCount is set if wrong values reach a branch or an address, so that only counting again shows whether the other work is the same.
	MustCount bool

	launch     *Launch
	edits      ptx.Edits
	directives map[string][]int
}

// NewEditor starts with no changes.
func NewEditor(l *Launch) *Editor {
	change := Change{Grid: l.Grid, Lines: map[int]bool{}, launch: l, directives: maps.Clone(l.Kernel.Directives)}
	return &Editor{Launch: l, change: change, replaced: map[*ptx.Instruction]bool{}, spoilt: spoilt{values: map[*ptx.Instruction]bool{}, steered: map[*ptx.Instruction]bool{}}}
}

// Refuse gives up the experiment. The first reason counts.
func (e *Editor) Refuse(reason string) {
	if e.refusal == nil {
		e.refusal = errors.New(reason)
	}
}

// Finish returns the Change, or why there can be none.
func (e *Editor) Finish() (*Change, error) {
	if e.refusal == nil {
		e.followSpoilt()
	}
	if len(e.change.Buffers) > 0 {
		e.Declare(".visible .const .align 8 .u64 %s[%d];", Anchors, len(e.change.Buffers))
	}
	return &e.change, e.refusal
}

// Text is the module's. registers, unless it is 0, limits those of a thread.
func (c *Change) Text(registers int) string {
	directives, spelt := maps.Clone(c.directives), ""
	if registers > 0 {
		directives["maxnreg"] = []int{registers}
	}
	for _, name := range slices.Sorted(maps.Keys(directives)) {
		spelt += "." + name + " " + List(directives[name]) + " "
	}
	edits := slices.Clone(c.edits)
	edits.Replace(c.launch.Kernel.DirectivesOffset, c.launch.Kernel.BraceOffset, spelt)
	return probe.AtLeastVolta(edits.Apply(c.launch.Text), c.launch.Module)
}

// Replaced reports whether a Snippet has taken an instruction's place.
func (e *Editor) Replaced(in *ptx.Instruction) bool { return e.replaced[in] }

// Direct sets one of the kernel's directives, such as "maxntid". With no values it removes that.
func (e *Editor) Direct(name string, values ...int) {
	delete(e.change.directives, name)
	if len(values) > 0 {
		e.change.directives[name] = values
	}
}

// Declare adds a variable to the module.
func (e *Editor) Declare(format string, args ...any) {
	e.change.edits.Insert(e.Module.Start, fmt.Sprintf(format, args...)+" ")
}

// Resize gives an array of bytes another length.
func (e *Editor) Resize(v *ptx.Variable, bytes int) {
	old := fmt.Sprintf("%s[%d]", v.Name, v.Size)
	at := strings.Index(e.Text, old)
	if at < 0 || v.ElementSize() != 1 {
		e.Refuse("the array's declaration has an unusual form")
		return
	}
	e.change.edits.Replace(at, at+len(old), fmt.Sprintf("%s[%d]", v.Name, bytes))
}

// Snippet is new instructions for one function.
type Snippet struct {
	editor   *Editor
	function *ptx.Function
	text     strings.Builder
}

// For starts a Snippet for the function that has this instruction.
func (e *Editor) For(in *ptx.Instruction) *Snippet {
	return &Snippet{editor: e, function: e.At(in).Function}
}

// Emit adds an instruction, without its semicolon.
func (s *Snippet) Emit(format string, args ...any) { fmt.Fprintf(&s.text, format+"; ", args...) }

// Add adds an instruction as it is.
func (s *Snippet) Add(in *ptx.Instruction) { s.text.WriteString(in.String() + " ") }

// AddGuarded adds an instruction that has no guard, with one from Every.
func (s *Snippet) AddGuarded(guard string, in *ptx.Instruction) {
	s.text.WriteString(guard + in.String() + " ")
}

// Label marks the next instruction. The name comes from Name.
func (s *Snippet) Label(name string) { s.text.WriteString(name + ": ") }

// Name returns one that nothing else has.
func (s *Snippet) Name() string {
	s.editor.registers++
	return fmt.Sprint("kerf_", s.editor.registers)
}

// Register declares one for the whole function, of a type such as "b32".
func (s *Snippet) Register(typ string) string {
	name := "%" + s.Name()
	s.editor.change.edits.Insert(s.function.BraceOffset+1, fmt.Sprintf(" .reg .%s %s;", typ, name))
	return name
}

// State is a Register that starts as zero.
func (s *Snippet) State(typ string) string {
	name := s.Register(typ)
	s.editor.change.edits.Insert(s.function.BraceOffset+1, fmt.Sprintf(" mov.%s %s, 0;", typ, name))
	return name
}

// Compute emits an instruction whose result goes to a new register, and returns that.
func (s *Snippet) Compute(typ, opcode string, operands ...any) string {
	result, list := s.Register(typ), ""
	for _, operand := range operands {
		list += fmt.Sprint(", ", operand)
	}
	s.Emit("%s %s%s", opcode, result, list)
	return result
}

// AtStart puts the Snippet first in its function.
func (s *Snippet) AtStart() {
	s.editor.change.edits.Insert(s.function.BraceOffset+1, " "+s.text.String())
}

// Before puts the Snippet ahead of an instruction, and after its label.
func (s *Snippet) Before(in *ptx.Instruction) {
	s.editor.change.edits.Insert(in.Offset, s.text.String())
}

// After puts the Snippet behind an instruction.
func (s *Snippet) After(in *ptx.Instruction) {
	s.editor.change.edits.Insert(in.End, " "+s.text.String())
}

// Replace puts the Snippet in an instruction's place.
func (s *Snippet) Replace(in *ptx.Instruction) {
	e := s.editor
	if e.replaced[in] {
		e.Refuse("one instruction would need two changes")
		return
	}
	e.replaced[in], e.change.Lines[in.Line] = true, true
	e.change.edits.Replace(in.Offset, in.End, s.text.String())
}

// Named is the operand for one of a Snippet's registers.
func Named(register string) ptx.Operand { return ptx.Operand{Kind: ptx.Name, Name: register} }

// BlockNumber returns a register with the block's place in the grid.
func (s *Snippet) BlockNumber() string { return s.linearIndex("%ctaid", "%nctaid") }

// ThreadNumber returns a register with the thread's place in its block.
func (s *Snippet) ThreadNumber() string { return s.linearIndex("%tid", "%ntid") }

// linearIndex flattens a special register with three dimensions, given the one that holds their sizes.
func (s *Snippet) linearIndex(index, size string) string {
	special := func(name string) string { return s.Compute("b32", "mov.u32", name) }
	row := s.Compute("b32", "mad.lo.u32", special(index+".z"), special(size+".y"), special(index+".y"))
	return s.Compute("b32", "mad.lo.u32", row, special(size+".x"), special(index+".x"))
}

// List spells numbers as PTX lists them, with commas between.
func List[N int | uint32](numbers []N) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}
