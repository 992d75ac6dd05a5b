package cpu

import (
	"slices"
	"strings"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

var transfers = family{
	"ld": (*lowerer).load, "ldu": (*lowerer).load,
	"st":       (*lowerer).store,
	"cvta":     (*lowerer).convertAddress,
	"isspacep": (*lowerer).testSpace,
	"membar":   (*lowerer).fence, "fence": (*lowerer).fence,
	"prefetch": (*lowerer).hint, "prefetchu": (*lowerer).hint, "applypriority": (*lowerer).hint, "discard": (*lowerer).hint,
	"createpolicy": (*lowerer).hint,
}

const memoryTypes = "b8 u8 s8 " + alu.Scalars + " f16 f16x2 bf16 bf16x2"

// hint lowers an instruction that only advises the caches.
func (l *lowerer) hint() { l.Modifiers = alu.NewModifiers(nil) }

// takeCacheHints consumes the modifiers that only advise the caches, and returns
// how many operands they add.
func (l *lowerer) takeCacheHints() (operands int) {
	for _, modifier := range l.in.Modifiers {
		if strings.HasPrefix(modifier, "L1::") || strings.HasPrefix(modifier, "L2::") {
			l.Take(modifier)
		}
		if modifier == "L2::cache_hint" {
			operands++
		}
	}
	return operands
}

func (l *lowerer) takeVector() int {
	if v := l.Take("v2 v4 v8"); v != "" {
		return int(v[1] - '0')
	}
	return 1
}

// namedVariable returns the offset in a layout of "[name+offset]", if name is
// one of its variables. Such an access is checked here, once.
func (l *lowerer) namedVariable(o *ptx.Operand, in *layout, bytes int) (offset int64, ok bool) {
	if o.Kind != ptx.Address || len(o.Elements) != 1 {
		return 0, false
	}
	name := &o.Elements[0]
	offset, ok = in.offsets[name.Var]
	if ok && (name.Value > uint64(name.Var.Size) || int64(name.Value)+int64(bytes) > name.Var.Size) {
		l.malformed("%s goes outside %s, which has %d bytes", l.in.Name(), name.Name, name.Var.Size)
	}
	return offset + int64(name.Value), ok
}

// locateInFrame is locate for a named variable, which is a local one or else a parameter.
func (w *warp) locateInFrame(offset int64, isLocal bool) {
	w.core.located = located{parts: w.core.located.parts[:0]}
	if isLocal {
		w.core.located.inLocal = w.active
	}
	for lane := range eachLane(w.active) {
		w.core.hostAddresses[lane] = hostAddressOf(w.stacks[lane]) + uint64(w.frame.base+offset)
	}
}

// poll tells the spin detector what the first active lane has just read into d.
func (w *warp) poll(d destination) {
	lane := firstLane(w.active)
	w.spin.poll(w.core.hostAddresses[lane], w.regs[d.slot][lane])
}

func (l *lowerer) convertAddress() {
	inward, s, t := l.Has("to"), l.takeSpace(), l.Type("u64")
	origin := s.origin()
	if slices.Contains(l.in.Modifiers, "param") {
		origin = 0
	}
	if inward {
		origin = -origin
	}
	args := l.arguments([]alu.Type{t})
	args[1] = l.constant(origin)
	l.emitForm(alu.Op{Warp: alu.Add}, l.destination(&l.in.Operands[0]), args)
}

func (l *lowerer) testSpace() {
	name := l.Need("global shared shared::cta shared::cluster local const param param::entry")
	anyBlock := name == "shared::cluster"
	name, _, _ = strings.Cut(name, ":")
	address := l.arguments([]alu.Type{alu.U64})[0]
	p := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) {
		var lanes uint32
		for lane, address := range w.reg(address) {
			spaceName := w.spaceName(address)
			isRemote := spaceName == "shared" && !anyBlock && w.rankAt(address) != w.block.rank && len(w.block.blocks) > 1
			if spaceName == name && !isRemote || spaceName == "param" && name == "global" {
				lanes |= 1 << lane
			}
		}
		w.setPredicate(p, lanes)
	})
}

func (w *warp) spaceName(address uint64) string {
	switch address >> windowBits << windowBits {
	case sharedWindow:
		return "shared"
	case localWindow:
		return "local"
	case parameterWindow:
		return "param"
	}
	if a := w.core.owner(address); a != nil && a.readOnly {
		return "const"
	}
	return "global"
}
