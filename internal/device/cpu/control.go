package cpu

import "kerf/internal/device/cpu/alu"

var control = family{
	"bra": func(l *lowerer) {
		l.Take("uni")
		l.emitJump(l.operands(1)[0].Index)
	},
	"brx":  (*lowerer).jumpByTable,
	"call": (*lowerer).call,
	"ret": func(l *lowerer) {
		l.Take("uni")
		l.emit(l.returning())
	},
	"exit":  func(l *lowerer) { l.emit((*warp).exit) },
	"trap":  (*lowerer).trap,
	"brkpt": (*lowerer).trap,
	"nanosleep": func(l *lowerer) {
		l.Need("u32")
		l.emit(func(w *warp) { w.spin.see(0, 0) })
	},
	// Launches never overlap here, so a dependent one has nothing to wait for.
	"griddepcontrol": func(l *lowerer) { l.Need("launch_dependents wait") },
	// The emulator's registers are not shared out.
	"setmaxnreg": func(l *lowerer) {
		l.needSyncAligned()
		l.Need("inc dec")
		l.Need("u32")
	},
	"pmevent": func(l *lowerer) { l.Take("mask") },
}

// emitJump takes the index of an instruction.
func (l *lowerer) emitJump(target int) {
	pc := &l.starts[target]
	l.emit(func(w *warp) { w.jump(*pc) })
}

func (l *lowerer) jumpByTable() {
	l.Need("idx")
	l.Take("uni")
	operands := l.operands(2)
	index, labels, starts := l.source(&operands[0], alu.U32), operands[1].Elements, l.starts
	l.emit(func(w *warp) {
		w.eachValue(index, allLanes, func(value uint64) {
			if value >= uint64(len(labels)) {
				w.stop(w.fault(firstLane(w.active), "jump to entry %d of a table of %d", value, len(labels)))
			}
			w.jump(starts[labels[value].Index])
		})
	})
}

// eachValue calls visit once for each value that the masked register has, with
// only the lanes that have it active.
func (w *warp) eachValue(s slot, mask uint64, visit func(value uint64)) {
	values := w.reg(s)
	for rest := w.active; rest != 0; {
		value := values[firstLane(rest)] & mask
		w.active = lanesWith(values, value, mask) & rest
		rest &^= w.active
		visit(value)
	}
}

func lanesWith(values *alu.Vec, value, mask uint64) (lanes uint32) {
	for i, other := range values {
		if (other^value)&mask == 0 {
			lanes |= 1 << i
		}
	}
	return lanes
}

func (l *lowerer) trap() {
	l.emit(func(w *warp) {
		hint := ""
		if w.core.kernel.syncsGrid && !w.core.launch.Cooperative {
			hint = " (a grid sync needs a cooperative launch)"
		}
		w.stop(w.fault(firstLane(w.active), "trap%s", hint))
	})
}
