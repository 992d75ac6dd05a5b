package starter

import (
	"math"
	"slices"

	"kerf/internal/engine/starter/formula"
)

// closeEnough is how much larger than the need a formula may be, and still count as its cause.
const closeEnough = 1.02

// base is a factor that a size may have.
type base struct {
	*formula.Expr
	// isOfLaunch is set for the grid or the block, which are seldom the real cause. They count only if they fit exactly.
	isOfLaunch bool
	// isLikely is set for one that is preferred to a plain number.
	isLikely bool
}

// fit finds a short formula that covers what each sample needs, with little to spare. It is one of the bases times
// powers of the doubled variables, or nil if nothing is needed. It leaves the variables with any sample's values.
func fit(samples []sample, bases []base, need func(sample) float64) (best *formula.Expr) {
	if !slices.ContainsFunc(samples, func(s sample) bool { return need(s) > 0 }) {
		return nil
	}
	least := math.Inf(1)
	for _, base := range bases {
		for _, term := range terms(samples, base.Expr, need) {
			for _, candidate := range scaled(samples, term, need) {
				if cost := cost(samples, candidate, base, need); cost < least {
					best, least = candidate, cost
				}
			}
		}
	}
	return best
}

func valueAt(s sample, e *formula.Expr) float64 {
	s.restore()
	return e.Value()
}

// terms lists products that grow as the need does. Growth between two powers is rounded either way, or taken for a sum.
func terms(samples []sample, base *formula.Expr, need func(sample) float64) (list []*formula.Expr) {
	const noise = 0.12
	first := samples[0]
	for _, rounding := range []float64{0.5, 1 - noise, noise, -1} {
		var factors, divisors []*formula.Expr
		var sum *formula.Expr
		for _, s := range samples {
			if s.doubled == nil {
				continue
			}
			growth := max(need(s), 1) / valueAt(s, base) / (max(need(first), 1) / valueAt(first, base))
			power, v := math.Log2(growth)/math.Log2(s.values[s.doubled]/first.values[s.doubled]), formula.Of(s.doubled)
			switch whole := int(math.Floor(power + math.Abs(rounding))); {
			case !(math.Abs(power) < 5):
			case rounding < 0 && power > noise && power < 1-noise && sum == nil:
				sum = v
			case rounding < 0 && power > noise && power < 1-noise:
				sum = formula.Apply("+", sum, v)
			case rounding < 0:
				factors = append(factors, slices.Repeat([]*formula.Expr{v}, max(int(math.Round(power)), 0))...)
			case whole < 0:
				divisors = append(divisors, v)
			case whole == 0 && power > noise: // to leave it out would be too little for a larger problem
				factors = append(factors, v)
			default:
				factors = append(factors, slices.Repeat([]*formula.Expr{v}, whole)...)
			}
		}
		if sum != nil {
			factors = append(factors, sum)
		}
		list = append(list, formula.Apply("ceil_div", formula.Product(append(factors, base)...), formula.Product(divisors...)))
	}
	return list
}

// scaled lists the least multiples and fractions of a term that may cover the need, with or without a remainder.
func scaled(samples []sample, term *formula.Expr, need func(sample) float64) (list []*formula.Expr) {
	if term == nil {
		return nil
	}
	ratio := 0.0
	for _, s := range samples {
		ratio = max(ratio, need(s)/valueAt(s, term))
	}
	if !(ratio > 0 && ratio < math.MaxInt32) {
		return nil
	}
	times := func(n float64) *formula.Expr {
		if term.Op == "*" {
			return leftmostTimes(n, term)
		}
		return formula.Apply("*", formula.Int(n), term)
	}
	list = []*formula.Expr{formula.Apply("ceil_div", term, formula.Int(math.Floor(1/ratio)))}
	if ratio > 1 && !term.IsNumber() {
		multiple := times(math.Floor(ratio))
		remainder := func(s sample) float64 { return need(s) - valueAt(s, multiple) }
		if !slices.ContainsFunc(samples, func(s sample) bool { return remainder(s) != remainder(samples[0]) }) {
			list = append(list, formula.Apply("+", multiple, formula.Int(remainder(samples[0]))))
		}
	}
	whole := times(math.Ceil(ratio))
	if hasSum(term) {
		list, whole = append(list, whole), nil
	}
	// A sum, a fraction or a remainder that is not close is an accident of these samples.
	list = slices.DeleteFunc(list, func(e *formula.Expr) bool {
		return e == nil || slices.ContainsFunc(samples, func(s sample) bool { return valueAt(s, e) > closeEnough*need(s) })
	})
	if whole != nil {
		list = append(list, whole)
	}
	return list
}

func hasSum(e *formula.Expr) bool { return e.Op == "+" || slices.ContainsFunc(e.Args, hasSum) }

// leftmostTimes gives 3 * a * b rather than 3 * (a * b).
func leftmostTimes(n float64, product *formula.Expr) *formula.Expr {
	if product.Op != "*" {
		return formula.Apply("*", formula.Int(n), product)
	}
	return formula.Apply("*", leftmostTimes(n, product.Args[0]), product.Args[1])
}

// cost weighs a formula's waste against its length. It is infinite if the formula is too small for a sample.
func cost(samples []sample, e *formula.Expr, from base, need func(sample) float64) (total float64) {
	const wasteWeight, inexactCost, launchCost = 40, 3, 8
	isExact := true
	for _, s := range samples {
		have := valueAt(s, e)
		if !(have >= max(need(s), 1)) {
			return math.Inf(1)
		}
		isExact = isExact && have == need(s)
		total += wasteWeight * math.Log(have/max(need(s), 1)) / float64(len(samples))
	}
	if !from.isOfLaunch && e.Op == "ceil_div" && e.Args[1].IsNumber() {
		total += launchCost + 1 // one element for each block follows the grid when that is tuned
	}
	switch {
	case from.isOfLaunch && !isExact:
		return math.Inf(1)
	case from.isOfLaunch:
		total += launchCost
	case !isExact:
		total += inexactCost
	case from.isLikely:
		total -= inexactCost
	}
	e.Walk(func(part *formula.Expr) bool {
		total++
		if part.IsNumber() {
			total += 0.1 // a name that explains a number is better
		}
		return part.Var == nil
	})
	return total
}
