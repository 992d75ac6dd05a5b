package starter

import (
	"fmt"

	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/spec/dtype"
)

// buffer is what a pointer is given.
type buffer struct {
	name            string
	element         dtype.Type
	isConst, isBool bool
	symbol          string // the variable that gets its content, if no argument does

	size *formula.Expr // nil until it is measured
	// dimensions are those of a tensor, whose size follows from them.
	dimensions []*formula.Expr
	// limit is what its integers stay below. If it is nil, they are 0 or 1.
	limit     *formula.Expr
	isIndex   bool // they decide which elements of other buffers are used
	isOffsets bool // each is where a row starts
	// accumulates is set if atomics add to it.
	accumulates bool
	usage       *device.Usage // nil if the kernel has not been seen to use it
}

func (b *buffer) bytes() int64 { return int64(b.size.Value()) * int64(b.element.Size) }

func (b *buffer) holdsIntegers() bool { return b.element.Class != dtype.Float }

// role says what a launch does with a buffer.
type role int

const (
	input role = iota
	output
	update
	accumulator
	partOutput // an output of which some elements are never written
	unused
)

func (d *draft) roleOf(b *buffer) role {
	switch u := b.usage; {
	case !d.measured && b.isConst, b.symbol != "":
		return input
	case !d.measured:
		return update
	case u == nil:
		return unused
	case u.Written == 0:
		return input
	case b.accumulates:
		return accumulator
	case u.Read > 0 || u.Atomic:
		return update
	case u.Written < b.bytes():
		return partOutput
	}
	return output
}

// content returns the key that fills a buffer, with its value. A probe gives every index its largest value, to find how far it reaches.
func (d *draft) content(b *buffer, p purpose) (key, value string) {
	limit := b.limit
	if limit == nil {
		limit = formula.Int(2)
	}
	switch {
	case b.accumulates:
		return "fill", "0"
	case !b.holdsIntegers() && d.variant == otherChoices:
		return "fill", `"uniform(-1, 1)"`
	case !b.holdsIntegers():
		return "fill", `"uniform(0, 1)"`
	case d.rises(b):
		return "each", `"8 * i"`
	case p == probe && b.symbol == "":
		return "fill", formula.Numeral(limit.Value()-1, false)
	}
	return "fill", fmt.Sprintf(`"integers(0, %s)"`, limit.Spell(neverInline))
}

func (d *draft) rises(b *buffer) bool {
	return b.isOffsets || d.variant == risingIndexes && b.element.Size >= 4
}
