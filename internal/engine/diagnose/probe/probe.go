// Package probe rewrites PTX so that a kernel counts what its own instructions do.
package probe

import (
	"cmp"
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
}

// Program is a module with probes.
type Program struct {
	Text  string
	Words int // of Symbol

	module    *ptx.Module
	dynamic   *ptx.Variable // the start of dynamic shared memory, if the module has a name for it
	cc        int
	machine   machine
	functions map[*ptx.Function]*function
	tables    map[string]int
	edits     []edit
}

// function is a PTX function with the counters of its basic blocks.
type function struct {
	*ptx.Function
	blocks      []*ptx.Block
	basicBlocks map[*ptx.Block]*basicBlock
}

// basicBlock holds the counters and the accesses of one basic block.
type basicBlock struct {
	counters int
	splits   int // the counter of the branch that ends it; 0 if it has only one successor
	sites    []*site
}

// edit replaces length bytes at offset with text.
type edit struct {
	offset, length int
	text           string
}

var oldTarget = lazy.Regexp(`(?s)\.version\s+[\d.]+(.*?\.target\s+)sm_[1-6]\d\b`)

// Insert adds probes to the kernels of a module that was parsed from text, for a card of this compute capability.
func Insert(text string, module *ptx.Module, kernels []Kernel, cc int) *Program {
	p := &Program{Words: firstFreeWord, module: module, cc: cc, machine: machine{}, functions: map[*ptx.Function]*function{}, tables: map[string]int{}}
	for _, v := range module.Variables {
		if v.Space == "shared" && v.Extern && (p.dynamic == nil || v.Line < p.dynamic.Line) {
			p.dynamic = v
		}
	}
	for _, k := range kernels {
		// Machine code with no memory access at all has probably been decoded wrongly, so it is ignored.
		if slices.ContainsFunc(k.Code, func(in cubin.Instruction) bool { return in.Bytes > 0 }) {
			p.machine.add(k.Code)
		}
	}
	for _, k := range kernels {
		if _, limited := k.Directives["maxnreg"]; !limited && p.functions[k.Function] == nil {
			p.insert(k.BraceOffset, fmt.Sprintf(".maxnreg %d\n", k.Registers))
		}
		for _, f := range append([]*ptx.Function{k.Function}, module.Callees(k.Body)...) {
			if p.functions[f] == nil {
				p.functions[f] = p.function(f, text)
			}
		}
	}
	head := fmt.Sprintf(".visible .global .align 128 .u64 %s[%d];\n", Symbol, p.Words) + strings.ReplaceAll(library, "KERF_BUCKETS", strconv.Itoa(buckets))
	p.edits = append([]edit{{module.Start, 0, head}}, p.edits...)
	slices.SortStableFunc(p.edits, func(a, b edit) int { return cmp.Compare(a.offset, b.offset) })
	var out strings.Builder
	done := 0
	for _, e := range p.edits {
		out.WriteString(text[done:e.offset] + e.text)
		done = e.offset + e.length
	}
	p.Text = out.String() + text[done:]
	// The probes need Volta's instructions.
	if header := p.Text[:module.Start]; oldTarget().MatchString(header) {
		p.Text = oldTarget().ReplaceAllString(header, ".version 8.0${1}sm_70") + p.Text[module.Start:]
	}
	return p
}

func (p *Program) insert(offset int, text string) { p.edits = append(p.edits, edit{offset, 0, text}) }

func (p *Program) allocate(words int) int {
	p.Words += words
	return p.Words - words
}

func (p *Program) function(source *ptx.Function, text string) *function {
	f := &function{Function: source, blocks: source.Blocks(func(*ptx.Instruction) bool { return false }), basicBlocks: map[*ptx.Block]*basicBlock{}}
	p.insert(f.BraceOffset+1, prologue(f.Entry))
	for _, b := range f.blocks[:len(f.blocks)-1] {
		r := &basicBlock{counters: p.allocate(basicBlockWords)}
		f.basicBlocks[b] = r
		p.insert(f.Body[b.Start].Offset, call("%kerf_on", "run", r.counters))
		for i := b.Start; i < b.End; i++ {
			in := &f.Body[i]
			if s := accessOf(in); s != nil {
				r.sites = append(r.sites, s)
			} else if in.Opcode == "setmaxnreg" {
				// It trades registers between warps, and waits for ever if the probes have changed their number.
				p.edits = append(p.edits, edit{in.Offset, strings.IndexByte(text[in.Offset:], ';') + 1, ""})
			}
		}
		r.sites = p.accesses(p.machine.matchAccesses(r.sites))
		if last := &f.Body[b.End-1]; last.Jumps() && (last.Guard != nil || last.Opcode == "brx") {
			r.splits = p.allocate(1)
			p.insert(last.Offset, branchCondition(last)+call("%kerf_on", "branch", r.splits, "%kerf_word"))
		}
	}
	return f
}
