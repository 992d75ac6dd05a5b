package race

// times has, for each warp of the cluster, a time before which its accesses are meant. nil means none.
type times []Access

func (t *times) join(other times) {
	if *t == nil && other != nil {
		*t = make(times, len(other))
	}
	for i, time := range other {
		(*t)[i] = max((*t)[i], time)
	}
}

func (t times) includes(a Access) bool { return t != nil && a < t[a.Warp()] }

// Memory is a state space.
type Memory int

// The state spaces that have races.
const (
	InShared Memory = iota
	InGlobal
)

// Clock says which accesses are known to be over. The zero Clock knows of none.
type Clock struct {
	seen times
	// A fence has made these visible to other clusters, and a proxy fence these to bulk copies and wgmma.
	fenced  times
	proxied [2]times // by Memory
	// observed is what flags have shown of other clusters. others is the part of it that has also been acquired.
	observed, others *history
}

// Join adds what other knows.
func (c *Clock) Join(other *Clock) {
	c.seen.join(other.seen)
	c.joinFences(other)
}

func (c *Clock) joinFences(other *Clock) {
	c.fenced.join(other.fenced)
	for memory := range c.proxied {
		c.proxied[memory].join(other.proxied[memory])
	}
	c.observed, c.others = c.observed.join(other.observed), c.others.join(other.others)
}

// Reset makes the Clock ready for another cluster.
func (c *Clock) Reset() { *c = Clock{} }

// order is the happens-before relation among the warps of a cluster.
type order struct {
	// now only grows, also from one cluster to the next. epoch is the time of the last SyncAll.
	now, epoch, start Access
	clocks            []Clock
	// common has the fences that every warp knows of. uncommon is set if some warp knows of more.
	common   Clock
	uncommon bool
}

func (o *order) restartOrder() {
	o.syncAll()
	o.start = o.now
	o.syncAll() // so that a write at the start comes before every access
	o.common.Reset()
	for i := range o.clocks {
		o.clocks[i] = Clock{seen: o.clocks[i].seen}
	}
}

func (o *order) syncAll() {
	o.now += tick
	o.epoch = o.now
	for i := 0; o.uncommon && i < len(o.clocks); i++ {
		o.common.joinFences(&o.clocks[i])
	}
	o.uncommon = false
}

// Now returns an access by lane 0 of warp. Add the lane, At and the flags to it.
func (o *order) Now(warp int) Access { return o.now | Access(warp)<<5 }

// SinceBarrier reports whether a came after the last SyncAll.
func (o *order) SinceBarrier(a Access) bool { return a >= o.epoch }

// SyncWarp orders the accesses of a warp's lanes among themselves.
func (o *order) SyncWarp(warp int) {
	o.now += tick
	o.clocks[warp].seen[warp] = o.now
}

// Release adds what warp has done and seen to a clock.
func (o *order) Release(warp int, to *Clock) {
	o.SyncWarp(warp)
	to.Join(&o.clocks[warp])
}

// Acquire orders what was released to a clock before warp's next access.
func (o *order) Acquire(warp int, from *Clock) { o.clocks[warp].Join(from) }

// Fence lets a later flag show other clusters what warp has done and seen, and acquires what flags have shown it.
func (o *order) Fence(warp int) {
	c := &o.clocks[warp]
	o.fence(warp, &c.fenced)
	c.observed = c.observed.join(o.common.observed)
	c.others = c.observed
}

// FenceProxy lets later Operations read what warp has written and seen.
func (o *order) FenceProxy(warp int, m Memory) { o.fence(warp, &o.clocks[warp].proxied[m]) }

func (o *order) fence(warp int, visible *times) {
	o.SyncWarp(warp)
	visible.join(o.clocks[warp].seen)
	for i, time := range *visible {
		(*visible)[i] = max(time, o.epoch)
	}
	o.uncommon = true
}

// Precedes reports whether a is over before warp's next access, or is that warp's own.
func (o *order) Precedes(a Access, warp int) bool {
	return a < o.epoch || a.Warp() == warp || a < o.clocks[warp].seen[a.Warp()]
}

// HasHeardFrom reports whether anything that other did precedes warp's next access.
func (o *order) HasHeardFrom(other, warp int) bool {
	return o.epoch > o.start+tick || o.clocks[warp].seen[other] > o.start
}

func (o *order) ordered(earlier, by Access) bool {
	switch {
	case earlier < o.epoch:
		return true
	case earlier.InFlight():
		return false
	case earlier&by&(Strong|Unpolled) == Strong, (earlier^by)&threadBits == 0:
		return true
	case earlier.Warp() == by.Warp() && (earlier|by)&Strong != 0:
		return true // volatile code that counts on lockstep
	}
	return earlier < o.clocks[by.Warp()].seen[earlier.Warp()]
}

func (o *order) isProxied(write Access, warp int, m Memory) bool {
	return o.common.proxied[m].includes(write) || o.clocks[warp].proxied[m].includes(write)
}
