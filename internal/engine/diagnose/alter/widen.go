package alter

import (
	"fmt"
	"strings"

	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// wideAccess emits a load or a store of whole words, of the same kind as a narrow one.
func (s *Snippet) wideAccess(guard string, narrow *ptx.Instruction, words []string, address string) {
	name := narrow.Opcode
	for _, modifier := range narrow.Modifiers {
		if ptx.SizeOf(modifier) == 0 && modifier != "v2" && modifier != "v4" && modifier != "L2::cache_hint" {
			name += "." + modifier
		}
	}
	values := words[0]
	if len(words) > 1 {
		name, values = fmt.Sprint(name, ".v", len(words)), "{"+strings.Join(words, ", ")+"}"
	}
	if narrow.Opcode == "ld" {
		s.Emit("%s%s.b32 %s, [%s]", guard, name, values, address)
	} else {
		s.Emit("%s%s.b32 [%s], %s", guard, name, address, values)
	}
}

// unpack gives a narrow load's registers the bytes of a word from this one on.
func (s *Snippet) unpack(load *ptx.Instruction, word string, at int) {
	size := elementBytes(load)
	for i, value := range Values(load) {
		s.Set(value, s.Compute("b32", "bfe.u32", word, 8*(at+i*size), 8*size))
	}
}

// pack shifts a narrow store's values into a word.
func (s *Snippet) pack(store *ptx.Instruction, word string) {
	for _, value := range Values(store) {
		s.Emit("prmt.b32 %s, %[1]s, %s, %d", word, s.Word(value), 0x3210+0x1111*elementBytes(store))
	}
}

func (s *Snippet) words(bytes int) (words []string) {
	for range bytes / 4 {
		words = append(words, s.State("b32"))
	}
	return words
}

// Widen makes one access of every so many steps of a Series. Together they must have 4, 8 or 16 bytes.
//
// The wide accesses cover the same memory as the narrow ones did: where the threads took a row of Stride bytes
// in each step, they now spread over that many rows at once.
func (e *Editor) Widen(series Series, steps int) {
	array, width, row := e.ArrayOf(series.Accesses...), series.Accesses[0].Bytes, max(series.Stride, -series.Stride)
	address := func(s *Snippet, in *ptx.Instruction) string {
		if base := probe.ReferenceOf(in).Address; series.Accesses[0].Space == probe.Shared && base.IsRegister() {
			// Which bytes come does not matter there, and the few instructions of the other way would.
			return fmt.Sprint(s.Compute("b32", "and.b32", s.Word(*base), -width*steps), "+", int32(base.Value)&int32(-width*steps))
		}
		offset := s.Offset(array, in)
		inRows := s.Remainder(offset, uint32(row)*uint32(steps))
		spread := s.Compute("b32", "mad.lo.u32", s.Remainder(offset, uint32(row)), steps, s.Compute("b32", "sub.u32", offset, inRows))
		return s.Address(array, spread, width*steps)
	}
	groups, period := series.batches(steps)
	for _, group := range groups {
		words := e.For(group[0].In).words(width * steps)
		for i, a := range group {
			s, word := e.For(a.In), words[i%len(words)]
			if i == 0 && len(group) < len(words) {
				s.rotate("b32", words, len(group))
			}
			if a.Verb == probe.Store {
				s.pack(a.In, word)
				if i == len(group)-1 {
					s.wideAccess(s.Every(period, period-1), a.In, words, address(s, a.In))
				}
			} else {
				if i == 0 {
					s.wideAccess(s.Every(period, 0), a.In, words, address(s, a.In))
				}
				s.unpack(a.In, word, i/len(words)*width)
			}
			s.Replace(a.In)
			e.reorder(a)
		}
	}
}
