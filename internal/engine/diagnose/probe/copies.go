package probe

import (
	"encoding/binary"
	"slices"
	"strings"

	"kerf/internal/device"
	"kerf/internal/ptx"
	"kerf/internal/spec/dtype"
)

// bulkCopy is an instruction that has TMA copy between global and shared memory.
type bulkCopy struct {
	in   *ptx.Instruction
	verb Verb
	// global is the address of a tensor map if size is nil.
	global, shared, size *ptx.Operand
	counters             int
}

// bulkCopyOf returns nil for any other instruction.
func bulkCopyOf(in *ptx.Instruction) *bulkCopy {
	isAddress := func(i int) bool { return in.Operands[i].Kind == ptx.Address && len(in.Operands[i].Elements) > 0 }
	if in.Opcode != "cp" || !in.Has("bulk") || !in.Has("global") || in.Has("prefetch") || len(in.Operands) < 2 || !isAddress(0) || !isAddress(1) {
		return nil
	}
	c := &bulkCopy{in: in, verb: Load, shared: &in.Operands[0].Elements[0], global: &in.Operands[1].Elements[0]}
	// The target's space comes first.
	if slices.Index(in.Modifiers, "global") < slices.IndexFunc(in.Modifiers, func(m string) bool { return strings.HasPrefix(m, "shared") }) {
		c.verb, c.global, c.shared = Store, c.shared, c.global
	}
	if !in.Has("tensor") && len(in.Operands) > 2 {
		c.size = &in.Operands[2]
	}
	return c
}

func (p *Program) probeCopy(c *bulkCopy) *bulkCopy {
	c.counters = p.allocate(copyWords)
	text := addressInto(c.shared) + "cvt.u32.u64 %kerf_size, %kerf_address;\n\t" + addressInto(c.global) + whereRun(c.in)
	if c.size == nil {
		text += call("%kerf_do", "tensor_copy", c.counters, "%kerf_address", "%kerf_size")
	} else {
		text += "mov.b32 %kerf_word, " + c.size.String() + ";\n\t" + call("%kerf_do", "copy", c.counters, "%kerf_address", "%kerf_size", "%kerf_word")
	}
	p.before(c.in, text)
	return c
}

// readCopy returns false for a tensor map that the host did not encode.
func (r *reader) readCopy(c *bulkCopy) (a Access, known bool) {
	words := r.words[c.counters:][:copyWords]
	a = Access{In: c.in, Parts: []*ptx.Instruction{c.in}, Space: Bulk, Verb: c.verb, Requests: r.scaled(c.counters + copiesWord),
		Low: ^words[notLowestGlobalWord], High: words[globalEndWord]}
	if highest := words[highestSharedWord]; ^words[notLowestSharedWord] == highest {
		a.Tile = highest // never 0, since the system has the first bytes on a card with TMA
	}
	bytes := r.scaled(c.counters + copiedBytesWord)
	if c.size == nil {
		encoded, _ := binary.Append(nil, binary.LittleEndian, words[tensorMapWord:])
		m, found := r.tensorMaps[string(encoded)]
		if !found {
			return a, false
		}
		box, whole := tensorBytes(m)
		bytes, a.Low, a.High = a.Requests*float64(box), uint64(m.Base), uint64(m.Base)+uint64(whole)
	}
	a.Units = bytes / SectorBytes
	a.Misses = a.Units
	return a, true
}

// tensorBytes gives the bytes of one copy, and those that the tensor spans.
func tensorBytes(m device.TensorMap) (box, whole int64) {
	box = 4 // the types that only tensor maps have are kinds of f32
	if element, isBufferType := dtype.Named(m.Type); isBufferType {
		box = int64(element.Size)
	}
	whole = box * m.Dims[0]
	for i, stride := range m.Strides {
		whole += (m.Dims[i+1] - 1) * stride
	}
	for _, size := range m.Box {
		box *= size
	}
	return box, whole
}
