package alter

import (
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// mostIndexSlots is more instructions than a thread needs to work out its addresses.
const mostIndexSlots = 64

// coarsening gives each thread the elements of several.
type coarsening struct {
	*Editor
	factor int
	loaded *Flow
	copies map[ptx.Register][]string
}

// Coarsen shrinks the grid by a factor, and has each of these accesses, which a thread makes once, move that many elements at a time.
// What depends on the loaded values is then done for each element.
func (e *Editor) Coarsen(accesses []probe.Access, factor int) {
	widened := map[*ptx.Instruction]probe.Access{}
	for _, a := range accesses {
		widened[a.In] = a
	}
	c := &coarsening{Editor: e, factor: factor, copies: map[ptx.Register][]string{}}
	c.loaded = e.FlowFrom(func(in *ptx.Instruction) bool { return widened[in].In != nil })
	c.shrinkGrid()
	once := 0.0
	for _, step := range e.Profile.Steps {
		in, reference := step.In, probe.ReferenceOf(step.In)
		if reference != nil && c.loaded.Has(*reference.Address) {
			e.Refuse("a loaded value decides an address")
		}
		switch a, isWidened := widened[in]; {
		case isWidened:
			c.widen(a)
		case in.Is("st", "atom", "red", "call", "cp"):
			e.Refuse("a thread shares its element with others, or passes it to a function")
		case !c.loaded.Touches(in):
			once += step.Slots
		case in.Jumps() || in.Is("bar", "barrier"):
			e.Refuse("a loaded value decides a branch")
		default:
			s := e.For(in)
			for element := range factor {
				s.Add(c.forElement(s, in, element))
			}
			s.Replace(in)
		}
	}
	if once > mostIndexSlots*e.Profile.Warps {
		e.Refuse("much of a thread's work comes of its index, and would not be repeated for each element")
	}
}

// shrinkGrid takes the outermost dimension, and hides its new size from the kernel.
func (c *coarsening) shrinkGrid() {
	dimension := 2
	for dimension > 0 && c.Grid[dimension] == 1 {
		dimension--
	}
	size := c.Grid[dimension]
	if size%c.factor != 0 && size < 16*c.factor {
		c.Refuse("the grid is too small to divide")
	}
	c.change.Grid[dimension] = (size + c.factor - 1) / c.factor
	for _, in := range c.Ran() {
		if at := slices.IndexFunc(in.Operands, func(o ptx.Operand) bool { return o.Base() == "%nctaid."+"xyz"[dimension:][:1] }); at >= 0 {
			s, clone := c.For(in), in.Clone()
			clone.Operands[at] = ptx.Operand{Kind: ptx.Integer, Value: uint64(size)}
			s.Add(clone)
			s.Replace(in)
		}
	}
}

// forElement returns an instruction with the registers of another element than the first.
func (c *coarsening) forElement(s *Snippet, in *ptx.Instruction, element int) *ptx.Instruction {
	clone := in.Clone()
	clone.EachRegister(func(o *ptx.Operand, _ bool) {
		if element == 0 || !c.loaded.Has(*o) {
			return
		}
		for len(c.copies[o.Register()]) < element {
			c.copies[o.Register()] = append(c.copies[o.Register()], s.Register(o.Var.Type))
		}
		o.Name = c.copies[o.Register()][element-1]
	})
	return clone
}

// widen spreads the first part of an access's range, which is all that the smaller grid reaches, over the whole.
func (c *coarsening) widen(a probe.Access) {
	s, array, bytes := c.For(a.In), c.ArrayOf(a), a.Bytes*c.factor
	low := (a.Low - array.start) &^ 15
	part := max((a.High-array.start-low)/uint64(c.factor)&^15, 16)
	inPart := s.Remainder(s.Compute("b32", "sub.u32", s.Offset(array, a.In), low), uint32(part))
	address, words := s.Address(array, s.Compute("b32", "mad.lo.u32", inPart, c.factor, low), bytes), s.words(bytes)
	if a.Verb == probe.Load {
		s.wideAccess("", a.In, words, address)
	}
	for element := range c.factor {
		if at := element * a.Bytes; a.Verb == probe.Load {
			s.unpack(c.forElement(s, a.In, element), words[at/4], at%4)
		} else {
			s.pack(c.forElement(s, a.In, element), words[at/4])
		}
	}
	if a.Verb == probe.Store {
		s.wideAccess("", a.In, words, address)
	}
	s.Replace(a.In)
}
