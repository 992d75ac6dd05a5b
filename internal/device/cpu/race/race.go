// Package race finds accesses to shared and global memory that nothing orders,
// and reads of shared bytes that nothing wrote.
//
// A Detector watches one cluster; a launch without clusters has one block in each. A barrier of all
// its warps orders everything before it, which one comparison settles. Other barriers, locks and flags
// order warps in part, and for those each warp has a vector clock. Where it has to simplify, the
// detector misses a race rather than report a false one.
package race

// Access records which thread accessed a cell, and when. From the highest bit down it holds the time, the
// site, the flags and the thread, so that later accesses compare as greater.
type Access uint64

const (
	laneBits   Access = 1<<5 - 1
	threadBits Access = 1<<flagShift - 1
	warpBits          = threadBits &^ laneBits
	flagShift         = 14

	// Strong marks an atomic or volatile access. Two of them do not race, unless both are Unpolled.
	Strong Access = 1 << flagShift
	// Unpolled marks a volatile access in a kernel that waits for no volatile value.
	Unpolled = Strong << 1
	// These mark a write whose value other threads wrote as well, so that they may read it.
	sameInWarp  = Strong << 2
	sameInWarps = Strong << 3
	// Copied marks a write to shared memory that needs no proxy fence.
	Copied = Strong << 4

	siteShift = flagShift + 5
	// MaxSite is the largest site that an Access can hold.
	MaxSite = 1<<12 - 1

	timeShift        = siteShift + 12
	tick      Access = 1 << timeShift
	inFlight         = ^(tick - 1) // the time of a copy that has not been waited for
)

// At returns the part of an Access that says where in the code it is.
func At(site int) Access { return Access(site) << siteShift }

// Site is the argument of At.
func (a Access) Site() int { return int(a>>siteShift) & MaxSite }

// Warp is the index in the cluster.
func (a Access) Warp() int { return int(a&warpBits) >> 5 }

// Lane is the index in the warp.
func (a Access) Lane() int { return int(a & laneBits) }

// InFlight reports whether a is an asynchronous copy that has not been waited for.
func (a Access) InFlight() bool { return a >= inFlight }

// Conflict is the earlier of the two accesses in a race on shared memory. The zero Conflict is none.
type Conflict struct {
	With  Access
	Wrote bool
	// Operation is set if that access is asynchronous.
	Operation *Operation
	// NeedsProxyFence is set if the two are in order, but for that fence.
	NeedsProxyFence bool
}

// Detector watches one cluster at a time.
type Detector struct {
	order
	sharedMemory
	operations [][]chunkUse // by chunk of shared memory; nil until there is an Operation
	globalView
}

// New returns a Detector for this much shared memory. No store may be smaller than 1<<shift bytes.
func New(bytes int, shift uint, warps int) *Detector {
	d := &Detector{sharedMemory: sharedMemory{cells: make([]cell, (bytes+1<<shift-1)>>shift), shift: shift}}
	d.clocks = make([]Clock, warps)
	for i := range d.clocks {
		d.clocks[i].seen = make(times, warps)
	}
	return d
}

// Restart forgets the last cluster. index is the number of the next one in its launch.
func (d *Detector) Restart(index int64) {
	if d.now > inFlight/2 {
		view := d.globalView
		*d = *New(len(d.cells)<<d.shift, d.shift, len(d.clocks))
		d.globalView = view
	}
	d.restartOrder()
	d.dropDeferred()
	d.unwritten, d.inFlight = len(d.cells), 0
	for i := range d.operations {
		d.operations[i] = d.operations[i][:0]
	}
	d.cluster, d.firstWarp, d.repeatedWrite = index, uint64(index)*uint64(len(d.clocks)), false
}

// SyncAll orders all earlier accesses of the cluster before all later ones.
func (d *Detector) SyncAll() {
	d.syncAll()
	d.dropDeferred()
}
