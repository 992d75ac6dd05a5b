package tensor

import (
	"math/bits"

	"kerf/internal/device/cpu/alu"
)

// The sizes of a wgmma. Each of its four warps has 16 rows.
const (
	GroupRows    = 64
	WarpRows     = 16
	WidestGroup  = 256
	mostInARow   = 32 // elements along K
	bitsInARow   = 2 * 8 * ChunkBytes
	fp8Precision = 13 // bits after the point that its sums keep
)

// GroupProduct is one form of wgmma. One-bit elements are taken in words of 32.
type GroupProduct struct {
	N       int
	A, B, D alu.Type
	// Negate is set if one factor is negated, and Saturate clamps an integer result.
	Negate, Saturate, CountsBits bool
}

// K is the number of elements in a row of either operand.
func (p *GroupProduct) K() int { return bitsInARow / int(p.A.Bits) }

// Accumulator is how each warp holds its rows of D.
func (p *GroupProduct) Accumulator() Fragment { return Shape{WarpRows, p.N, p.K()}.C(p.D) }

// Operand is rows of A, or columns of B.
type Operand struct {
	bits  [WidestGroup * mostInARow]uint64
	terms [WidestGroup * mostInARow]term
}

// GroupScratch is room for a GroupProduct to work in. A has the rows of one warp.
type GroupScratch struct {
	A, B     Operand
	fragment matrix
}

// SetChunk takes a chunk as Descriptor.Chunk numbers them.
func (o *Operand) SetChunk(index int, chunk *[2]uint64, t *alu.Type, transposed bool) {
	perChunk, e := 8*ChunkBytes/int(t.Bits), t.Extender()
	first, step := index*perChunk, 1
	if transposed {
		first, step = index/16*8*16+index%16, 16
	}
	for i := range perChunk {
		bit := uint(i) * t.Bits
		o.bits[first+i*step] = e.Extend(chunk[bit/64] >> (bit % 64))
	}
}

// SetRegisters takes a warp's rows of A.
func (p *GroupProduct) SetRegisters(s *GroupScratch, a []*alu.Vec) {
	f := Shape{WarpRows, p.N, p.K()}.A(p.A)
	f.unpack(&s.fragment, a)
	copy(s.A.bits[:], s.fragment[:WarpRows*p.K()])
}

// Decode makes so many elements ready for Run.
func (o *Operand) Decode(count int, t *alu.Type, negate bool) {
	if t.Kind != alu.Float {
		return
	}
	for i, bits := range o.bits[:count] {
		value := t.Decode(bits)
		if negate {
			value = -value
		}
		o.terms[i] = newTerm(value, t.Format)
	}
}

// Run computes one warp's rows. In the lanes that adds has, it adds them to d.
func (p *GroupProduct) Run(s *GroupScratch, d []*alu.Vec, adds uint32) {
	f, k, e := p.Accumulator(), p.K(), p.D.Extender()
	mask := uint64(1)<<p.D.Bits - 1
	for element := range f.Elements() {
		register, shift := f.Register(element)
		row, column := f.Position(0, element)
		for lane := range alu.Lanes {
			old := &d[register][lane]
			i, j := (row+lane/4)*k, (column+lane%4*f.run)*k
			sum := p.dot(s, i, j, k, e.Extend(*old>>shift)*uint64(adds>>lane&1))
			*old = *old&^(mask<<shift) | sum&mask<<shift
		}
	}
}

func (p *GroupProduct) dot(s *GroupScratch, i, j, k int, c uint64) uint64 {
	switch {
	case p.CountsBits:
		for n := range k {
			c += uint64(bits.OnesCount64(s.A.bits[i+n] & s.B.bits[j+n]))
		}
		return c
	case p.A.Kind != alu.Float:
		return integerDot(s.A.bits[i:i+k], s.B.bits[j:j+k], c, p.Saturate)
	}
	a, b, addend := s.A.terms[i:i+k], s.B.terms[j:j+k], newTerm(p.D.Decode(c), p.D.Format)
	if p.A.Bits > 8 {
		return round(alignedSum(a, b, addend), &p.D)
	}
	sum := round(alignedSumOf(fp8Precision, a, b, addend), &p.D)
	if p.D.Bits == 32 && sum<<33 <= 0xff<<56 {
		sum &^= 1<<(23-fp8Precision) - 1
	}
	return sum
}
