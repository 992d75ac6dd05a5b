package race

import "math/bits"

// Scope is the set of threads with which a strong access is atomic.
type Scope uint8

// The scopes, from the widest down.
const (
	Device Scope = iota
	Cluster
	Block
)

// record is an Access to global memory. From the highest bit down it holds the ticks since its cluster's start,
// counted from 1, the warp's number in the launch, the site, the flags and the lane.
type record uint64

const (
	strong record = 1 << (laneShift + iota)
	unpolled
	agreedInWarp
	agreedInWarps
	// asynchronous marks a bulk copy's access.
	asynchronous
	// cached marks a read that may be served by L1, and so may get an old value.
	cached
	// returning marks an atomic operation whose result is used. Its thread then knows of those before it.
	returning

	scopeShift      = laneShift + 7
	recordSiteShift = scopeShift + 2
	recordWarpShift = recordSiteShift + 12
)

func (r record) scope() Scope { return Scope(r >> scopeShift & 3) }

// globalView is what a Detector needs to make and read records.
type globalView struct {
	// A launch of many warps leaves few bits for the ticks. Its warps are short, or it would never end here.
	tickShift     uint
	depth         int // of a history
	warpsInBlock  uint64
	cluster       int64
	firstWarp     uint64
	repeatedWrite bool // this cluster has written a value that was there already
}

// MaxWarps is the most that a launch may have, if global memory is to be watched.
const MaxWarps = 1 << 28

// WatchGlobal prepares for accesses to global memory, in a launch of so many clusters.
func (d *Detector) WatchGlobal(clusters int64, warpsInBlock int) {
	d.tickShift = recordWarpShift + uint(bits.Len64(uint64(clusters)*uint64(len(d.clocks))))
	d.depth, d.warpsInBlock = (bits.Len64(uint64(clusters-1))+historyBits-1)/historyBits, uint64(warpsInBlock)
}

// unfinished is the tick of a bulk copy that has not been waited for.
func (d *Detector) unfinished() uint64 { return 1<<(64-d.tickShift) - 1 }

// ticks is 0 for a time before the cluster's start.
func (d *Detector) ticks(time Access) uint64 {
	if time < d.start {
		return 0
	}
	return uint64((time-d.start)>>timeShift) + 1
}

func (d *Detector) newRecord(by Access, scope Scope) record {
	// A time that does not fit counts as earlier than it is, which can only hide a race.
	ticks := min(d.ticks(by), d.unfinished()-1)
	return record(ticks<<d.tickShift|(d.firstWarp+uint64(by.Warp()))<<recordWarpShift) | record(by.Site())<<recordSiteShift |
		record(scope)<<scopeShift | record(by&(Strong|Unpolled))>>(flagShift-laneShift) | record(by.Lane())
}

func (d *Detector) warpOf(r record) uint64 {
	return uint64(r) & (1<<d.tickShift - 1) >> recordWarpShift
}

func (d *Detector) isOwn(r record) bool { return d.warpOf(r)-d.firstWarp < uint64(len(d.clocks)) }

// time takes a record of this cluster.
func (d *Detector) time(r record) Access {
	return d.start + Access(uint64(r)>>d.tickShift-1)<<timeShift | Access(d.warpOf(r)-d.firstWarp)<<laneShift
}

// areAtomic reports whether two accesses are strong, each in a scope that has the other's thread.
func (d *Detector) areAtomic(earlier, by record) bool {
	if earlier&by&(strong|unpolled) != strong {
		return false
	}
	switch max(earlier.scope(), by.scope()) {
	case Block:
		return d.warpOf(earlier)/d.warpsInBlock == d.warpOf(by)/d.warpsInBlock
	case Cluster:
		return d.isOwn(earlier)
	}
	return true
}

// follows reports whether by, an access of this cluster, does not race with an earlier one.
func (d *Detector) follows(earlier, by record) bool {
	if earlier == 0 || d.areAtomic(earlier, by) {
		return true
	}
	ticks, warp := uint64(earlier)>>d.tickShift, d.warpOf(earlier)
	if ticks == d.unfinished() {
		return false
	}
	clock := &d.clocks[d.warpOf(by)-d.firstWarp]
	if !d.isOwn(earlier) {
		return d.knows(clock, earlier, by&cached == 0)
	}
	if warp == d.warpOf(by) && ((earlier^by)%(1<<laneShift) == 0 || (earlier|by)&strong != 0) {
		return true
	}
	time := d.time(earlier)
	return time < d.epoch || clock.seen.includes(time)
}

// knows reports whether another cluster's access is over. Only a read through L1 needs that to have been acquired.
func (d *Detector) knows(clock *Clock, earlier record, observedIsEnough bool) bool {
	known := [...]*history{clock.others, d.common.others}
	if observedIsEnough {
		known = [...]*history{clock.observed, d.common.observed}
	}
	ticks, warp := uint64(earlier)>>d.tickShift, d.warpOf(earlier)
	cluster, within := int64(warp)/int64(len(d.clocks)), int(warp)%len(d.clocks)
	return ticks < known[0].tick(d.depth, cluster, within) || ticks < known[1].tick(d.depth, cluster, within)
}

// GlobalConflict is the earlier of the two accesses in a race on global memory.
type GlobalConflict struct {
	// Lane and Offset are those of the later access.
	Lane   int
	Offset uint64

	Cluster int64
	With    Access // without its time
	Wrote   bool
	// Unfinished is set for a bulk copy that has not been waited for.
	Unfinished bool
	// TooNarrow is set if a wider scope would make the two atomic.
	TooNarrow       bool
	NeedsProxyFence bool
	// NeedsAcquire is set if a flag has shown that the earlier access is over, but no fence has followed.
	NeedsAcquire bool
}

func (d *Detector) conflict(earlier, by record, wrote bool, offset uint64) *GlobalConflict {
	warp, warps := d.warpOf(earlier), uint64(len(d.clocks))
	with := At(int(earlier>>recordSiteShift)&MaxSite) | Access(earlier&(strong|unpolled))<<(flagShift-laneShift)
	return &GlobalConflict{
		Lane: int(by % (1 << laneShift)), Offset: offset, Cluster: int64(warp / warps), Wrote: wrote,
		With:       with | Access(warp%warps)<<laneShift | Access(earlier)&laneBits,
		Unfinished: uint64(earlier)>>d.tickShift == d.unfinished(), TooNarrow: earlier&by&(strong|unpolled) == strong,
		NeedsAcquire: by&cached != 0 && d.follows(earlier, by&^cached),
	}
}
