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

	// DynamicShared is how many bytes of it the sample needed, or -1 if that cannot be told.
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

	// Turns adds up, over an atomic's requests, the most lanes that have one address.
	Turns float64
	// Busiest is how many steps the global atomics on this source line take in one line of the cache. Only their first has it.
	Busiest float64
	// Combined is set if lanes with one address go as one, and Retries if each turn is a compare-and-swap.
	Combined, Retries bool
}

// Branch is one that has split a warp.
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
	words   []uint64
	scale   float64
	width   float64 // the lanes that a warp starts with, on average
	tallied map[int]bool
}

// Read takes the words of Symbol after a launch of so many blocks and threads.
func (p *Program) Read(k Kernel, words []uint64, blocks, threads int) *Profile {
	warps := (threads + warpSize - 1) / warpSize
	r := &reader{Program: p, Profile: &Profile{Warps: float64(blocks * warps)}, words: words, tallied: map[int]bool{}}
	r.Sample = max(int(words[entryWord+executionsWord])/warps, 1)
	r.scale, r.width = float64(blocks)/float64(r.Sample), float64(threads)/float64(warps)
	r.DynamicShared = int(words[reachWord])
	if hidesReach(p.module, k.Function) {
		r.DynamicShared = -1
	}
	own := machine{}
	own.add(k.Code)
	for _, source := range append([]*ptx.Function{k.Function}, p.module.Callees(k.Body)...) {
		f := p.functions[source]
		indexed := indexedAddresses(source)
		for _, b := range f.blocks[:len(f.blocks)-1] {
			r.readRun(f, b, own, indexed)
		}
	}
	r.readBranches(k.Function)
	return r.Profile
}

func (r *reader) scaled(word int) float64 { return r.scale * float64(r.words[word]) }

// executions returns how often warps ran the block, and the lanes that they had in all.
func (r *reader) executions(one *run) (warps, lanes float64) {
	warps = r.scaled(one.counters + executionsWord)
	return warps, warpSize*warps - r.scaled(one.counters+absentLanesWord)
}

func (r *reader) readRun(f *function, b *ptx.Block, own machine, indexed func(*ptx.Operand) bool) {
	warps, lanes := r.executions(f.runs[b])
	if warps == 0 {
		return
	}
	r.Stalls += warps * float64(stalls(f.Body[b.Start:b.End]))
	for i := b.Start; i < b.End; i++ {
		in := &f.Body[i]
		work := r.workIn(f.runs[b], in)
		work.Slots += r.readSpills(in, own, warps)
		r.Work.add(work, warps, lanes)
		r.Steps = append(r.Steps, Step{in, work.Slots * warps, work.Slots * lanes, work.AllFlops() * lanes})
		for _, u := range uncounted {
			if u.pattern.MatchString(in.Name()) && !slices.Contains(r.Uncounted, u.name) {
				r.Uncounted = append(r.Uncounted, u.name)
			}
		}
	}
	for _, s := range f.runs[b].sites {
		if r.words[s.counters+requestsWord] > 0 {
			a := r.access(s)
			a.Indexed = s.space == Local && indexed(s.address)
			r.Accesses = append(r.Accesses, a)
		}
	}
}

// workIn leaves out an access that ptxas did away with.
func (r *reader) workIn(one *run, in *ptx.Instruction) Work {
	if accessOf(in) != nil && !slices.ContainsFunc(one.sites, func(s *site) bool { return s.in == in }) {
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
	if s.table != 0 && !r.tallied[s.table] {
		r.tallied[s.table], a.Busiest = true, r.busiest(r.words[s.table:][:buckets*bucketWords])
	}
	return a
}

// busiest takes off what any bucket gets by chance. A line that only one block of the sample reaches is that block's own.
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
