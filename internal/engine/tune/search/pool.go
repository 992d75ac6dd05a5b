package search

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/spec/space"
)

// pool holds the configurations that are weighed for the next proposal. It stands in for a space of any size.
type pool struct {
	candidates []*candidate
	has        map[string]bool
	room       int // for new candidates, until the next proposal
}

type candidate struct {
	sample
	key         string
	coordinates []float64 // in the model, as far as they have been worked out
	promise     float64
	surrounded  bool
}

// restock keeps the most promising candidates, and adds the neighbours of the fastest results and some by chance.
func (g *guide) restock() {
	const kept, fastest, drawn, near = 100, 4, 150, 400
	old := g.pool.candidates
	slices.SortStableFunc(old, func(a, b *candidate) int { return cmp.Compare(b.promise, a.promise) })
	g.pool = pool{has: map[string]bool{}, room: kept + drawn + near}
	for _, c := range old[:min(len(old), kept)] {
		g.consider(c.choice)
	}
	for range drawn {
		if c := g.index.Sample(g.random); c != nil {
			g.consider(c)
		}
	}
	for _, s := range g.known[:min(len(g.known), fastest)] {
		g.surround(s.choice)
	}
}

func (g *guide) consider(c space.Choice) {
	if g.pool.room <= 0 {
		return
	}
	if key := c.Key(); !g.pool.has[key] && g.open(c) && g.index.Valid(c) {
		g.pool.room--
		g.pool.has[key], g.pool.candidates = true, append(g.pool.candidates, &candidate{sample: g.sample(slices.Clone(c)), key: key})
	}
}

// surround adds what differs from c in one parameter, and since constraints may forbid all that, some that differ in two.
func (g *guide) surround(c space.Choice) {
	const reach, far, doubles = 8, 8, 20
	near := slices.Clone(c)
	var varied []int
	for _, i := range g.random.Perm(len(c)) { // there may not be room for all
		n := len(g.index.Columns[i].Values)
		if n > 1 {
			varied = append(varied, i)
		}
		for k := range min(n, 2*reach+far) {
			// Of a long list, it takes the nearest values and a few others.
			near[i] = int32((int(c[i]) + reach*(n-1) + k) % n)
			if k >= 2*reach && n > 2*reach+far {
				near[i] = int32(g.random.IntN(n))
			}
			g.consider(near)
		}
		near[i] = c[i]
	}
	for range doubles * min(len(varied), 1) {
		for range 2 {
			i := varied[g.random.IntN(len(varied))]
			near[i] = int32(g.random.IntN(len(g.index.Columns[i].Values)))
		}
		g.consider(near)
		copy(near, c)
	}
}

// mostPromising rates the pool, and climbs a few steps from its best.
func (g *guide) mostPromising() space.Choice {
	// effort bounds the arithmetic for the new candidates, at a few milliseconds.
	const climbs, effort = 4, 2_000_000
	g.pool.room = max(effort/(len(g.held)*(len(g.features)+len(g.held)/4+30)), 8)
	outlook := g.outlook()
	g.pool.candidates = slices.DeleteFunc(g.pool.candidates, func(c *candidate) bool { return g.taken[c.key] })
	g.surround(outlook.leader)
	var top *candidate
	for rated, climb := 0, 0; climb < climbs; climb++ {
		for _, c := range g.pool.candidates[rated:] {
			c.promise = g.promise(c, outlook)
			if top == nil || c.promise > top.promise {
				top = c
			}
		}
		rated = len(g.pool.candidates)
		if top == nil {
			return nil
		} else if top.surrounded {
			break
		}
		top.surrounded = true
		g.surround(top.choice)
	}
	return top.choice
}

// outlook is what the results so far mean for any candidate.
type outlook struct {
	leader   space.Choice
	best     float64   // its score
	whitened []float64 // the scores, such that their product with a point's coordinates predicts its own
}

func (g *guide) outlook() outlook {
	o := outlook{best: math.Inf(-1), whitened: make([]float64, len(g.held))}
	for i, score := range scoresOf(g.held) {
		// One that is awaited keeps its 0: it is taken to turn out as predicted.
		if s, row := g.held[i], g.model.factor[i]; s.told {
			o.whitened[i] = (score - dot(row[:i], o.whitened)) / row[i]
			if score > o.best && !s.isLesson() {
				o.leader, o.best = s.choice, score
			}
		}
	}
	return o
}

// promise is the logarithm of the expected improvement, less a toll on odd sizes that fades as results come in.
func (g *guide) promise(c *candidate, o outlook) float64 {
	// A fitted model is too sure of itself where a kernel's speed has cliffs.
	const boldness, toll, halfLife = 3, 0.7, 50
	c.coordinates = g.model.project(c.x, c.coordinates)
	deviation := boldness * math.Sqrt(g.model.doubt(c.coordinates))
	z := (dot(c.coordinates, o.whitened) - o.best) / deviation
	gain := deviation * (z*math.Erfc(-z/math.Sqrt2)/2 + math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
	return math.Log(max(gain, 1e-300)) - toll*math.Exp2(-float64(len(g.known))/halfLife)*g.oddity(c.choice)
}
