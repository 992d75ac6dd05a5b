package alter

import (
	"fmt"
	"math"
	"slices"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// Array is the memory in which new addresses must stay: a buffer, or the part of shared memory that some accesses reached.
type Array struct {
	anchor int // its index in Anchors; -1 for shared memory
	start  uint64
	bytes  uint32
}

// ArrayOf takes accesses of one Space.
func (e *Editor) ArrayOf(accesses ...probe.Access) Array {
	all := accesses[0]
	for _, a := range accesses {
		all.Low, all.High = min(all.Low, a.Low), max(all.High, a.High)
		if len(e.At(a.In).Accesses) > 1 || a.Space == probe.Shared && probe.ReferenceOf(a.In).Space != probe.Shared {
			e.Refuse("an access has a generic address")
		}
	}
	if all.Space == probe.Shared {
		const widest = 16
		start := all.Low &^ (widest - 1)
		return Array{-1, start, uint32(all.High - start)}
	}
	at := e.BufferOf(all)
	if at < 0 || e.Buffers[at].Bytes > math.MaxUint32 {
		e.Refuse("an access does not stay in one buffer of under 4 GiB")
		return Array{}
	}
	b := e.Buffers[at]
	if !slices.Contains(e.change.Buffers, b.Name) {
		e.change.Buffers = append(e.change.Buffers, b.Name)
	}
	return Array{slices.Index(e.change.Buffers, b.Name), b.Start, uint32(b.Bytes)}
}

func (s *Snippet) anchor(array Array) string {
	return s.Compute("b64", "ld.const.u64", fmt.Sprintf("[%s+%d]", Anchors, 8*array.anchor))
}

// Offset returns a 32-bit register with the bytes from the start of the array to an instruction's address.
func (s *Snippet) Offset(array Array, in *ptx.Instruction) string {
	return s.Compute("b32", "add.s32", s.baseOffset(array, in), int32(probe.ReferenceOf(in).Address.Value))
}

// baseOffset leaves out the number that the instruction adds to its register.
func (s *Snippet) baseOffset(array Array, in *ptx.Instruction) string {
	address := *probe.ReferenceOf(in).Address
	var base string
	if address.IsRegister() {
		base = s.Word(address)
	} else if address.Kind == ptx.Name && array.anchor < 0 {
		base = s.Compute("b32", "mov.u32", address.Name)
	} else {
		s.editor.Refuse("an access has a fixed address")
	}
	start := fmt.Sprint(array.start)
	if array.anchor >= 0 {
		start = s.Compute("b32", "cvt.u32.u64", s.anchor(array))
	}
	return s.Compute("b32", "sub.u32", base, start)
}

// Address returns a register with the address of so many bytes at an offset, moved into the array and aligned as need be.
func (s *Snippet) Address(array Array, offset string, bytes int) string {
	return s.addressWithRoom(array, offset, bytes, uint64(bytes))
}

// addressWithRoom is an Address that has so many bytes of the array from it on.
func (s *Snippet) addressWithRoom(array Array, offset string, bytes int, room uint64) string {
	if uint64(array.bytes) < room {
		s.editor.Refuse("an array is too small")
	}
	offset = s.Compute("b32", "and.b32", s.Compute("b32", "min.u32", offset, array.bytes-uint32(room)), -bytes)
	if array.anchor < 0 {
		return s.Compute("b32", "add.u32", offset, array.start)
	}
	return s.Compute("b64", "add.u64", s.anchor(array), s.Compute("b64", "cvt.u64.u32", offset))
}

// WithAddress returns a copy of an access's instruction, with a register and a number of bytes for its address.
func WithAddress(in *ptx.Instruction, register string, bytes uint64) *ptx.Instruction {
	clone := in.Clone()
	*probe.ReferenceOf(clone).Address = ptx.Operand{Kind: ptx.Name, Name: register, Value: bytes}
	return clone
}

// Redirect gives an access the offset in its Array that move makes of the old one.
func (e *Editor) Redirect(a probe.Access, move func(s *Snippet, offset string) string) {
	array := e.ArrayOf(a)
	displacement := func(in *ptx.Instruction) int64 { return int64(probe.ReferenceOf(in).Address.Value) }
	lowest := slices.MinFunc(a.Parts, func(x, y *ptx.Instruction) int { return int(displacement(x) - displacement(y)) })
	for _, part := range a.Parts {
		s := e.For(part)
		// Every part computes the same, so that ptxas can merge them again.
		address := s.Address(array, move(s, s.Offset(array, lowest)), a.Bytes)
		s.Add(WithAddress(part, address, uint64(displacement(part)-displacement(lowest))))
		s.Replace(part)
	}
	e.SpoilAccess(a)
}

// Stretch is Redirect for a move that multiplies small distances by a factor. The accesses that share a register then share the new one too.
func (e *Editor) Stretch(a probe.Access, factor uint64, move func(s *Snippet, offset string) string) {
	const room = 8 << 10
	array, displacement := e.ArrayOf(a), probe.ReferenceOf(a.In).Address.Value
	if len(a.Parts) > 1 || displacement >= min(uint64(a.Step), room/factor) || array.bytes < 64*room {
		e.Redirect(a, move)
		return
	}
	s := e.For(a.In)
	s.Add(WithAddress(a.In, s.addressWithRoom(array, move(s, s.baseOffset(array, a.In)), a.Bytes, room), displacement/uint64(a.Bytes)*uint64(a.Bytes)*factor))
	s.Replace(a.In)
	e.SpoilAccess(a)
}

// SpreadOverBanks gives each lane of some accesses to shared memory its own bank. It changes only their
// base registers, so that it adds hardly any instructions, and an access may reach a little before its array.
func (e *Editor) SpreadOverBanks(accesses []probe.Access) {
	const row = probe.WavefrontBytes
	farthest, end := map[ptx.Register]int32{}, map[ptx.Register]int32{}
	for _, a := range accesses {
		e.ArrayOf(a)
		for _, part := range a.Parts {
			address := probe.ReferenceOf(part).Address
			base := address.Register()
			farthest[base], end[base] = max(farthest[base], int32(address.Value)), max(end[base], int32(a.High))
		}
	}
	for _, a := range accesses {
		width := max(a.Bytes, 4)
		for _, part := range a.Parts {
			s, address := e.For(part), probe.ReferenceOf(part).Address
			if !address.IsRegister() {
				e.Refuse("an access has a fixed address")
				return
			}
			base, last := s.Word(*address), (end[address.Register()]-farthest[address.Register()]-row+int32(width))&-row
			inRow := s.Compute("b32", "or.b32", s.OwnBank(a.Bytes), s.Compute("b32", "and.b32", base, width-1))
			s.Add(WithAddress(part, s.Compute("b32", "or.b32", s.Compute("b32", "and.b32", s.Compute("b32", "min.s32", base, last), -row), inRow), address.Value))
			s.Replace(part)
		}
		a.Low, a.High = a.Low-min(a.Low, 2*row), a.High+row
		e.SpoilAccess(a)
	}
}

// OwnBank returns a register with the offset, in 128 bytes of shared memory, at which a lane's access of this size meets no other lane's.
func (s *Snippet) OwnBank(bytes int) string {
	return s.Compute("b32", "and.b32", s.Compute("b32", "mul.lo.u32", s.Compute("b32", "mov.u32", "%laneid"), max(bytes, 4)), probe.WavefrontBytes-1)
}
