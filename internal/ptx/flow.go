package ptx

import "slices"

// Block is a basic block: control enters only at its first instruction, and leaves only at its last.
type Block struct {
	Start, End int // the instructions are Body[Start:End]
	Successors []*Block
	// Rank orders the blocks so that every edge but a loop's back edge goes up,
	// and all of a loop comes before its exits. Threads that always run their
	// lowest block first therefore meet wherever their paths join.
	Rank int
}

func (in *Instruction) targets() []Operand {
	switch {
	case in.Opcode == "bra" && len(in.Operands) == 1:
		return in.Operands
	case in.Opcode == "brx" && len(in.Operands) == 2 && in.Operands[1].Kind == Targets:
		return in.Operands[1].Elements
	}
	return nil
}

// Jumps reports whether in is a branch or ends the function, so that control may not fall through.
func (in *Instruction) Jumps() bool {
	switch in.Opcode {
	case "bra", "brx", "ret", "exit", "trap":
		return true
	}
	return false
}

// Blocks cuts the body at branches, at their targets and after each instruction
// that cutAfter picks. The blocks are in the order of the text, and the last is
// an empty one that stands for the closing brace.
func (f *Function) Blocks(cutAfter func(*Instruction) bool) []*Block {
	starts := make([]bool, len(f.Body)+1)
	starts[0], starts[len(f.Body)] = true, true
	for i := range f.Body {
		in := &f.Body[i]
		starts[i+1] = starts[i+1] || in.Jumps() || cutAfter(in)
		for _, target := range in.targets() {
			starts[target.Index] = true
		}
	}
	var blocks []*Block
	at := map[int]*Block{}
	for i, start := range starts {
		if start {
			at[i] = &Block{Start: i}
			blocks = append(blocks, at[i])
		}
		blocks[len(blocks)-1].End = min(i+1, len(f.Body))
	}
	for _, b := range blocks[:len(blocks)-1] {
		last := &f.Body[b.End-1]
		for _, target := range last.targets() {
			b.Successors = append(b.Successors, at[target.Index])
		}
		if !last.Jumps() || last.Guard != nil {
			b.Successors = append(b.Successors, at[b.End])
		}
	}
	rank(blocks, 0)
	return blocks
}

// rank numbers blocks from first on, looking only at the edges among them: it
// sorts their loops, and then the inside of each loop without its head.
func rank(blocks []*Block, first int) {
	for _, component := range components(blocks) {
		component[0].Rank = first
		if len(component) > 1 {
			rank(component[1:], first+1)
		}
		first += len(component)
	}
}

// components returns the strongly connected components in topological order,
// each with the block by which it was entered first (Tarjan's algorithm).
func components(blocks []*Block) (found [][]*Block) {
	const unvisited, finished = 0, 1 << 62
	depth := make(map[*Block]int, len(blocks))
	for _, b := range blocks {
		depth[b] = unvisited
	}
	var stack []*Block
	var visit func(b *Block) int
	visit = func(b *Block) int {
		known, inside := depth[b]
		if !inside {
			return finished
		}
		if known != unvisited {
			return known
		}
		stack = append(stack, b)
		own := len(stack)
		depth[b] = own
		lowest := own
		for _, next := range b.Successors {
			lowest = min(lowest, visit(next))
		}
		if lowest == own {
			component := slices.Clone(stack[own-1:])
			for _, member := range component {
				depth[member] = finished
			}
			stack, found = stack[:own-1], append(found, component)
			return finished
		}
		return lowest
	}
	for _, b := range blocks {
		visit(b)
	}
	slices.Reverse(found)
	return found
}
