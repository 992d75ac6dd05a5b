package alter

import (
	"slices"

	"kerf/internal/ptx"
)

// patienceCycles ends a deferred wait whose phase has come and gone twice, which a wait by parity cannot tell from one that has not come.
const patienceCycles = 100_000

// DeferWaits has each of these waits on an mbarrier succeed at once. The real wait takes place at the next of some later instructions.
func (e *Editor) DeferWaits(waits, later []*ptx.Instruction) {
	if slices.ContainsFunc(waits, e.Replaced) {
		return
	}
	var deferred []func(*Snippet)
	for _, wait := range waits {
		if wait.Guard != nil || len(wait.Operands) < 3 || len(wait.Operands[1].Elements) != 1 {
			e.Refuse("a wait has an unusual form")
			return
		}
		// Inline assembly may have registers of its own, which no other place can name.
		s, real := e.For(wait), wait.Clone()
		for _, o := range []*ptx.Operand{&real.Operands[1].Elements[0], &real.Operands[2]} {
			if o.IsRegister() {
				copied := s.State(TypeOf(*o))
				s.Emit("mov.%s %s, %s", TypeOf(*o), copied, o.Base())
				o.Name = copied
			}
		}
		pending := s.State("b32")
		real.Operands = append([]ptx.Operand{Named(s.Register("pred"))}, real.Operands[1:3]...)
		s.Emit("mov.b32 %s, 1", pending)
		s.Emit("setp.ne.u32 %s, %s, 0", wait.Operands[0], pending)
		s.Replace(wait)
		deferred = append(deferred, func(s *Snippet) { s.await(real, pending) })
	}
	awaited := map[*ptx.Block]bool{}
	for _, in := range later {
		s, block := e.For(in), e.At(in).Block
		if awaited[block] {
			continue
		}
		awaited[block] = true
		for _, await := range deferred {
			await(s)
		}
		s.Before(in)
	}
}

func (s *Snippet) await(wait *ptx.Instruction, pending string) {
	again, done := s.Name(), s.Name()
	s.Emit("@%s bra %s", s.Compute("pred", "setp.eq.u32", pending, 0), done)
	s.Emit("mov.b32 %s, 0", pending)
	start := s.Compute("b32", "mov.u32", "%clock")
	s.Label(again)
	s.Add(wait)
	s.Emit("@%s bra %s", wait.Operands[0], done)
	waited := s.Compute("b32", "sub.u32", s.Compute("b32", "mov.u32", "%clock"), start)
	s.Emit("@%s bra %s", s.Compute("pred", "setp.lt.u32", waited, patienceCycles), again)
	s.Label(done)
}
