// Package alter changes a kernel's PTX for an experiment. The changed kernel computes nothing of use,
// but it stays inside its buffers, ends, and does all the work that the experiment does not mean to remove.
package alter

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
)

// Launch is a kernel with what it did.
type Launch struct {
	Text    string
	Module  *ptx.Module
	Kernel  *ptx.Function
	Profile *probe.Profile
	Buffers []Buffer
	Grid    device.Dim3

	positions map[*ptx.Instruction]*Position
	blocks    map[*ptx.Function][]*ptx.Block
	ran       []*ptx.Instruction
}

// Buffer is where one lay while the probes counted.
type Buffer struct {
	Name         string
	Start, Bytes uint64
}

// Position is an instruction's place in the control flow, and what it did there.
type Position struct {
	Function *ptx.Function
	Index    int // in its Body
	Block    *ptx.Block
	Loop     *ptx.Loop // the innermost, or nil
	Runs     float64   // by warps
	// Accesses has one for each Space that the instruction reached.
	Accesses []probe.Access
}

// Index must be called once the other fields are set.
func (l *Launch) Index() {
	l.positions, l.blocks = map[*ptx.Instruction]*Position{}, map[*ptx.Function][]*ptx.Block{}
	for _, f := range l.Functions() {
		l.blocks[f] = f.Blocks(func(*ptx.Instruction) bool { return false })
		loops := ptx.InnermostLoops(l.blocks[f])
		for _, b := range l.blocks[f] {
			for i := b.Start; i < b.End; i++ {
				l.positions[&f.Body[i]] = &Position{Function: f, Index: i, Block: b, Loop: loops[b]}
			}
		}
	}
	for _, step := range l.Profile.Steps {
		l.positions[step.In].Runs, l.ran = step.Runs, append(l.ran, step.In)
	}
	for _, a := range l.Profile.Accesses {
		for _, part := range a.Parts {
			l.positions[part].Accesses = append(l.positions[part].Accesses, a)
		}
	}
}

// Functions lists the kernel and what it can call.
func (l *Launch) Functions() []*ptx.Function {
	return l.Module.WithCallees(l.Kernel)
}

// At takes an instruction of one of the Functions.
func (l *Launch) At(in *ptx.Instruction) *Position { return l.positions[in] }

// Ran lists the instructions that ran, but for those of loops that only wait.
func (l *Launch) Ran() []*ptx.Instruction { return l.ran }

// Blocks lists a function's basic blocks.
func (l *Launch) Blocks(f *ptx.Function) []*ptx.Block { return l.blocks[f] }

// Code lists the instructions of some of a function's blocks, in the order of the text.
func Code(f *ptx.Function, blocks []*ptx.Block) (code []*ptx.Instruction) {
	for _, b := range slices.SortedFunc(slices.Values(blocks), func(a, b *ptx.Block) int { return a.Start - b.Start }) {
		for i := b.Start; i < b.End; i++ {
			code = append(code, &f.Body[i])
		}
	}
	return code
}

// Region lists the instructions that lanes can run after a branch, before their paths join.
func (l *Launch) Region(branch *ptx.Instruction) []*ptx.Instruction {
	at := l.At(branch)
	return Code(at.Function, at.Function.DivergentRegions(l.blocks[at.Function])(at.Block))
}

// BufferOf returns the index of the buffer that holds all of a global access, or -1.
func (l *Launch) BufferOf(a probe.Access) int {
	return slices.IndexFunc(l.Buffers, func(b Buffer) bool { return b.Start <= a.Low && a.High <= b.Start+b.Bytes })
}
