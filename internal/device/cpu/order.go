package cpu

import "kerf/internal/device/cpu/race"

// ordering is what the modifiers of an access say about the memory model.
type ordering struct {
	strong, volatile, acquires, releases bool
	scope                                race.Scope
}

const scopes = "cta cluster gpu sys"

func (l *lowerer) takeScope() race.Scope {
	return map[string]race.Scope{"cta": race.Block, "cluster": race.Cluster}[l.Take("gl "+scopes)]
}

// takeOrder consumes the memory order and its scope.
func (l *lowerer) takeOrder() ordering {
	l.Take("mmio")
	scope, order := l.takeScope(), l.Take("weak volatile relaxed acquire release acq_rel")
	o := ordering{strong: order != "" && order != "weak", volatile: order == "volatile", acquires: (order == "acquire" || order == "acq_rel") && scope == race.Device,
		releases: order == "release" || order == "acq_rel", scope: scope}
	if o.strong && l.module.isCUB(l.in) {
		// Its look-back in place counts on a block's loads being over once that block has published their sum.
		o.acquires, o.releases = true, o.releases || l.in.Is("st") && !l.in.Has("shared")
	}
	l.fenced = l.fenced || o.releases || order == "acquire"
	l.publishes = l.publishes || o.releases && scope == race.Device
	return o
}

// makeStrong gives an access its ordering.
func (l *lowerer) makeStrong(a *access, o ordering) {
	a.ordering = o
	a.site |= race.Strong
	if o.volatile && !l.polls {
		a.site |= race.Unpolled
	}
}

func (l *lowerer) fence() {
	if l.Has("proxy") {
		l.proxyFence()
		return
	}
	l.Take("mbarrier_init")
	l.Take("sync_restrict::shared::cta sync_restrict::shared::cluster")
	l.Take("sc acq_rel acquire release")
	scope := l.takeScope()
	l.fenced, l.publishes = true, l.publishes || scope == race.Device
	everywhere := &access{space: global}
	l.emit(func(w *warp) {
		w.inOrder(everywhere, func(w *warp) { w.fence(scope) })
		w.spin.polled = true
	})
}

func (w *warp) fence(scope race.Scope) {
	if scope == race.Device {
		w.races.Fence(w.number)
	} else {
		w.races.SyncWarp(w.number)
	}
}

func (l *lowerer) proxyFence() {
	in := l.in
	l.hint()
	if !in.Has("async", "async::generic") {
		return
	}
	if !in.Has("global") {
		l.emit(func(w *warp) { w.races.FenceProxy(w.number, race.InShared) })
	}
	if !in.Has("shared::cta", "shared::cluster") {
		l.emit(func(w *warp) { w.races.FenceProxy(w.number, race.InGlobal) })
	}
}

// inOrder runs a strong access so that no other core sees it torn or out of order.
func (w *warp) inOrder(a *access, run func(*warp)) {
	if a.space != shared {
		w.core.order.Lock()
		defer w.core.order.Unlock()
	}
	run(w)
}

// flagsPerCluster is how many clocks the addresses of locks and flags share. Sharing can hide a race, but never reports a false one.
const flagsPerCluster = 61

// eachFlag visits the addresses of a strong access that locate has found, with the allocation's Shadow if it has one.
func (w *warp) eachFlag(visit func(within *race.Clock, shadow *race.Shadow, offset uint64)) {
	var previous uint64
	for lane := range eachLane(w.active) {
		address := w.core.hostAddresses[lane]
		if address == previous {
			continue
		}
		previous = address
		shadow, offset := (*race.Shadow)(nil), uint64(w.block.sharedOffset(address))
		if r := w.core.located.regionOf(lane); r != nil {
			shadow, offset = r.shadow, address-hostAddressOf(r.data)
			address = offset + r.start
		} else if offset < uint64(len(w.block.shared)) {
			address = offset
		} else {
			continue
		}
		visit(&w.block.flags[address%flagsPerCluster], shadow, offset)
	}
}

// acquire orders what was released at a lock or a flag before the warp's next access.
// Within a cluster, a fence anywhere in the kernel makes every strong access count.
func (w *warp) acquire(o ordering) {
	if k := w.core.kernel; k.fenced {
		w.eachFlag(func(within *race.Clock, shadow *race.Shadow, offset uint64) {
			w.races.Acquire(w.number, within)
			if k.publishes && shadow != nil {
				w.races.Observe(w.number, shadow, offset, o.acquires)
			}
		})
	}
}

func (w *warp) release(o ordering) {
	if o.releases {
		w.fence(o.scope)
	}
	if k := w.core.kernel; k.fenced {
		w.eachFlag(func(within *race.Clock, shadow *race.Shadow, offset uint64) {
			w.races.Release(w.number, within)
			if k.publishes && shadow != nil && o.scope == race.Device {
				w.races.Publish(w.number, shadow, offset)
			}
		})
	}
}
