package probe

import (
	"slices"

	"kerf/internal/ptx"
)

// The units in which memory moves.
const (
	SectorBytes    = 32
	WavefrontBytes = 128
)

// Profile is what one launch did. The counts are scaled from the sample to the whole grid.
type Profile struct {
	Warps  float64
	Sample int // the blocks that were counted
	// Stalls is how often a warp must wait for global memory.
	Stalls float64

	// DynamicShared is how many bytes of dynamic shared memory the sampled blocks needed, or -1 if that is unknown.
	DynamicShared int
	// StaticShared lacks the variables whose use is unknown.
	StaticShared []SharedUse
	// Lengths has the instructions of each block's longest thread, or 0 for a block that did not run.
	// In a large grid, block b shares entry b % len(Lengths) with others.
	Lengths []float64

	Steps     []Step
	Accesses  []Access
	Branches  []Branch
	Divisions []Division
	// Uncounted names what the kernel uses and the probes cannot see.
	Uncounted []string
}

// Step is an instruction that ran.
type Step struct {
	In *ptx.Instruction
	// Runs is how often a warp ran it, and Lanes adds up the lanes that were active then.
	Runs, Lanes float64
	Work        // of all those runs
}

// Work adds up that of the Steps.
func (p *Profile) Work() (total Work) {
	for _, step := range p.Steps {
		total.Add(step.Work, 1)
	}
	return total
}

// Clone returns a Profile whose Steps and Accesses may be changed.
func (p *Profile) Clone() *Profile {
	clone := *p
	clone.Steps, clone.Accesses = slices.Clone(p.Steps), slices.Clone(p.Accesses)
	return &clone
}

// Access is an instruction's traffic to one Space.
type Access struct {
	In *ptx.Instruction
	// Parts is In, with the neighbours that ptxas merged with it.
	Parts []*ptx.Instruction
	Space Space
	Verb  Verb
	Bytes int // for each lane

	Requests float64
	// Units is sectors, wavefronts in shared memory, or distinct addresses in constant memory. Excess is those beyond the ideal.
	Units, Excess float64
	// Misses is the sectors that go to or come from L2.
	Misses float64
	// Sparse is the requests to shared memory that fetch at most half of a wavefront's bytes.
	Sparse float64
	// Step is the bytes between neighbouring lanes in most wasteful requests, or 0 if there is no such number.
	Step int64
	// Low and High bound the addresses.
	Low, High uint64
	// Trace has the lower halves of the first two addresses that the grid's first thread gave, if it gave so many.
	Trace []uint32

	// Spill is set if ptxas added the access, and Indexed if a local one has a computed address.
	Spill, Indexed bool
	// Tile is a bulk copy's address in shared memory, or 0 if it has several.
	Tile uint64

	// Turns counts an atomic's serialized updates: over all requests, the sum of the most lanes that share an address.
	Turns float64
	// Busiest is how many serialized steps the global atomics on this source line take in their most contended
	// cache line. It is set only in the first of those atomics.
	Busiest float64
	// Combined is set if lanes that share an address make one update, and Retries if each update is a compare-and-swap.
	Combined, Retries bool
}

// Overlaps reports whether two accesses may reach the same bytes.
func (a Access) Overlaps(b Access) bool {
	return a.Space == b.Space && (a.Space == Local || a.Low < b.High && b.Low < a.High)
}

// Branch is a branch instruction at which a warp diverged.
type Branch struct {
	In                 *ptx.Instruction
	Executions, Splits float64
	// Within is the Work until its paths join, and Idle the part of that which full warps would have saved.
	Within, Idle Work
}
