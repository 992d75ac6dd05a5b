package starter

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/result"
)

// grade is how well a launch went.
type grade int

const (
	fails grade = iota
	writesNothing
	writesSome    // it leaves a pointer that is not const unused
	writesOutputs // with gaps
	writesDensely
	coversAll // a larger grid would do no more
)

// variant is another kind of data, for a kernel that does nothing with the usual one.
type variant int

const (
	usualData     variant = iota
	risingIndexes         // such as the offsets of rows
	otherChoices          // flags are set, and floats have both signs
	equalSizes            // the file does not say which dimensions must agree
	variants
)

const (
	// searchAccesses keeps a launch to a fraction of a second. It is a count, so that the spec does not depend on the machine's load.
	searchAccesses = 200_000
	mostAttempts   = 48
	largestBuffer  = 256 << 20
)

// attempt picks one of each list of guesses.
type attempt struct {
	scale, block int
	variant      variant
}

// attempts are ordered by how far they are from the first guesses.
func attempts(blocks int) (list []attempt) {
	for scale := range scales(0) {
		for block := range blocks {
			for variant := range variants {
				list = append(list, attempt{scale, block, variant})
			}
		}
	}
	distance := func(a attempt) int { return 2*a.scale + 2*a.block + 3*min(int(a.variant), 1) }
	slices.SortStableFunc(list, func(a, b attempt) int { return cmp.Compare(distance(a), distance(b)) })
	return list
}

// searcher keeps the best launch so far.
type searcher struct {
	*draft
	*emulator
	seen     map[string]bool
	tooLarge float64 // the least scale that took too long
	hopeless bool

	best struct {
		grade
		shape
		variant
		values
		observation *device.Observation
	}
}

// search leaves the draft with the values that ran best, and returns what the kernel then did, or nil.
func (d *draft) search(e *emulator) *device.Observation {
	isGuess, shapes := d.grid == nil, d.shapes()
	s := &searcher{draft: d, emulator: e, seen: map[string]bool{}, tooLarge: math.Inf(1)}
	d.shape = shapes[0][0]
	start, ladder := d.saveValues(), scales(len(d.variables(size)))
	for _, a := range attempts(max(len(shapes), len(likelyThreads))) {
		for _, d.shape = range shapes[min(a.block, len(shapes)-1)] {
			start.restore()
			if ladder[a.scale] < s.tooLarge && s.best.grade < coversAll && !s.hopeless {
				d.setValues(ladder[a.scale], likelyThreads[a.block%len(likelyThreads)], a.variant)
				s.try(ladder[a.scale], isGuess)
			}
		}
		// Some kernels leave gaps in an output, or have a pointer that they do not need.
		patience := map[grade]int{writesSome: 8, writesOutputs: 4}[s.best.grade] * len(shapes[0])
		isGoodEnough := s.best.grade >= writesSome && len(s.seen) >= patience
		if isGoodEnough || s.hopeless || len(s.seen) >= mostAttempts || e.late() {
			break
		}
	}
	s.best.values.restore()
	d.shape, d.variant = s.best.shape, s.best.variant
	return s.best.observation
}

func (d *draft) setValues(scale, threads float64, v variant) {
	d.variant = v
	d.setSizes(scale)
	d.setBlock(threads)
	for variable, s := range d.settings {
		switch {
		case v == otherChoices && s.isChoice:
			variable.Value = 1
		case v == equalSizes && s.class == count && variable.Given == nil && batchName().MatchString(variable.Name):
			variable.Value = scale
		}
	}
	d.makeDivisionsExact()
}

func (s *searcher) try(scale float64, isGuess bool) {
	if s.best.values == nil {
		s.best.shape, s.best.values = s.shape, s.saveValues()
	}
	text := s.text(probe)
	if s.seen[text] || slices.ContainsFunc(s.conditions(), func(c *formula.Expr) bool { return c.Value() == 0 && len(s.seen) > 0 }) {
		return
	}
	s.seen[text] = true
	o, status := s.observe(text, searchAccesses)
	if o != nil && s.clearAccumulators(o) {
		o, status = s.observe(s.text(probe), searchAccesses)
	}
	s.hopeless = status == result.Unsupported || status == result.CompileError
	if o != nil && o.Accesses > searchAccesses {
		s.tooLarge = scale
	}
	g := s.grade(o)
	if isGuess && g == writesDensely && s.largerGridAddsNothing(o) && s.coversUnequalSizes() {
		g = coversAll
	}
	if g > s.best.grade {
		s.best.grade, s.best.shape, s.best.variant, s.best.values, s.best.observation = g, s.shape, s.draft.variant, s.saveValues(), o
	}
}

// clearAccumulators starts each buffer that atomics add to at zero, as a counter must. It reports whether it found a new one.
func (d *draft) clearAccumulators(o *device.Observation) (found bool) {
	for _, b := range d.buffers {
		if u := o.Buffers[b.name]; u != nil && u.Atomic && 2*u.Read < u.End && !b.accumulates {
			b.accumulates, found = true, true
		}
	}
	return found
}

func (d *draft) grade(o *device.Observation) grade {
	if o == nil || o.Unfinished {
		return fails
	}
	writes, usesAll, isDense := len(d.buffers) == 0, true, true
	for _, b := range d.buffers {
		u := o.Buffers[b.name]
		if u == nil {
			usesAll = usesAll && b.isConst
			continue
		}
		if u.Start < 0 || u.End > largestBuffer || b.dimensions != nil && u.End > b.bytes() {
			return fails
		}
		writes, isDense = writes || u.Written > 0, isDense && u.Written == u.WrittenEnd
	}
	switch {
	case !writes:
		return writesNothing
	case !usesAll:
		return writesSome
	case !isDense:
		return writesOutputs
	}
	return writesDensely
}

// coversUnequalSizes halves each of the grid's sizes in turn, since a grid with two of them swapped works while they are equal.
func (s *searcher) coversUnequalSizes() bool {
	sizes := s.variables(size)
	for _, v := range sizes {
		if len(sizes) < 2 || !slices.Contains(formula.Leaves(s.grid...), v) || math.Mod(v.Value, 2) != 0 {
			continue
		}
		v.Value /= 2
		o, _ := s.observe(s.text(probe), searchAccesses)
		covers := s.grade(o) == fails || s.largerGridAddsNothing(o)
		v.Value *= 2
		if !covers {
			return false
		}
	}
	return true
}

func (s *searcher) largerGridAddsNothing(o *device.Observation) bool {
	grid := s.grid
	defer func() { s.grid = grid }()
	s.grid = nil
	for _, side := range grid {
		s.grid = append(s.grid, formula.Apply("*", formula.Int(2), side))
	}
	larger, _ := s.observe(s.text(probe), 8*searchAccesses)
	return larger != nil && bytesMoved(larger) == bytesMoved(o)
}

func bytesMoved(o *device.Observation) (total int64) {
	for _, u := range o.Buffers {
		total += u.Read + u.Written
	}
	return total
}
