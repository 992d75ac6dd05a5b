package cpu

import (
	"strings"
	"time"

	"kerf/internal/base/lazy"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// laneSpecials depend on the lane alone.
var laneSpecials = map[string]func(lane uint64) uint64{
	"%laneid":      func(lane uint64) uint64 { return lane },
	"%lanemask_eq": func(lane uint64) uint64 { return 1 << lane },
	"%lanemask_lt": func(lane uint64) uint64 { return 1<<lane - 1 },
	"%lanemask_le": func(lane uint64) uint64 { return 2<<lane - 1 },
	"%lanemask_gt": func(lane uint64) uint64 { return ^(2<<lane - 1) },
	"%lanemask_ge": func(lane uint64) uint64 { return ^(1<<lane - 1) },
}

// axisSpecials have an x, a y and a z.
var axisSpecials = map[string]func(w *warp, axis int) int{
	"%ntid":   func(w *warp, axis int) int { return w.core.launch.Block[axis] },
	"%nctaid": func(w *warp, axis int) int { return w.core.launch.Grid[axis] },
	"%ctaid":  func(w *warp, axis int) int { return w.block.id[axis] },

	"%nclusterid":     func(w *warp, axis int) int { return w.core.clusterGrid[axis] },
	"%clusterid":      func(w *warp, axis int) int { return w.block.cluster.id[axis] },
	"%cluster_nctaid": func(w *warp, axis int) int { return w.core.clusterShape[axis] },
	"%cluster_ctaid":  func(w *warp, axis int) int { return w.block.id[axis] % w.core.clusterShape[axis] },
}

var warpSpecials = map[string]func(w *warp) uint64{
	"%warpid":  func(w *warp) uint64 { return uint64(w.index) },
	"%nwarpid": func(w *warp) uint64 { return uint64(w.core.card.ThreadsPerSM / alu.Lanes) },
	"%smid": func(w *warp) uint64 {
		return uint64(int(w.block.index)*len(w.block.blocks)+w.block.rank) % uint64(w.core.card.SMs)
	},
	"%nsmid":             func(w *warp) uint64 { return uint64(w.core.card.SMs) },
	"%dynamic_smem_size": func(w *warp) uint64 { return uint64(w.core.launch.SharedBytes) },
	"%total_smem_size":   func(w *warp) uint64 { return uint64(w.core.kernel.shared.size) + uint64(w.core.launch.SharedBytes) },
	"%envreg1":           func(w *warp) uint64 { return w.core.workspace >> 32 },
	"%envreg2":           func(w *warp) uint64 { return w.core.workspace },

	"%cluster_ctarank":  func(w *warp) uint64 { return uint64(w.block.rank) },
	"%cluster_nctarank": func(w *warp) uint64 { return uint64(len(w.block.blocks)) },
	"%is_explicit_cluster": func(w *warp) uint64 {
		if _, required := w.core.kernel.entry.source.Directives["reqnctapercluster"]; required || w.core.launch.Cluster.Count() > 0 {
			return allLanes
		}
		return 0
	},

	"%clock": hostClock, "%clock64": hostClock, "%globaltimer": hostClock, "%globaltimer_lo": hostClock,
	"%clock_hi":       func(w *warp) uint64 { return hostClock(w) >> 32 },
	"%globaltimer_hi": func(w *warp) uint64 { return hostClock(w) >> 32 },
}

// otherSpecials matches the rest of PTX's special registers.
var otherSpecials = lazy.Regexp(`^%(n?tid$|n?ctaid$|pm\d|envreg|gridid|.*cluster|.*smem|current_graph_exec)`)

var processStart = time.Now()

// hostClock counts nanoseconds, so that a kernel that waits for a while ends.
func hostClock(*warp) uint64 { return uint64(time.Since(processStart)) }

// special returns a register with the value of a special register.
func (l *lowerer) special(o *ptx.Operand) slot {
	axis := strings.Index("xyz", o.Component)
	hasAxis := len(o.Component) == 1 && axis >= 0
	d := l.scratch(o.Name, axis)
	d.mayOverwriteInactive = true
	switch perLane, perAxis, perWarp := laneSpecials[o.Name], axisSpecials[o.Name], warpSpecials[o.Name]; {
	case o.Name == "%tid" && hasAxis:
		l.emit(func(w *warp) { w.regs[d.slot] = w.core.threadIDs[w.index][axis] })
	case perAxis != nil && hasAxis:
		l.emitUniform(d, func(w *warp) uint64 { return uint64(perAxis(w, axis)) })
	case perLane != nil:
		var values alu.Vec
		for lane := range values {
			values[lane] = perLane(uint64(lane))
		}
		l.emit(func(w *warp) { w.regs[d.slot] = values })
	case perWarp != nil:
		l.syncsGrid = l.syncsGrid || o.Name == "%envreg1"
		l.emitUniform(d, perWarp)
	case o.Name == "%reserved_smem_offset_1":
		return l.constant(l.shared.reservedAddress())
	case !otherSpecials().MatchString(o.Name):
		l.malformed("%s is not a declared register", o.Name)
	default:
		l.refuseName("the special register", o.Name)
	}
	return d.slot
}
