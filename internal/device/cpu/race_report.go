package cpu

import (
	"fmt"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
)

// nameOf names the thread of an access in some cluster, with its block unless that is w's.
func (w *warp) nameOf(cluster int64, a race.Access) string {
	warps := len(w.block.warps)
	name := w.threadName(a.Warp()%warps*alu.Lanes + a.Lane())
	if id := w.core.blockID(cluster, a.Warp()/warps); id != w.block.id {
		name += " of block " + triple(id)
	}
	return name
}

// atSite is " at FILE:LINE", or "" if the site is not known.
func (k *kernel) atSite(a race.Access) string {
	if in := k.sites[a.Site()]; in != nil {
		return " at " + k.module.lineWithCaller(in)
	}
	return ""
}

func pastTense(wrote bool) string {
	if wrote {
		return "wrote"
	}
	return "read"
}

// missingBarrier says what would order an access of w's cluster before w's.
func (w *warp) missingBarrier(other race.Access) string {
	switch warps := len(w.block.warps); {
	case other.Warp() == w.number:
		return "no barrier between (a missing __syncthreads or __syncwarp?)"
	case other.Warp()/warps != w.block.rank:
		return "no barrier between (a missing cluster sync or mbarrier wait?)"
	case len(w.block.mbarriers) > 0:
		return "no barrier between (a missing __syncthreads or mbarrier wait?)"
	}
	return "no barrier between (a missing __syncthreads?)"
}

const unpolledVolatile = "; volatile orders nothing, and no loop polls such a value"

func (w *warp) checkRace(a *access, lane int, offset uint32, conflict race.Conflict) {
	if conflict.With != 0 {
		w.reportRace(a, lane, offset, conflict)
	}
}

func (w *warp) reportRace(a *access, lane int, offset uint32, conflict race.Conflict) {
	other, did, missing := conflict.With, pastTense(conflict.Wrote), w.missingBarrier(conflict.With)
	if conflict.NeedsProxyFence {
		w.reportMissingProxyFence(a, lane, w.block.sharedByte(offset), other)
		return
	}
	if w.core.allows(device.SharedRaces) {
		return
	}
	switch {
	case conflict.Operation != nil:
		about := conflict.Operation.About.(asyncOperation)
		did, missing = about.began(conflict.Wrote), about.missingWait(w, conflict.Operation.Done)
	case other.InFlight():
		did, missing = "began to copy to", "no cp.async wait since"
	}
	fault := w.fault(lane, "shared memory race: %s of %s, which %s %s%s, with %s",
		a.verb, w.block.sharedByte(offset), w.nameOf(w.block.index, other), did, w.core.kernel.atSite(other), missing)
	if other&a.site&race.Unpolled != 0 {
		fault = withRemedy(device.VolatileRaces, fmt.Errorf("%w%s", fault, unpolledVolatile))
	}
	panic(fault)
}

func (w *warp) reportMissingProxyFence(a *access, lane int, what string, write race.Access) {
	if !w.core.allows(device.MissingProxyFences) {
		w.stop(withRemedy(device.MissingProxyFences, w.fault(lane, "missing proxy fence: %s of %s, which %s wrote%s, with no fence.proxy.async between",
			a.verb, what, w.nameOf(w.block.index, write), w.core.kernel.atSite(write))))
	}
}

func (w *warp) checkGlobalRace(a *access, r *region, c *race.GlobalConflict) {
	if c == nil {
		return
	}
	what := fmt.Sprintf("byte %d of %s", c.Offset, r.name)
	if c.NeedsProxyFence {
		w.reportMissingProxyFence(a, c.Lane, what, c.With)
		return
	}
	did, missing := pastTense(c.Wrote), "nothing to order the two blocks (a missing atomic, or __threadfence before a flag?)"
	switch {
	case c.Unfinished && c.Wrote:
		did, missing = "began a bulk copy to", "no cp.async.bulk.wait_group since (one with .read does not wait for the target)"
	case c.Unfinished:
		did, missing = "began a bulk copy from", "no wait for its mbarrier since"
	case c.NeedsAcquire:
		missing = "no acquire since the flag was read (a missing __threadfence after the wait?)"
	case c.TooNarrow:
		missing = "a scope that leaves out one of the two threads (an atomic of block or cluster scope?)"
	case c.Cluster == w.block.index:
		missing = w.missingBarrier(c.With)
	}
	if c.With&a.site&race.Unpolled != 0 {
		missing += unpolledVolatile
	}
	w.stop(withRemedy(device.GlobalRaces, w.fault(c.Lane, "global memory race: %s of %s, which %s %s%s, with %s",
		a.verb, what, w.nameOf(c.Cluster, c.With), did, w.core.kernel.atSite(c.With), missing)))
}

func withRemedy(h device.Hazard, fault error) error {
	return device.Errorf(device.Fault, "%v; %s", fault, h.HowToAllow())
}
