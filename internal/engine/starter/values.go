package starter

import (
	"math"
	"slices"

	"kerf/internal/engine/starter/formula"
)

// scales lists the values to try for sizes, the likeliest first. The more sizes there are, the smaller each must be.
func scales(sizes int) []float64 {
	switch sizes {
	case 0, 1:
		return []float64{4096, 256, 64, 16384, 1024, 16}
	case 2:
		return []float64{128, 64, 256, 32, 1024, 8}
	case 3:
		return []float64{64, 128, 32, 16, 256, 8}
	case 4:
		return []float64{32, 16, 64, 8, 128, 4}
	}
	return []float64{8, 16, 4, 32, 64, 2}
}

// likelyThreads lists the sizes to try for a block, the likeliest first.
var likelyThreads = []float64{256, 128, 32, 512, 1024, 64}

// setSizes gives each size this value, or the file's own if that is smaller.
func (d *draft) setSizes(scale float64) {
	for _, v := range d.variables(size) {
		v.Value = min(scale, ceiling(v))
	}
}

// ceiling is the file's own value, which a size on the emulator need not pass.
func ceiling(v *formula.Var) float64 {
	if v.Given == nil {
		return math.Inf(1)
	}
	return slices.Max(v.Given)
}

// setBlock brings the block as near to so many threads as its parameters allow.
func (d *draft) setBlock(threads float64) {
	free := slices.DeleteFunc(formula.Leaves(d.block...), func(v *formula.Var) bool {
		return d.settings[v].class != parameter || d.settings[v].isCompiled
	})
	for _, v := range free {
		v.Value = math.Exp2(math.Floor(math.Log2(threads) / float64(len(free))))
	}
	for _, v := range free {
		choices := v.Given
		if choices == nil {
			choices = []float64{1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1}
		}
		var totals []float64
		for _, v.Value = range choices {
			totals = append(totals, formula.Product(d.block...).Value())
		}
		v.Value = choices[max(slices.Index(totals, nearest(totals, threads)), 0)]
	}
}

// makeDivisionsExact raises sizes until they fill whole blocks and tiles, since a kernel need not check its edges.
func (d *draft) makeDivisionsExact() {
	const mostSteps, largestTile = 16, 8192
	for _, division := range divisions(slices.Concat(d.launchFormulas(), d.conditions())) {
		dividend, divisor := division.Args[0], division.Args[1]
		if slices.ContainsFunc(formula.Leaves(dividend), func(v *formula.Var) bool { return v.Origin == formula.Device }) {
			continue
		}
		for range mostSteps {
			a, b := int64(dividend.Value()), int64(divisor.Value())
			v := d.smallestFactor(dividend)
			if v == nil || a <= 0 || b <= 0 || b > largestTile || a%b == 0 {
				break
			}
			missing := b / gcd(a, b)
			if missing%2 == 0 {
				missing = 2
			}
			v.Value = min(v.Value*float64(missing), ceiling(v))
		}
	}
}

// smallestFactor returns the smallest size that a product has room to raise, or nil.
func (d *draft) smallestFactor(product *formula.Expr) (smallest *formula.Var) {
	switch e := product.Resolved(); {
	case e.Var != nil && d.settings[e.Var].class == size && e.Var.Value < ceiling(e.Var):
		return e.Var
	case e.Op == "//" || e.Op == "ceil_div":
		return d.smallestFactor(e.Args[0])
	case e.Op == "*":
		for _, factor := range e.Args {
			if v := d.smallestFactor(factor); v != nil && (smallest == nil || v.Value < smallest.Value) {
				smallest = v
			}
		}
	}
	return smallest
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// values holds the values of variables at one moment.
type values map[*formula.Var]float64

func (d *draft) saveValues() values {
	saved := values{}
	for v := range d.settings {
		saved[v] = v.Value
	}
	return saved
}

func (saved values) restore() {
	for v, value := range saved {
		v.Value = value
	}
}

// sizesForCard takes the file's own sizes. It scales up the others that the grid covers, since the emulator's would leave a card idle.
func (d *draft) sizesForCard(samples []sample) values {
	const fillsCard, mostBlocks = 1 << 20, 65535
	emulated := d.saveValues()
	defer emulated.restore()
	var scaled []*formula.Var
	isTrusted := d.fitsClosely(samples)
	for _, v := range d.variables(size, count) {
		in := func(list ...*formula.Expr) bool { return slices.Contains(formula.Leaves(list...), v) }
		grows := slices.ContainsFunc(samples, func(s sample) bool { return s.doubled == v && s.values[v] > v.Value })
		if v.Given != nil {
			v.Value = ceiling(v)
		} else if isTrusted && grows && d.settings[v].class == size && in(d.grid...) && !in(d.block...) && !in(d.shared) {
			scaled = append(scaled, v)
		}
	}
	if slices.ContainsFunc(d.grid, func(side *formula.Expr) bool { return side.Value() < 1 }) && scaled == nil {
		return emulated // the file's own tile is larger than the guessed sizes
	}
	isTooLarge := func() bool {
		return d.isCooperative() || slices.ContainsFunc(d.buffers, func(b *buffer) bool { return b.size.Value() > fillsCard }) ||
			slices.ContainsFunc(d.grid, func(side *formula.Expr) bool { return side.Value() > mostBlocks }) ||
			slices.ContainsFunc(d.conditions(), func(c *formula.Expr) bool { return c.Value() == 0 }) ||
			slices.ContainsFunc(scaled, func(v *formula.Var) bool { return v.Value > fillsCard })
	}
	for {
		onCard := d.saveValues()
		for _, v := range scaled {
			v.Value *= 2
		}
		if scaled == nil || isTooLarge() {
			return onCard
		}
	}
}
