package cpu

import (
	"strings"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// operands returns the instruction's operands, of which there must be count.
// All modifiers must have been consumed by now.
func (l *lowerer) operands(count int) []ptx.Operand { return l.operandsBetween(count, count) }

func (l *lowerer) operandsBetween(least, most int) []ptx.Operand {
	l.checkForm()
	if count := len(l.in.Operands); count < least || count > most {
		l.malformed("%s takes %d operands, not %d", l.in.Name(), min(max(count, least), most), count)
	}
	return l.in.Operands
}

// isVectorRegister reports whether o names a whole register that was declared with .v2 or .v4.
func isVectorRegister(o *ptx.Operand) bool {
	return o.IsRegister() && o.Var.Vector > 1 && o.Component == ""
}

// elements returns the count parts of a vector operand.
func (l *lowerer) elements(o *ptx.Operand, count int) []ptx.Operand {
	parts := []ptx.Operand{*o}
	switch {
	case o.Kind == ptx.Vector:
		parts = o.Elements
	case isVectorRegister(o):
		parts = nil
		for _, component := range strings.Split("xyzw", "")[:min(o.Var.Vector, 4)] {
			part := *o
			part.Component = component
			parts = append(parts, part)
		}
	}
	if len(parts) != count {
		l.malformed("%s needs a vector of %d here, not of %d", l.in.Name(), count, len(parts))
	}
	return parts
}

func (l *lowerer) registerUsage(o *ptx.Operand) *usage {
	switch {
	case o.Kind == ptx.Name && o.Var == nil:
		l.malformed("%s is not a declared register", o.Name)
	case !o.IsRegister():
		l.malformed("%s needs a register here", l.in.Name())
	case o.Var.Type == "b128":
		l.refuse("128-bit registers")
	case (o.Var.Vector > 1) != (components[o.Component] != ""), o.Var.Vector == 1 && o.Component != "":
		l.refuse("this use of a part of " + o.Name)
	}
	return l.usage(registerOf(o))
}

func (l *lowerer) registerSlot(o *ptx.Operand) slot { return l.registerUsage(o).slot }

func isSink(o *ptx.Operand) bool { return o.Kind == ptx.Name && o.Name == "_" }

// destination lowers an operand that is written. It returns the sink if nothing reads the register.
func (l *lowerer) destination(o *ptx.Operand) destination {
	if !isSink(o) {
		if u := l.registerUsage(o); u.read {
			return destination{u.slot, u.temporary && l.in.Guard == nil}
		}
	}
	return destination{sink, true}
}

func (l *lowerer) destinations(o *ptx.Operand, count int) (all []destination) {
	for _, part := range l.elements(o, count) {
		all = append(all, l.destination(&part))
	}
	return all
}

// pair returns the two destinations of "d|p". The second may be left out.
func (l *lowerer) pair(o *ptx.Operand) (first, second destination) {
	if o.Kind == ptx.Pair {
		return l.destination(&o.Elements[0]), l.destination(&o.Elements[1])
	}
	return l.destination(o), destination{sink, true}
}

// source returns a register with the value of o, and emits any operations that are needed to compute it.
func (l *lowerer) source(o *ptx.Operand, t alu.Type) slot {
	l.checkKind(o, t)
	switch {
	case o.Kind == ptx.Integer || o.Kind == ptx.Float32 || o.Kind == ptx.Float64:
		return l.constant(immediate(o, t))
	case o.Kind != ptx.Name:
		l.malformed("%s needs a register or a number here", l.in.Name())
	case o.IsRegister() && o.Negated:
		p, negated := l.registerSlot(o), l.scratch("negated", len(l.function.code))
		l.emit(func(w *warp) { w.setPredicate(negated, ^w.predicate(p)) })
		return negated.slot
	case o.IsRegister() && o.Value != 0:
		return l.plusOffset(o)
	case o.IsRegister():
		return l.registerSlot(o)
	case o.Var == nil && o.Name[0] == '%':
		return l.special(o)
	}
	address, _ := l.symbol(o)
	return address
}

// plusOffset lowers "register + number", which ptxas takes wherever it takes an integer register.
func (l *lowerer) plusOffset(o *ptx.Operand) slot {
	if kind := o.Var.Type[0]; kind != 'b' && kind != 'u' && kind != 's' {
		l.malformed("%s has an offset, and is no integer", o.Name)
	}
	from, offset, sum := l.registerSlot(o), o.Value, l.scratch("offset", len(l.function.code))
	l.emit(func(w *warp) {
		for i, value := range w.reg(from) {
			w.regs[sum.slot][i] = value + offset
		}
	})
	return sum.slot
}

// checkKind keeps predicates and values apart, since they are stored differently.
func (l *lowerer) checkKind(o *ptx.Operand, t alu.Type) {
	switch wanted := t.Kind == alu.Predicate; {
	case !o.IsRegister():
	case wanted && o.Var.Type != "pred":
		l.malformed("%s is not a predicate", o.Name)
	case !wanted && o.Var.Type == "pred":
		l.malformed("%s is a predicate, and %s needs a value", o.Name, l.in.Name())
	}
}

func (l *lowerer) sources(o *ptx.Operand, t alu.Type, count int) (all []slot) {
	for _, part := range l.elements(o, count) {
		all = append(all, l.source(&part, t))
	}
	return all
}

func (l *lowerer) integer(o *ptx.Operand) int {
	if o.Kind != ptx.Integer || o.Value > 1<<31 {
		l.malformed("%s needs a small number here", l.in.Name())
	}
	return int(o.Value)
}

// symbol returns the address of a variable or a function, and the space that it is in.
func (l *lowerer) symbol(o *ptx.Operand) (slot, space) {
	v := o.Var
	if v == nil {
		v = l.module.Variables[o.Name]
	}
	if v == nil {
		f := l.module.Functions[o.Name]
		if f == nil {
			l.malformed("%s is not declared", o.Name)
		}
		return l.constant(l.module.functionAddress(f)), generic
	}
	if offset, ok := l.parameters.offsets[v]; ok {
		return l.constant(parameterWindow + middle + uint64(offset) + o.Value), generic
	}
	if offset, ok := l.function.locals.offsets[v]; ok {
		d, within := l.scratch("local address", len(l.function.code)), uint64(offset)+o.Value
		l.emitUniform(d, func(w *warp) uint64 { return stackStart + uint64(w.frame.base) + within })
		return d.slot, local
	}
	switch {
	case strings.HasSuffix(v.Type, "ref"):
		l.refuse("textures (" + v.Name + ")")
	case v.Space == "shared":
		return l.constant(l.shared.address(v) + o.Value), shared
	case !inGlobalMemory(v):
		l.refuse("a ." + v.Space + " variable outside a function (" + v.Name + ")")
	}
	address, err := l.module.variableAddress(v)
	if err != nil {
		panic(err)
	}
	return l.constant(address + o.Value), generic
}

// emitUniform gives all active lanes of d one value.
func (l *lowerer) emitUniform(d destination, value func(w *warp) uint64) {
	l.emit(func(w *warp) {
		result := w.target(d)
		broadcast(result, value(w))
		w.commit(d, result)
	})
}
