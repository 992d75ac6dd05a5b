package probe

import (
	"math/bits"
	"slices"

	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

// Profile is what one launch did. The counts are scaled from the sample to the whole grid.
type Profile struct {
	Warps  float64
	Sample int // the blocks that were counted
	Work
	// Stalls is how often a warp must wait for global memory.
	Stalls float64

	// DynamicShared is how many bytes of dynamic shared memory the sampled blocks needed, or -1 if that is unknown.
	DynamicShared int

	Steps    []Step
	Accesses []Access
	Branches []Branch
	// Uncounted names what the kernel uses and the probes cannot see.
	Uncounted []string
}

// Step is an instruction that ran.
type Step struct {
	In *ptx.Instruction
	// Slots is as in Work, and Lanes adds up the lanes that were active in them.
	Slots, Lanes, Flops float64
}

// Access is an instruction's traffic to one Space.
type Access struct {
	In    *ptx.Instruction
	Space Space
	Verb  Verb
	Bytes int // for each lane

	Requests float64
	// Units is sectors or, in shared memory, wavefronts. Excess is those beyond the ideal.
	Units, Excess float64
	// Step is the bytes between neighbouring lanes in most wasteful requests, or 0 if there is no such number.
	Step int64
	// Low and High bound the global addresses.
	Low, High uint64

	// Spill is set if ptxas added the access, and Indexed if a local one has a computed address.
	Spill, Indexed bool

	// Turns counts an atomic's serialized updates: over all requests, the sum of the most lanes that share an address.
	Turns float64
	// Busiest is how many serialized steps the global atomics on this source line take in their most contended
	// cache line. It is set only in the first of those atomics.
	Busiest float64
	// Combined is set if lanes that share an address make one update, and Retries if each update is a compare-and-swap.
	Combined, Retries bool
}

// Branch is a branch instruction at which a warp diverged.
type Branch struct {
	In                 *ptx.Instruction
	Executions, Splits float64
	// Within is the Work until its paths join, and Idle the part of that which full warps would have saved.
	Within, Idle Work
}

// reader turns one launch's counters into its Profile.
type reader struct {
	*Program
	*Profile
	words      []uint64
	scale      float64
	width      float64 // the lanes that a warp starts with, on average
	tablesRead map[int]bool
}

// Read makes a Profile from the words of Symbol, after a launch with this many blocks and threads per block.
func (p *Program) Read(k Kernel, words []uint64, blocks, threads int) *Profile {
	warps := (threads + warpSize - 1) / warpSize
	r := &reader{Program: p, Profile: &Profile{Warps: float64(blocks * warps)}, words: words, tablesRead: map[int]bool{}}
	r.Sample = max(int(words[entryWord+executionsWord])/warps, 1)
	r.scale, r.width = float64(blocks)/float64(r.Sample), float64(threads)/float64(warps)
	r.DynamicShared = int(words[sharedEndWord])
	if hidesSharedUse(p.module, k.Function) {
		r.DynamicShared = -1
	}
	own := machine{}
	own.add(k.Code)
	for _, source := range append([]*ptx.Function{k.Function}, p.module.Callees(k.Body)...) {
		f := p.functions[source]
		indexed := indexedAddresses(source)
		for _, b := range f.blocks[:len(f.blocks)-1] {
			r.readBasicBlock(f, b, own, indexed)
		}
	}
	r.readBranches(k.Function)
	return r.Profile
}

func (r *reader) scaled(word int) float64 { return r.scale * float64(r.words[word]) }

// executions returns how often warps ran the block, and the lanes that they had in all.
func (r *reader) executions(block *basicBlock) (warps, lanes float64) {
	warps = r.scaled(block.counters + executionsWord)
	return warps, warpSize*warps - r.scaled(block.counters+absentLanesWord)
}

func (r *reader) readBasicBlock(f *function, b *ptx.Block, own machine, indexed func(*ptx.Operand) bool) {
	warps, lanes := r.executions(f.basicBlocks[b])
	if warps == 0 {
		return
	}
	r.Stalls += warps * float64(stalls(f.Body[b.Start:b.End]))
	for i := b.Start; i < b.End; i++ {
		in := &f.Body[i]
		work := r.workIn(f.basicBlocks[b], in)
		work.Slots += r.readSpills(in, own, warps)
		r.Work.add(work, warps, lanes)
		r.Steps = append(r.Steps, Step{in, work.Slots * warps, work.Slots * lanes, work.AllFlops() * lanes})
		for _, u := range uncounted {
			if u.pattern().MatchString(in.Name()) && !slices.Contains(r.Uncounted, u.name) {
				r.Uncounted = append(r.Uncounted, u.name)
			}
		}
	}
	for _, s := range f.basicBlocks[b].sites {
		if r.words[s.counters+requestsWord] > 0 {
			a := r.access(s)
			a.Indexed = s.space == Local && indexed(s.address)
			r.Accesses = append(r.Accesses, a)
		}
	}
}

// workIn is workOf, but zero for an access that ptxas removed.
func (r *reader) workIn(block *basicBlock, in *ptx.Instruction) Work {
	if accessOf(in) != nil && !slices.ContainsFunc(block.sites, func(s *site) bool { return s.in == in }) {
		return Work{}
	}
	return workOf(in)
}

// readSpills adds the local accesses that ptxas put with an instruction that has none. It returns their number.
func (r *reader) readSpills(in *ptx.Instruction, own machine, warps float64) (count float64) {
	if s := accessOf(in); s != nil && slices.Contains(s.spaces(), Local) {
		return 0
	}
	for _, made := range own[in.Line] {
		if isLocal(made.Op) {
			verb := map[cubin.Op]Verb{cubin.LoadLocal: Load, cubin.StoreLocal: Store}[made.Op]
			r.Accesses = append(r.Accesses, Access{In: in, Space: Local, Verb: verb, Bytes: made.Bytes, Requests: warps, Units: warps * float64(made.Bytes), Spill: true})
			count++
		}
	}
	return count
}

func (r *reader) access(s *site) Access {
	get := func(word int) float64 { return s.weight * r.scaled(s.counters+word) }
	a := Access{In: s.in, Space: s.space, Verb: s.verb, Bytes: s.bytes, Requests: get(requestsWord), Units: get(unitsWord), Excess: get(excessWord)}
	if 2*get(regularWord) > a.Excess {
		a.Step = int64(r.words[s.counters+stepWord])
	}
	switch s.space {
	case Global:
		a.Low, a.High = ^r.words[s.counters+notLowestWord], r.words[s.counters+highestWord]+uint64(s.bytes)
	case Local:
		wordsEach := float64(max(s.bytes/4, 1))
		a.Units, a.Excess, a.Step = a.Units*wordsEach, a.Excess*wordsEach, 0
	}
	if s.verb == Atomic {
		a.Turns, a.Combined = get(turnsWord), r.machine.combines(s, r.cc)
		a.Retries = has(s.in, "cas") || s.space == Shared && !has(s.in, "u32", "s32", "b32")
	}
	if s.table != 0 && !r.tablesRead[s.table] {
		r.tablesRead[s.table], a.Busiest = true, r.busiest(r.words[s.table:][:buckets*bucketWords])
	}
	return a
}

// busiest returns the steps of the fullest bucket, less what any bucket gets by chance. A cache line that only
// one sampled block updates is taken to be private to it, and is not scaled up to the whole grid.
func (r *reader) busiest(table []uint64) (most float64) {
	var total float64
	for bucket := range slices.Chunk(table, bucketWords) {
		total += float64(bucket[0])
	}
	for bucket := range slices.Chunk(table, bucketWords) {
		steps := float64(bucket[0]) - (total-float64(bucket[0]))/buckets
		if bits.OnesCount64(bucket[1]) > 1 {
			steps *= r.scale
		}
		most = max(most, steps)
	}
	return most
}
