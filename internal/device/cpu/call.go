package cpu

import (
	"math"
	"unsafe"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// valueLocation says where an argument or a result is stored: in a register, or in the frame's local memory.
type valueLocation struct {
	slot         slot
	inMemory     bool
	offset, size int64
}

// valueLocation lowers an argument or a result. The callee's declaration of it may be nil.
func (l *lowerer) valueLocation(o *ptx.Operand, declared *ptx.Variable) valueLocation {
	if offset, ok := l.function.locals.offsets[o.Var]; ok {
		return valueLocation{inMemory: true, offset: offset, size: o.Var.Size}
	}
	t := alu.U64
	if declared != nil {
		t = alu.TypeNamed(declared.Type)
	}
	if t.Kind == alu.Predicate || o.Var != nil && o.Var.Type == "pred" {
		l.refuse("a predicate as an argument or a result")
	}
	return valueLocation{slot: l.source(o, t)}
}

func (w *warp) bytes(f *frame, h valueLocation, lane int) []byte {
	if h.inMemory {
		return w.stacks[lane][f.base+h.offset:][:h.size]
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&w.regOf(f, h.slot)[lane])), 8)
}

func (w *warp) regOf(f *frame, s slot) *alu.Vec {
	if s < 0 {
		return w.reg(s)
	}
	return &f.regs[s]
}

// pass copies arguments or results between frames, for the active lanes.
func (w *warp) pass(to *frame, targets []valueLocation, from *frame, sources []valueLocation) {
	for i, target := range targets {
		for lane := range eachLane(w.active) {
			copy(w.bytes(to, target, lane), w.bytes(from, sources[i], lane))
		}
	}
}

// callSite is the arguments and the results of a call.
type callSite struct{ args, results []valueLocation }

// call lowers "call (results), callee, (arguments), prototype".
func (l *lowerer) call() {
	l.Take("uni")
	operands := l.operandsBetween(1, 4)
	var results, args []ptx.Operand
	if operands[0].Kind == ptx.List && len(operands) > 1 {
		results, operands = operands[0].Elements, operands[1:]
	}
	if len(operands) > 1 && operands[1].Kind == ptx.List {
		args = operands[1].Elements
	}
	if operands[0].IsRegister() {
		l.callPointer(l.registerSlot(&operands[0]), l.callSite(results, args, nil))
		return
	}
	source := l.module.Functions[operands[0].Name]
	switch {
	case source == nil:
		l.malformed("%s is not a function", operands[0].Name)
	case source.Entry:
		l.refuse("dynamic parallelism (" + source.Name + ")")
	case len(args) != len(source.Params) || len(results) != len(source.Returns):
		l.malformed("%s takes %d arguments and gives %d results", source.Name, len(source.Params), len(source.Returns))
	}
	site := l.callSite(results, args, source.Params)
	if !source.Defined {
		l.callSystem(source.Name, site)
		return
	}
	callee := l.kernel.function(source)
	l.emit(func(w *warp) { w.call(callee, site) })
}

func (l *lowerer) callSite(results, args []ptx.Operand, params []*ptx.Variable) (site callSite) {
	for i := range args {
		var declared *ptx.Variable
		if params != nil {
			declared = params[i]
		}
		site.args = append(site.args, l.valueLocation(&args[i], declared))
	}
	for i := range results {
		h := l.valueLocation(&results[i], nil)
		if h.slot < 0 {
			l.malformed("a call's result needs a register or a .param variable")
		}
		site.results = append(site.results, h)
	}
	return site
}

func (l *lowerer) callPointer(pointer slot, site callSite) {
	l.callsPointers = true
	l.emit(func(w *warp) {
		w.eachValue(pointer, math.MaxUint64, func(address uint64) {
			k := w.core.kernel
			var callee *function
			if index := (address - functionWindow) / 16; address%16 == 0 && index < uint64(len(k.module.pointees)) {
				callee = k.functions[k.module.pointees[index]]
			}
			if callee == nil || callee.source.Entry {
				w.stop(w.fault(firstLane(w.active), "call through %#x, which is not a function's address", address))
			}
			w.call(callee, site)
		})
	})
}

func (w *warp) call(callee *function, site callSite) {
	if callee.refusal != nil {
		w.stop(callee.refusal)
	}
	if len(site.args) != len(callee.params) || len(site.results) > len(callee.returns) {
		w.stop(w.fault(firstLane(w.active), "call of %s through a pointer of another type", functionName(callee.source)))
	}
	f := w.newFrame(callee, w.frame, w.active)
	f.returnTo, f.results = w.pc, site.results
	w.pass(f, callee.params, w.frame, site.args)
	w.divert(path{frame: f, pc: callee.entry})
}

func (l *lowerer) returning() func(*warp) {
	if l.function.source.Entry {
		return (*warp).exit
	}
	return func(w *warp) {
		f := w.frame
		w.pass(f.caller, f.results, f, f.function.returns)
		w.leaveFrame(f)
		w.divert(path{frame: f.caller, pc: f.returnTo})
	}
}
