// Package tensor implements the matrix instructions: where a warp
// keeps each element, and how an H100's tensor cores round.
package tensor

import "kerf/internal/device/cpu/alu"

// Shape is the size of a product: A is M×K, B is K×N, and C and D are M×N.
type Shape struct{ M, N, K int }

// maxElements is the size of the largest matrix, the A of m16n8k64.
const maxElements = 1024

// Fragment is a matrix spread over the registers of a warp. Each four lanes
// share a row, and each of them has a run of neighbouring elements. Further
// registers go down a tile, then along it, then on to the next tile.
type Fragment struct {
	Type          alu.Type
	Rows, Columns int
	tileRows, run int
}

// A returns the fragment of the left operand.
func (s Shape) A(t alu.Type) Fragment { return Fragment{t, s.M, s.K, min(s.M, 16), perRegister(t)} }

// B returns the fragment of the right operand, transposed.
func (s Shape) B(t alu.Type) Fragment { return Fragment{t, s.N, s.K, 8, perRegister(t)} }

// C returns the fragment of an accumulator.
func (s Shape) C(t alu.Type) Fragment { return Fragment{t, s.M, s.N, min(s.M, 16), 2} }

func perRegister(t alu.Type) int { return max(1, 32/int(t.Bits)) }

// Elements is how many each lane holds.
func (f *Fragment) Elements() int { return f.Rows * f.Columns / alu.Lanes }

// Registers is how many hold a lane's elements.
func (f *Fragment) Registers() int { return f.Elements() / perRegister(f.Type) }

// Register says where a lane keeps one of its elements.
func (f *Fragment) Register(element int) (register int, shift uint) {
	return element / perRegister(f.Type), uint(element%perRegister(f.Type)) * f.Type.Bits
}

// Position says where in the matrix a lane's element is.
func (f *Fragment) Position(lane, element int) (row, column int) {
	run, down, along := element/f.run, f.tileRows/8, f.Columns/(4*f.run)
	return run/(down*along)*f.tileRows + run%down*8 + lane/4, (run/down%along*4+lane%4)*f.run + element%f.run
}

// matrix has the bits of each element, row by row.
type matrix [maxElements]uint64

// each visits every element of every lane.
func (f *Fragment) each(visit func(register, lane int, shift uint, index int)) {
	for element := range f.Elements() {
		register, shift := f.Register(element)
		row, column := f.Position(0, element)
		for lane := range alu.Lanes {
			visit(register, lane, shift, (row+lane/4)*f.Columns+column+lane%4*f.run)
		}
	}
}

func (f *Fragment) unpack(m *matrix, registers []*alu.Vec) {
	e := f.Type.Extender()
	f.each(func(register, lane int, shift uint, index int) {
		m[index] = e.Extend(registers[register][lane] >> shift)
	})
}

func (f *Fragment) pack(registers []*alu.Vec, m *matrix) {
	f.each(func(register, lane int, shift uint, index int) {
		registers[register][lane] = registers[register][lane]&(1<<shift-1) | m[index]<<shift
	})
}
