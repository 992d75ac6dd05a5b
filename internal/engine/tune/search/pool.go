package search

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/spec/space"
)

// pool holds the candidates for the next proposal, so that a proposal costs the same in a space of any size.
type pool struct {
	candidates []*candidate
	has        map[string]bool
	room       int // for new candidates, until the next proposal
}

type candidate struct {
	sample
	key             string
	coordinates     []float64 // in the model, as far as they have been worked out
	rating          float64
	neighboursAdded bool
}

// refillPool keeps the most promising candidates, and adds the neighbours of the fastest results and some random ones.
func (g *optimizer) refillPool() {
	const kept, fastest, drawn, near = 100, 4, 150, 400
	old := g.pool.candidates
	slices.SortStableFunc(old, func(a, b *candidate) int { return cmp.Compare(b.rating, a.rating) })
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
		g.addNeighbours(s.choice)
	}
}

func (g *optimizer) consider(c space.Choice) {
	if g.pool.room <= 0 {
		return
	}
	if key := c.Key(); !g.pool.has[key] && g.available(c) && g.index.Valid(c) {
		g.pool.room--
		g.pool.has[key], g.pool.candidates = true, append(g.pool.candidates, &candidate{sample: g.sample(slices.Clone(c)), key: key})
	}
}

// addNeighbours adds the configurations that differ from c in one parameter. Constraints may forbid all of those, so it also adds some that differ in two.
func (g *optimizer) addNeighbours(c space.Choice) {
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

// bestCandidate rates the candidates, and then hill-climbs a few steps from the best.
func (g *optimizer) bestCandidate() space.Choice {
	// effort bounds the arithmetic for the new candidates, at a few milliseconds.
	const climbs, effort = 4, 2_000_000
	g.pool.room = max(effort/(len(g.inModel)*(len(g.features)+len(g.inModel)/4+30)), 8)
	posterior := g.posterior()
	g.pool.candidates = slices.DeleteFunc(g.pool.candidates, func(c *candidate) bool { return g.taken[c.key] })
	g.addNeighbours(posterior.fastest)
	var top *candidate
	for rated, climb := 0, 0; climb < climbs; climb++ {
		for _, c := range g.pool.candidates[rated:] {
			c.rating = g.rating(c, posterior)
			if top == nil || c.rating > top.rating {
				top = c
			}
		}
		rated = len(g.pool.candidates)
		if top == nil {
			return nil
		} else if top.neighboursAdded {
			break
		}
		top.neighboursAdded = true
		g.addNeighbours(top.choice)
	}
	return top.choice
}

// posterior is what the results so far mean for any candidate.
type posterior struct {
	fastest  space.Choice
	best     float64   // its score
	whitened []float64 // the scores, such that their product with a point's coordinates predicts its own
}

func (g *optimizer) posterior() posterior {
	o := posterior{best: math.Inf(-1), whitened: make([]float64, len(g.inModel))}
	for i, score := range scoresOf(g.inModel) {
		// A pending sample keeps its 0, which means that it turns out as predicted.
		if s, row := g.inModel[i], g.model.factor[i]; s.hasResult {
			o.whitened[i] = (score - dot(row[:i], o.whitened)) / row[i]
			if score > o.best && !s.isInherited() {
				o.fastest, o.best = s.choice, score
			}
		}
	}
	return o
}

// rating is the logarithm of the expected improvement, less a penalty on sizes that are no power of two. The penalty fades as results come in.
func (g *optimizer) rating(c *candidate, o posterior) float64 {
	// A fitted model is overconfident where a kernel's speed changes abruptly, so its deviation is inflated.
	const inflation, penalty, halfLife = 3, 2, 50
	c.coordinates = g.model.project(c.x, c.coordinates)
	deviation := inflation * math.Sqrt(g.model.varianceAt(c.coordinates))
	z := (dot(c.coordinates, o.whitened) - o.best) / deviation
	gain := deviation * (z*math.Erfc(-z/math.Sqrt2)/2 + math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
	return math.Log(max(gain, 1e-300)) - penalty*math.Exp2(-float64(len(g.known))/halfLife)*g.countNotRound(c.choice)
}
