package cpu

import (
	"slices"

	"kerf/internal/base/minifloat"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// computations are the instructions that need more than alu.Lookup gives.
var computations = family{
	"mov": (*lowerer).move,
	"and": (*lowerer).logic, "or": (*lowerer).logic, "xor": (*lowerer).logic, "not": (*lowerer).logic,
	"add": (*lowerer).addition, "sub": (*lowerer).addition, "mad": (*lowerer).addition,
	"addc": (*lowerer).carrying, "subc": (*lowerer).carrying, "madc": (*lowerer).carrying,
	"setp":  (*lowerer).setPredicates,
	"set":   (*lowerer).set,
	"testp": (*lowerer).testClass,
	"activemask": func(l *lowerer) {
		l.Need("b32")
		l.emitUniform(l.destination(&l.operands(1)[0]), func(w *warp) uint64 { return uint64(w.active) })
	},
}

// arguments returns the sources of an instruction "d, a, b…". Absent ones are zero.
func (l *lowerer) arguments(types []alu.Type) (slots [4]slot) {
	operands := l.operands(1 + len(types))
	for i := range slots {
		slots[i] = l.constant(0)
		if i < len(types) {
			slots[i] = l.source(&operands[1+i], types[i])
		}
	}
	return slots
}

func (l *lowerer) compute() {
	form, ok := alu.Lookup(l.in.Opcode, l.Modifiers)
	if !ok {
		l.refuseForm()
	}
	args := l.arguments(form.Args)
	l.emitForm(form, l.destination(&l.in.Operands[0]), args)
}

func (l *lowerer) emitForm(form alu.Op, d destination, args [4]slot) {
	a, b, c, e := args[0], args[1], args[2], args[3]
	switch whole, lane := form.Warp, form.Lane; {
	case whole != nil && d.mayOverwriteInactive:
		l.emit(func(w *warp) { whole(&w.regs[d.slot], w.reg(a), w.reg(b), w.reg(c)) })
	case whole != nil:
		l.emit(func(w *warp) {
			result := w.target(d)
			whole(result, w.reg(a), w.reg(b), w.reg(c))
			w.commit(d, result)
		})
	default:
		l.emit(func(w *warp) {
			result, a, b, c, e := &w.regs[d.slot], w.reg(a), w.reg(b), w.reg(c), w.reg(e)
			for i := range eachLane(w.active) {
				result[i] = lane(a[i], b[i], c[i], e[i])
			}
		})
	}
}

func (l *lowerer) move() {
	if size := l.Take("v2 v4"); size != "" {
		l.moveVector(int(size[1] - '0'))
		return
	}
	operands := l.in.Operands
	vector := slices.IndexFunc(operands, func(o ptx.Operand) bool { return o.Kind == ptx.Vector || isVectorRegister(&o) })
	if vector < 0 {
		l.logic()
		return
	}
	width, count := int(l.Type("b16 b32 b64").Bits), len(operands[vector].Elements)
	if isVectorRegister(&operands[vector]) {
		count = operands[vector].Var.Vector
	}
	l.operands(2)
	if count != 1 && count != 2 && count != 4 {
		l.malformed("%s needs a vector of 2 or 4", l.in.Name())
	}
	width /= count
	if vector == 0 {
		l.unpack(l.source(&operands[1], alu.U64), l.destinations(&operands[0], count), width)
		return
	}
	zero := l.constant(0)
	parts, mask := [4]slot{zero, zero, zero, zero}, uint64(1)<<width-1
	copy(parts[:], l.sources(&operands[1], alu.U64, count))
	l.emitForm(alu.Op{Lane: func(a, b, c, d uint64) uint64 {
		return a&mask | b&mask<<width | c&mask<<(2*width) | d<<(3*width)
	}}, l.destination(&operands[0]), parts)
}

func (l *lowerer) moveVector(count int) {
	t, operands := l.Type("b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64"), l.operands(2)
	from, to := l.sources(&operands[1], t, count), l.destinations(&operands[0], count)
	l.emit(func(w *warp) {
		var values [4]alu.Vec // the two vectors may share registers
		for i, s := range from {
			values[i] = *w.reg(s)
		}
		for i, d := range to {
			copyLanes(&w.regs[d.slot], &values[i], w.active)
		}
	})
}

func (l *lowerer) unpack(packed slot, parts []destination, width int) {
	l.emit(func(w *warp) {
		values := *w.reg(packed)
		for n, d := range parts {
			result, shift := w.target(d), uint(n*width)%64
			for i := range result {
				result[i] = values[i] >> shift
			}
			w.commit(d, result)
		}
	})
}

func (l *lowerer) logic() {
	if !l.Has("pred") {
		l.compute()
		return
	}
	types := []alu.Type{alu.Pred, alu.Pred}
	if l.in.Opcode == "not" || l.in.Opcode == "mov" {
		types = types[:1]
	}
	connective, args := alu.Connectives[l.in.Opcode], l.arguments(types)
	d := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) { w.setPredicate(d, connective(w.predicate(args[0]), w.predicate(args[1]))) })
}

