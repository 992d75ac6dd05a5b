package starter

import (
	"slices"

	"kerf/internal/engine/starter/formula"
)

// work counts each buffer once for being read, and once for being written, if the kernel uses most of it.
func (w *writer) work() {
	var terms []*formula.Expr
	var bytes []float64
	for _, b := range w.buffers {
		if b.usage == nil {
			continue
		}
		multiple, term := splitMultiple(b.size)
		at := slices.IndexFunc(terms, func(known *formula.Expr) bool { return formula.Equal(known, term) })
		if at < 0 {
			at, terms, bytes = len(terms), append(terms, term), append(bytes, 0)
		}
		for _, moved := range []int64{b.usage.Read, b.usage.Written} {
			if 2*moved >= b.bytes() {
				bytes[at] += multiple * float64(b.element.Size)
			}
		}
	}
	total := formula.Int(0)
	for i, term := range terms {
		if bytes[i] > 0 {
			total = formula.Apply("+", total, leftmostTimes(bytes[i], term))
		}
	}
	if !total.Is(0) {
		w.line("for GB/s; flops gives FLOP/s", "[work]")
		w.line(guessMark+": each buffer moves once", "bytes = %s", w.values(total))
		w.end()
	}
}

// splitMultiple undoes leftmostTimes.
func splitMultiple(e *formula.Expr) (multiple float64, rest *formula.Expr) {
	switch {
	case e.IsNumber():
		return e.Number, formula.Int(1)
	case e.Op == "*":
		multiple, rest = splitMultiple(e.Args[0])
		return multiple, formula.Apply("*", rest, e.Args[1])
	}
	return 1, e
}
