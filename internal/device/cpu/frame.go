package cpu

import (
	"math"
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
	// unset is nil until a register holds a value that nothing wrote.
	unset, spareUnset []unsetRegister

	caller   *frame
	returnTo int
	results  []valueLocation // the caller's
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
			f.locals.size += stackGap * min(f.locals.size, 1)
			f.addressable = append(f.addressable, valueLocation{inMemory: true, offset: f.locals.place(v), size: v.Size})
		} else {
			f.locals.place(v)
		}
		if v.Space == "local" {
			f.localArrays = append(f.localArrays, f.addressable[len(f.addressable)-1])
		}
	}
	if !source.Entry {
		f.params, f.returns = l.declaredLocations(source.Params), l.declaredLocations(source.Returns)
	}
}

func (l *lowerer) declaredLocations(variables []*ptx.Variable) (holders []valueLocation) {
	for _, v := range variables {
		holders = append(holders, l.valueLocation(&ptx.Operand{Name: v.Name, Var: v}, v))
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
	*f = frame{function: callee, regs: f.regs[:callee.slots], lanes: lanes, caller: caller, spareUnset: f.spareUnset}
	if caller != nil {
		f.base, f.depth = roundUp(caller.top(), stackGap), caller.depth+1
		if f.depth > maxDepth || f.top() > localBytesPerThread {
			w.stop(w.fault(firstLane(lanes), "stack overflow, %d calls deep", f.depth))
		}
	}
	if have := len(w.stacks[0]); int(f.top()) > have {
		for lane := range w.stacks {
			size := max(int(f.top()), 2*have)
			stack, unset := alignedBytes(size), make([]unsetID, size)
			copy(stack, w.stacks[lane])
			copy(unset, w.unsetStacks[lane])
			w.stacks[lane], w.unsetStacks[lane] = stack, unset
		}
	}
	w.markFrameUnset(f)
	return f
}

func (w *warp) leaveFrame(f *frame) {
	f.lanes &^= w.active
	if f.lanes == 0 {
		w.spareFrames = append(w.spareFrames, f)
	}
}

// localRegion returns the variable on a lane's stack that is nearest to a
// generic address, or nil. It is valid until the next call.
func (w *warp) localRegion(lane int, address uint64) (nearest *region) {
	least := uint64(math.MaxUint64)
	for f := w.frame; f != nil && least > 0; f = f.caller {
		for _, v := range f.function.addressable {
			offset := f.base + v.offset
			start, distance := localWindow+stackStart+uint64(offset), uint64(0)
			if address-start >= uint64(v.size) {
				distance = min(address-start-uint64(v.size)+1, start-address)
			}
			if distance < least {
				nearest, least = &w.core.localVariable, distance
				nearest.start, nearest.data = start, w.stacks[lane][offset:][:v.size]
			}
		}
	}
	return nearest
}
