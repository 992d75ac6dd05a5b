package cpu

import (
	"slices"
	"strings"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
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

const (
	memoryTypes = "b8 u8 s8 " + alu.Scalars + " f16 f16x2 bf16 bf16x2"
	scopes      = "cta cluster gpu sys"
)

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

// takeOrder consumes the memory order and its scope, and reports whether they make the access strong.
func (l *lowerer) takeOrder() bool {
	l.Take("mmio")
	l.Take(scopes)
	order := l.Take("weak volatile relaxed acquire release acq_rel")
	l.fenced = l.fenced || order == "acquire" || order == "release" || order == "acq_rel"
	return order != "" && order != "weak"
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

func (w *warp) locateInFrame(offset int64) {
	for lane := range eachLane(w.active) {
		w.core.hostAddresses[lane] = hostAddressOf(w.stacks[lane]) + uint64(w.frame.base+offset)
	}
}

// poll tells the spin detector what the first active lane has just read into d.
func (w *warp) poll(d destination) {
	lane := firstLane(w.active)
	w.spin.poll(w.core.hostAddresses[lane], w.regs[d.slot][lane])
}

// inOrder runs a strong access so that no other core sees it torn or out of order.
func (w *warp) inOrder(a *access, run func(*warp)) {
	if a.space != shared {
		w.core.order.Lock()
		defer w.core.order.Unlock()
	}
	run(w)
}

func (l *lowerer) store() {
	s, strong, count, t := l.takeSpace(), l.takeOrder(), l.takeVector(), l.Type(memoryTypes)
	l.Take("wb cg cs wt")
	operands := l.operands(2 + l.takeCacheHints())
	size, scatter, values := t.Bytes(), scatterer(t), l.sources(&operands[1], t, count)
	write := func(w *warp, lanes uint32) {
		for i, value := range values {
			scatter(&w.core.hostAddresses, w.reg(value), uint64(i*size), lanes)
		}
	}
	if offset, ok := l.namedVariable(&operands[0], &l.function.locals, size*count); ok {
		l.emit(func(w *warp) {
			w.locateInFrame(offset)
			write(w, w.active)
		})
		return
	}
	a, index := l.access(&operands[0], s, size*count, "write"), l.index
	l.shared.noteStore(a, size*count)
	store := func(w *warp) {
		w.store(a, w.locate(a), func(lanes uint32) { write(w, lanes) })
		if a.space != local {
			w.lastStore = storeRecord{w.frame.function, index, w.active}
		}
	}
	if !strong {
		l.emit(store)
		return
	}
	a.site |= race.Strong
	l.emit(func(w *warp) {
		w.inOrder(a, store)
		w.release()
	})
}

// store checks the active lanes' stores for races, and calls write to do them.
func (w *warp) store(a *access, inShared uint32, write func(lanes uint32)) {
	var unchecked uint32
	if b := w.block; inShared != 0 {
		writes := race.Warp{Origin: hostAddressOf(b.shared), Lanes: inShared, Bytes: uint32(a.bytes), By: w.accessNow(a)}
		unchecked = b.races.WriteSettled(writes, &w.core.hostAddresses)
	}
	write(w.active &^ unchecked)
	for lane := range eachLane(unchecked) {
		w.storeShared(a, lane, func() { write(1 << lane) })
	}
}

// storeShared calls write, which stores to shared memory for one lane, and records that with the race detector.
func (w *warp) storeShared(a *access, lane int, write func()) {
	var room [64]byte
	target := bytesAt(w.core.hostAddresses[lane], a.bytes)
	before := append(room[:0], target...)
	write()
	w.noteWrite(a, lane, w.block.sharedOffset(w.core.hostAddresses[lane]), uint32(a.bytes), string(before) != string(target))
}

func (l *lowerer) fence() {
	if l.Has("proxy") {
		l.hint() // nothing here goes through another proxy
		return
	}
	l.Take("sc acq_rel acquire release")
	l.Need("gl " + scopes)
	l.fenced = true
	everywhere := &access{space: global}
	l.emit(func(w *warp) {
		w.inOrder(everywhere, func(w *warp) { w.block.races.SyncWarp(w.index) })
		w.spin.polled = true
	})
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
	name, _, _ = strings.Cut(name, ":")
	address := l.arguments([]alu.Type{alu.U64})[0]
	p := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) {
		var lanes uint32
		for lane, address := range w.reg(address) {
			if spaceName := w.spaceName(address); spaceName == name || spaceName == "param" && name == "global" {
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
