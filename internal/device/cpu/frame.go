package cpu

import (
	"slices"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

const (
	stackStart = 1 << 24 // the local address of a stack's first byte
	stackGap   = 256     // unused bytes around a local variable, where an overrun lands
	maxDepth   = 1024
)

// frame is one call of a function by some lanes of a warp.
type frame struct {
	function *function
	regs     []alu.Vec
	lanes    uint32 // those that have not left it
	base     int64  // of its local memory in each lane's stack
	depth    int

	caller   *frame
	returnTo int
	results  []holder // the caller's
}

// layOutFrame places the local variables, and the parameters of the function and of its calls.
func (l *lowerer) layOutFrame() {
	f, source := l.function, l.function.source
	own := slices.Concat(source.Params, source.Returns)
	if source.Entry {
		own = nil
	}
	for _, v := range slices.Concat(source.Variables, own) {
		if v.Space != "local" && v.Space != "param" {
			continue
		}
		if v.Size > localBytesPerThread {
			l.malformed("%s has %d bytes, and a thread's local memory only %d", v.Name, v.Size, localBytesPerThread)
		}
		if v.Space == "local" || slices.Contains(own, v) {
			f.addressable = append(f.addressable, v)
			f.locals.size += stackGap * min(f.locals.size, 1)
		}
		f.locals.place(v)
	}
	if !source.Entry {
		f.params, f.returns = l.declaredHolders(source.Params), l.declaredHolders(source.Returns)
	}
}

func (l *lowerer) declaredHolders(variables []*ptx.Variable) (holders []holder) {
	for _, v := range variables {
		holders = append(holders, l.holder(&ptx.Operand{Name: v.Name, Var: v}, v))
	}
	return holders
}

func (f *frame) top() int64 { return f.base + f.function.locals.size }

func (w *warp) newFrame(callee *function, caller *frame, lanes uint32) *frame {
	var f *frame
	if last := len(w.spareFrames) - 1; last >= 0 {
		f, w.spareFrames = w.spareFrames[last], w.spareFrames[:last]
	} else {
		f = &frame{}
	}
	if cap(f.regs) < callee.slots {
		f.regs = make([]alu.Vec, callee.slots)
	}
	*f = frame{function: callee, regs: f.regs[:callee.slots], lanes: lanes, caller: caller}
	if caller != nil {
		f.base, f.depth = roundUp(caller.top(), stackGap), caller.depth+1
		if f.depth > maxDepth || f.top() > localBytesPerThread {
			w.stop(w.fault(firstLane(lanes), "stack overflow, %d calls deep", f.depth))
		}
	}
	if have := len(w.stacks[0]); int(f.top()) > have {
		for lane, old := range w.stacks {
			w.stacks[lane] = alignedBytes(max(int(f.top()), 2*have))
			copy(w.stacks[lane], old)
		}
	}
	return f
}

func (w *warp) leaveFrame(f *frame) {
	if f.lanes &^= w.active; f.lanes == 0 {
		w.spareFrames = append(w.spareFrames, f)
	}
}

// localRegion returns the variable on a lane's stack that is nearest to a generic address.
func (w *warp) localRegion(lane int, address uint64) (nearest region, found bool) {
	var least uint64
	for f := w.frame; f != nil; f = f.caller {
		for _, v := range f.function.addressable {
			offset := f.base + f.function.locals.offsets[v]
			r := region{name: "local memory", start: localWindow + stackStart + uint64(offset), data: w.stacks[lane][offset:][:v.Size]}
			if address-r.start < uint64(v.Size) {
				return r, true
			}
			if distance := min(address-r.start-uint64(v.Size), r.start-address); !found || distance < least {
				nearest, least, found = r, distance, true
			}
		}
	}
	return nearest, found
}