func (l *lowerer) addition() {
	if slices.Contains(l.in.Modifiers, "cc") {
		l.carrying()
	} else {
		l.compute()
	}
}

func (l *lowerer) carrying() {
	form := alu.LookupCarryOp(l.in.Opcode, l.Modifiers)
	args, d := l.arguments(form.Args), l.destination(&l.in.Operands[0])
	carryIn, carryOut := l.constant(0), sink
	if form.Reads {
		carryIn = l.scratch("carry", 0).slot
	}
	if form.Writes {
		carryOut = l.scratch("carry", 0).slot
	}
	l.emit(func(w *warp) {
		a, b, c, carry := w.reg(args[0]), w.reg(args[1]), w.reg(args[2]), w.reg(carryIn)
		for i := range eachLane(w.active) {
			w.regs[d.slot][i], w.regs[carryOut][i] = form.Lane(a[i], b[i], c[i], carry[i]&1)
		}
	})
}

// comparison lowers the sources of a setp or a set. The second mask is that of
// the upper halves of a packed type, or else of the opposite test.
func (l *lowerer) comparison() (packed bool, test func(w *warp) (first, second uint32)) {
	form, connective := alu.LookupComparison(l.Modifiers), alu.Connectives[l.Take("and or xor")]
	if connective != nil {
		form.Args = append(form.Args, alu.Pred)
	}
	args := l.arguments(form.Args)
	return form.Upper != nil, func(w *warp) (first, second uint32) {
		a, b := w.reg(args[0]), w.reg(args[1])
		first = form.Test(a, b)
		second = ^first
		if form.Upper != nil {
			second = form.Upper(a, b)
		}
		if connective != nil {
			return connective(first, w.predicate(args[2])), connective(second, w.predicate(args[2]))
		}
		return first, second
	}
}

func (l *lowerer) setPredicates() {
	_, test := l.comparison()
	p, q := l.pair(&l.in.Operands[0])
	l.emit(func(w *warp) {
		first, second := test(w)
		w.setPredicate(p, first)
		w.setPredicate(q, second)
	})
}

func (l *lowerer) set() {
	t := l.Type("u16 s16 u32 s32 f32 f16 bf16 f16x2 bf16x2")
	packed, test := l.comparison()
	d, truth, upperTruth := l.destination(&l.in.Operands[0]), uint64(allLanes), uint64(0)
	if t.Kind == alu.Float {
		truth = t.Round(1, minifloat.NearestEven)
	}
	if packed {
		truth, upperTruth = truth&0xffff, truth<<16
	}
	l.emit(func(w *warp) {
		first, second := test(w)
		for i := range eachLane(w.active) {
			w.regs[d.slot][i] = uint64(first>>i&1)*truth | uint64(second>>i&1)*upperTruth
		}
	})
}

func (l *lowerer) testClass() {
	form := alu.LookupClass(l.Modifiers)
	a := l.arguments(form.Args)[0]
	p := l.destination(&l.in.Operands[0])
	l.emit(func(w *warp) { w.setPredicate(p, form.Test(w.reg(a), nil)) })
}
