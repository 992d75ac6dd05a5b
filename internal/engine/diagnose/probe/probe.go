// Package probe rewrites PTX so that a kernel counts what its own instructions do.
package probe

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

//go:embed probes.ptx
var library string

// Kernel is an entry point to count.
type Kernel struct {
	*ptx.Function
	// Code is the machine code of the kernel and its callees. Without it, each access in the PTX counts as written.
	Code []cubin.Instruction
	// Registers is the most that a thread may have, for the launch to stay possible.
	Registers int
	// Blocks and Threads are those of the launch.
	Blocks, Threads int
}

// Program is a module with probes.
type Program struct {
	Text  string
	Words int // of Symbol

	module    *ptx.Module
	cc        int
	machine   machine
	functions map[*ptx.Function]*function
	tables    map[string]int
	// lengths is the first of lengthWords, in which each block leaves its length.
	lengths, lengthWords int
	// variables has the word that gets the address of each variable in shared memory.
	variables map[*ptx.Variable]int
	edits     ptx.Edits
}

// function is a PTX function with the counters of its basic blocks.
type function struct {
	*ptx.Function
	blocks      []*ptx.Block
	basicBlocks map[*ptx.Block]*basicBlock
}

// basicBlock holds the counters and the accesses of one basic block.
type basicBlock struct {
	counters   int
	splits     int // the counter of the branch that ends it; 0 if it has only one successor
	sites      []*site
	copies     []*bulkCopy
	divisions  []division
	copiesMade float64 // by ptxas, if it unrolled the block
}

var oldTarget = lazy.Regexp(`(?s)\.version\s+[\d.]+(.*?\.target\s+)sm_[1-6]\d\b`)

// AtLeastVolta raises an old module's target, since what kerf adds to a kernel needs Volta's instructions.
func AtLeastVolta(text string, module *ptx.Module) string {
	return oldTarget().ReplaceAllString(text[:module.Start], ".version 8.0${1}sm_70") + text[module.Start:]
}

// Insert adds probes to the kernels of a module that was parsed from text, for a card of this compute capability.
func Insert(text string, module *ptx.Module, kernels []Kernel, cc int) *Program {
	p := &Program{Words: firstFreeWord, module: module, cc: cc, machine: machine{}, lengthWords: 1,
		functions: map[*ptx.Function]*function{}, tables: map[string]int{}, variables: map[*ptx.Variable]int{}}
	for _, k := range kernels {
		// Machine code with no memory access at all has probably been decoded wrongly, so it is ignored.
		if slices.ContainsFunc(k.Code, func(in cubin.Instruction) bool { return in.Bytes > 0 }) {
			p.machine.add(k.Code)
		}
		p.lengthWords = max(p.lengthWords, min(k.Blocks, mostLengths))
	}
	p.lengths = p.allocate(p.lengthWords)
	for _, k := range kernels {
		if _, limited := k.Directives["maxnreg"]; !limited && p.functions[k.Function] == nil {
			p.edits.Insert(k.BraceOffset, fmt.Sprintf(".maxnreg %d\n", k.Registers))
		}
		for _, f := range module.WithCallees(k.Function) {
			if p.functions[f] == nil {
				p.functions[f] = p.function(f)
			}
		}
	}
	head := fmt.Sprintf(".visible .global .align 128 .u64 %s[%d];\n", Symbol, p.Words) + strings.ReplaceAll(library, "KERF_BUCKETS", strconv.Itoa(buckets))
	p.edits.Insert(module.Start, head)
	p.Text = AtLeastVolta(p.edits.Apply(text), module)
	return p
}

func (p *Program) before(in *ptx.Instruction, text string) { p.edits.Insert(in.Offset, text) }

func (p *Program) allocate(words int) int {
	p.Words += words
	return p.Words - words
}

func (p *Program) function(source *ptx.Function) *function {
	f := &function{Function: source, blocks: source.Blocks(func(*ptx.Instruction) bool { return false }), basicBlocks: map[*ptx.Block]*basicBlock{}}
	p.edits.Insert(f.BraceOffset+1, prologue(f.Entry))
	if f.Entry && len(f.Body) > 0 {
		p.before(&f.Body[0], p.recordSharedVariables(source))
	}
	spinning := SpinLoops(source, f.blocks)
	for _, b := range f.blocks[:len(f.blocks)-1] {
		f.basicBlocks[b] = &basicBlock{counters: p.allocate(basicBlockWords)}
		// How often a warp polls says nothing of its work, and probes there would slow down whoever it waits for.
		if !spinning[b] {
			p.probeBlock(f, b)
		}
	}
	return f
}

func (p *Program) probeBlock(f *function, b *ptx.Block) {
	r, last := f.basicBlocks[b], &f.Body[b.End-1]
	p.before(&f.Body[b.Start], call("%kerf_on", "run", r.counters)+lengthen(f.Body[b.Start:b.End]))
	for i := b.Start; i < b.End; i++ {
		in := &f.Body[i]
		if s := accessOf(in); s != nil {
			r.sites = append(r.sites, s)
		} else if c := bulkCopyOf(in); c != nil {
			r.copies = append(r.copies, p.probeCopy(c))
		} else if isIntegerDivision(in) {
			r.divisions = append(r.divisions, p.probeDivision(in))
		} else if in.Opcode == "setmaxnreg" {
			// It trades registers between warps, and waits for ever if the probes have changed their number.
			p.edits.Replace(in.Offset, in.End, "")
		}
	}
	r.copiesMade = p.machine.timesUnrolled(f.Body[b.Start:b.End], slices.Contains(b.Successors, b))
	r.sites = p.accesses(p.machine.matchAccesses(r.sites))
	if last.Jumps() && (last.Guard != nil || last.Opcode == "brx") {
		r.splits = p.allocate(1)
		p.before(last, branchCondition(last)+call("%kerf_on", "branch", r.splits, "%kerf_word"))
	}
	if f.Entry && last.Is("ret", "exit") {
		p.before(last, p.recordLength(last))
	}
}
