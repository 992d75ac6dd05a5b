package probe

import (
	"math/bits"
	"slices"

	"kerf/internal/device"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

// reader turns one launch's counters into its Profile.
type reader struct {
	*Program
	*Profile
	words      []uint64
	tensorMaps map[string]device.TensorMap
	scale      float64
	width      float64 // the lanes that a warp starts with, on average
	tablesRead map[int]bool
}

// Read makes a Profile from the words of Symbol after a launch. tensorMaps has those that it may have used, by their encoded bytes.
func (p *Program) Read(k Kernel, words []uint64, tensorMaps map[string]device.TensorMap) *Profile {
	warps := (k.Threads + WarpSize - 1) / WarpSize
	r := &reader{Program: p, Profile: &Profile{Warps: float64(k.Blocks * warps)}, words: words, tensorMaps: tensorMaps, tablesRead: map[int]bool{}}
	r.Sample = max(int(words[entryWord+executionsWord])/warps, 1)
	r.scale, r.width = float64(k.Blocks)/float64(r.Sample), float64(k.Threads)/float64(warps)
	own := machine{}
	own.add(k.Code)
	for _, source := range p.module.WithCallees(k.Function) {
		f := p.functions[source]
		indexed := indexedAddresses(source)
		for _, b := range f.blocks[:len(f.blocks)-1] {
			if r.words[f.basicBlocks[b].counters+executionsWord] > 0 {
				r.readSteps(f, b, own)
				r.readOperations(f.basicBlocks[b], indexed)
			}
		}
	}
	r.readBranches(k.Function)
	r.readSharedUse(k.Function)
	r.readLengths(k.Blocks)
	return r.Profile
}

func (r *reader) scaled(word int) float64 { return r.scale * float64(r.words[word]) }

// executions returns how often warps ran the block, and the lanes that they had in all.
func (r *reader) executions(block *basicBlock) (warps, lanes float64) {
	warps = r.scaled(block.counters + executionsWord)
	return warps, WarpSize*warps - r.scaled(block.counters+absentLanesWord)
}

func (r *reader) noteUncounted(name string) {
	if !slices.Contains(r.Uncounted, name) {
		r.Uncounted = append(r.Uncounted, name)
	}
}

func (r *reader) readSteps(f *function, b *ptx.Block, own machine) {
	warps, lanes := r.executions(f.basicBlocks[b])
	waits := float64(stalls(f.Body[b.Start:b.End]))
	if block := f.basicBlocks[b]; !slices.ContainsFunc(block.sites, func(s *site) bool { return s.Verb != Load }) {
		waits /= block.copiesMade // ptxas starts the loads of the turns that it unrolls together
	}
	r.Stalls += warps * waits
	for i := b.Start; i < b.End; i++ {
		in := &f.Body[i]
		step, work := Step{In: in, Runs: warps, Lanes: lanes}, r.workIn(f.basicBlocks[b], in)
		work.Slots += r.readSpills(in, own, warps)
		step.Work.Add(work, warps)
		for m := range Maths {
			step.Flops[m] = work.Flops[m] * lanes / WarpSize
		}
		r.Steps = append(r.Steps, step)
		for _, u := range uncounted {
			if u.pattern().MatchString(in.Name()) {
				r.noteUncounted(u.name)
			}
		}
	}
}

func (r *reader) readOperations(block *basicBlock, indexed func(*ptx.Operand) bool) {
	for _, s := range block.sites {
		if r.words[s.counters+requestsWord] > 0 {
			a := r.access(s)
			a.Indexed = s.Space == Local && indexed(s.Address)
			r.Accesses = append(r.Accesses, a)
		}
	}
	for _, c := range block.copies {
		if a, known := r.readCopy(c); known && a.Requests > 0 {
			r.Accesses = append(r.Accesses, a)
		} else if a.Requests > 0 {
			r.noteUncounted("tensor maps that were made on the card")
		}
	}
	for _, d := range block.divisions {
		r.Divisions = append(r.Divisions, r.readDivision(d))
	}
}

// workIn is workOf, but zero for an access that ptxas removed, and for integer arithmetic that it folded into other instructions.
func (r *reader) workIn(block *basicBlock, in *ptx.Instruction) Work {
	w := workOf(in)
	removed := accessOf(in) != nil && !slices.ContainsFunc(block.sites, func(s *site) bool { return s.in == in })
	folded := len(r.machine) > 0 && len(r.machine[in.Line]) == 0 && w.Slots == 1 && (w.Integer > 0 || in.Is("cvt", "ld") && w.Special == 0)
	if removed || folded {
		return Work{}
	}
	if made := float64(len(r.machine[in.Line])); made < block.copiesMade && (w.Integer > 0 || in.Jumps()) {
		w.Slots, w.Integer = w.Slots*made/block.copiesMade, w.Integer*made/block.copiesMade
	}
	return w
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
	words := r.words[s.counters:][:accessWords]
	a := Access{In: s.in, Parts: s.parts, Space: s.Space, Verb: s.Verb, Bytes: s.Bytes, Requests: get(requestsWord), Units: get(unitsWord),
		Excess: get(excessWord), Sparse: get(sparseWord), Low: ^words[notLowestWord], High: words[highestWord] + uint64(s.Bytes)}
	// Lanes that take neighbouring elements waste nothing by that step. The cause is then the jump to a warp's next row.
	if step := int64(words[stepWord]); 2*get(regularWord) > a.Excess && step > int64(s.Bytes) {
		a.Step = step
	}
	for _, word := range words[firstWord : secondWord+1] {
		if word != 0 {
			a.Trace = append(a.Trace, uint32(word))
		}
	}
	switch {
	case s.mayHitL1():
		a.Misses = r.scaled(s.counters + missesWord)
	case s.Space == Global:
		a.Misses = a.Units
	case s.Space == Local:
		wordsEach := float64(max(s.Bytes/4, 1))
		a.Units, a.Excess, a.Step = a.Units*wordsEach, a.Excess*wordsEach, 0
	}
	if s.Verb == Atomic {
		a.Turns, a.Combined = get(turnsWord), r.machine.combines(s, r.cc)
		a.Retries = s.in.Has("cas") || s.Space == Shared && !s.in.Has("u32", "s32", "b32")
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
