package starter

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
)

const (
	// dataLimit bounds integers that are only data.
	dataLimit = 100
	// usualRange is the number of rows in a table that nothing but its indexes gives a size.
	usualRange = 64
)

// findOffsets takes integers that are only read, and number one more than the rows, for the rows' starts.
// It returns what the kernel does when just those rise, or nil if there are none or it then does worse.
func (d *draft) findOffsets(e *emulator, first *device.Observation) *device.Observation {
	var offsets []*buffer
	for _, b := range d.buffers {
		u := first.Buffers[b.name]
		if u != nil && u.Written == 0 && b.holdsIntegers() && b.element.Size >= 4 && b.size.Op == "+" && b.size.Args[1].Is(1) {
			b.isOffsets, offsets = true, append(offsets, b)
		}
	}
	if offsets == nil {
		return nil
	}
	before := d.variant
	if before == risingIndexes {
		d.variant = usualData
	}
	if o := d.observeIfSound(e, probe); d.grade(o) >= min(d.grade(first), writesOutputs) {
		return o
	}
	d.variant = before
	for _, b := range offsets {
		b.isOffsets = false
	}
	return nil
}

// findIndexRanges gives each buffer of integers that the kernel reads its limit. It reports whether any of them are indexes.
func (d *draft) findIndexRanges(e *emulator, first *device.Observation) (found bool) {
	limits := map[*buffer]*formula.Expr{}
	for _, b := range d.buffers {
		if u := first.Buffers[b.name]; u == nil || u.Read == 0 || !b.holdsIntegers() || b.isBool || b.accumulates || d.rises(b) {
			continue
		}
		far := d.observeWithLimit(e, b, formula.Int(min(30_000, 1<<(8*b.element.Size-1))), 2*first.Accesses+1000)
		switch {
		case far == nil || far.Unfinished: // they count steps, or index something of a fixed size
		case d.holds(far) && bytesMoved(far) == bytesMoved(first):
			limits[b] = formula.Int(dataLimit)
		case !d.holds(far) && b.element.Size > 1:
			targets := slices.DeleteFunc(slices.Clone(d.buffers), func(t *buffer) bool { return elementsUsed(far.Buffers[t.name], t) <= t.size.Value() })
			v := d.sizeThatBounds(e, b, targets)
			if v == nil && slices.ContainsFunc(targets, func(t *buffer) bool { return t.dimensions != nil }) {
				continue // a tensor cannot grow
			} else if v == nil {
				v = d.newRange(b)
			}
			limits[b], b.isIndex, found = formula.Of(v), true, true
		}
	}
	for b, limit := range limits {
		b.limit = limit
	}
	return found
}

func (d *draft) observeWithLimit(e *emulator, b *buffer, limit *formula.Expr, mostAccesses int64) *device.Observation {
	b.limit = limit
	defer func() { b.limit = nil }()
	o, _ := e.observe(d.text(probe), mostAccesses)
	return o
}

// sizeThatBounds finds the dimension of the targets that b's indexes run along, or nil.
// When they reach that size and no other, doubling it exactly doubles what the kernel uses.
func (d *draft) sizeThatBounds(e *emulator, b *buffer, targets []*buffer) *formula.Var {
	for _, v := range slices.Backward(d.variables(size)) {
		isDimension := func(t *buffer) bool { return slices.Contains(formula.Leaves(t.size), v) }
		if !slices.ContainsFunc(targets, isDimension) {
			continue
		}
		before := d.observeWithLimit(e, b, formula.Of(v), measureAccesses)
		fitsTensors := d.grade(before) != fails
		v.Value *= 2
		after := d.observeWithLimit(e, b, formula.Of(v), measureAccesses)
		fitsTensors = fitsTensors && d.grade(after) != fails
		v.Value /= 2
		if fitsTensors && !slices.ContainsFunc(targets, func(t *buffer) bool {
			return isDimension(t) && elementsUsed(after.Buffers[t.name], t) != 2*elementsUsed(before.Buffers[t.name], t)
		}) {
			return v
		}
	}
	return nil
}

// newRange takes a size that no buffer depends on yet, or else makes one.
func (d *draft) newRange(indexes *buffer) *formula.Var {
	for _, v := range d.variables(size) {
		if !slices.ContainsFunc(d.buffers, func(b *buffer) bool { return slices.Contains(formula.Leaves(b.size), v) }) {
			return v
		}
	}
	v := &formula.Var{Name: indexes.name + "_range", Value: usualRange}
	d.settings[v] = &setting{class: size}
	return v
}

// forgetRanges goes back to integers that are 0 or 1. It reports whether that changes anything.
func (d *draft) forgetRanges() (changed bool) {
	for _, b := range d.buffers {
		changed = changed || b.limit != nil
		b.limit, b.isIndex = nil, false
	}
	return changed
}
