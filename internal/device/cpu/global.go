package cpu

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/cpu/race"
)

// part is the lanes of an access that are in one allocation of global memory.
type part struct {
	region *region
	lanes  uint32
}

// located is what locate found outside shared memory. It leaves out the allocations that nothing checks.
type located struct {
	parts   []part
	inLocal uint32
}

func (l *located) add(r *region, lanes uint32) {
	if r.shadow == nil && r.unwritten == nil {
		return
	}
	if at := slices.IndexFunc(l.parts, func(p part) bool { return p.region == r }); at >= 0 {
		l.parts[at].lanes |= lanes
	} else {
		l.parts = append(l.parts, part{r, lanes})
	}
}

func (l *located) regionOf(lane int) *region {
	for _, p := range l.parts {
		if p.lanes>>lane&1 != 0 {
			return p.region
		}
	}
	return nil
}

func (e *emulator) allows(h device.Hazard) bool { return slices.Contains(e.allowed, h) }

// watchGlobal gives a Shadow to each allocation that the launch may write, and returns the function that takes them away.
func (g *grid) watchGlobal() (stop func()) {
	g.watchesGlobal = g.observer == nil && !g.allows(device.GlobalRaces) && g.launch.Grid.Count()*len(g.threadIDs) <= race.MaxWarps
	if !g.watchesGlobal {
		return func() {}
	}
	each := func(visit func(*region)) {
		for _, a := range g.allocations {
			if a != nil && !a.readOnly && g.mayWrite(a) {
				visit(&a.region)
			}
		}
		for _, b := range g.heap.blocks {
			visit(&b.region)
		}
	}
	each(func(r *region) { r.shadow = race.NewShadow(len(r.data)) })
	return func() { each(func(r *region) { r.shadow = nil }) }
}

func (g *grid) mayWrite(a *allocation) bool {
	targets := &g.kernel.targets
	return targets.unknown || a.isVariable || slices.ContainsFunc(targets.parameters, func(offset int64) bool {
		return g.owner(littleEndian(g.parameters.data[offset:])) == a
	})
}

func (w *warp) globalAccess(a *access, p part, within uint64, bytes uint32) *race.Global {
	w.core.globalAccess = race.Global{
		Warp:   race.Warp{Origin: hostAddressOf(p.region.data) - within, Lanes: p.lanes, Bytes: bytes, By: w.accessNow(a)},
		Shadow: p.region.shadow, Scope: a.scope, Cached: a.cached, Returning: a.returning, Addresses: &w.core.hostAddresses,
	}
	return &w.core.globalAccess
}

// noteGlobalReads records that the lanes which locate found in global memory read bytes, at an offset from their host address.
func (w *warp) noteGlobalReads(a *access, within uint64, bytes uint32) {
	for _, p := range w.core.located.parts {
		if p.region.shadow != nil {
			w.checkGlobalRace(a, p.region, w.races.ReadGlobal(w.globalAccess(a, p, within, bytes)))
		}
	}
}

// noteGlobalWrites records the writes of the lanes that locate found in global memory, and returns those for which it has called store.
func (w *warp) noteGlobalWrites(a *access, store race.Store) (stored uint32) {
	for _, p := range w.core.located.parts {
		if p.region.shadow != nil {
			w.checkGlobalRace(a, p.region, w.races.WriteGlobal(w.globalAccess(a, p, 0, uint32(a.bytes)), store))
			stored |= p.lanes
		}
		if p.region.unwritten != nil {
			p.region.unwritten.writeLanes(&w.core.hostAddresses, hostAddressOf(p.region.data), a.bytes, p.lanes)
		}
	}
	return stored
}
