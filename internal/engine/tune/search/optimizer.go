package search

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/spec/space"
)

const (
	// initialResults is how many results are needed before the model is used.
	initialResults = 4
	// maxPoints limits the points in the model, whose cost grows with the cube of their number.
	maxPoints = 200
	// The model inherits maxInherited of the previous problem's results, and the fastest maxTriedFirst of them are tried first.
	maxInherited  = 48
	maxTriedFirst = 3
)

// optimizer proposes the configuration that a model expects to improve the most on the best so far.
type optimizer struct {
	*Search
	features []feature
	model    *model
	notRound [][]float64 // by column and index of the value

	known, pending []*sample
	inherited      []*sample
	tryFirst       []space.Choice
	inModel        []*sample // the model's points, in its order
	fitAt          int       // the length of known at the next fit
	pool           pool
}

// sample is a configuration as the model sees it.
type sample struct {
	choice    space.Choice
	x         []float64 // its features, and last a 1 if it is inherited from the previous problem
	speed     float64   // if it is inherited, as a share of its problem's best
	hasResult bool
}

func (s *sample) isInherited() bool { return s.x[len(s.x)-1] == 1 }

func newOptimizer(s *Search) *optimizer {
	g := &optimizer{Search: s, features: featuresOf(s.index.Columns), notRound: notRoundValues(s.index.Columns)}
	var prior []float64
	for _, f := range g.features {
		prior = append(prior, f.prior)
	}
	g.model = newModel(append(prior, priorOfProblem))
	if s.After != nil && s.After.optimizer != nil {
		g.inherit(s.After.optimizer)
	}
	return g
}

// inherit adds another problem's results. How well they apply to this problem is one more weight for the model to fit.
func (g *optimizer) inherit(earlier *optimizer) {
	if slices.Equal(g.model.prior, earlier.model.prior) {
		copy(g.model.weights, earlier.model.weights)
	}
	chosen := earlier.choose(maxInherited)
	for _, old := range chosen {
		c, found := g.index.Find(earlier.index.Point(old.choice))
		if !found || chosen[0].speed == 0 {
			continue
		}
		copied := g.sample(c)
		copied.x[len(copied.x)-1], copied.speed, copied.hasResult = 1, old.speed/chosen[0].speed, true
		g.inherited = append(g.inherited, &copied)
		if old.speed > 0 && len(g.tryFirst) < maxTriedFirst && g.available(c) {
			g.tryFirst = append(g.tryFirst, c)
		}
	}
}

func (g *optimizer) sample(c space.Choice) sample {
	x := make([]float64, len(g.features)+1)
	for i, f := range g.features {
		x[i] = f.of(c)
	}
	return sample{choice: c, x: x}
}

// addPending adds a proposal that has no result yet. That lowers the variance around it, so the next proposal lies elsewhere.
func (g *optimizer) addPending(c space.Choice) {
	s := new(g.sample(c))
	g.pending = append(g.pending, s)
	if len(g.inModel) < 2*maxPoints {
		g.inModel = append(g.inModel, s)
		g.model.add(s.x)
	}
}

func (g *optimizer) learn(c space.Choice, speed float64) {
	s := new(g.sample(c))
	if at := slices.IndexFunc(g.pending, func(s *sample) bool { return slices.Equal(s.choice, c) }); at >= 0 {
		s = g.pending[at]
		g.pending = slices.Delete(g.pending, at, at+1)
	} else {
		g.fitAt = 0 // the model does not hold it yet
	}
	s.speed, s.hasResult, g.known = speed, true, append(g.known, s)
}

// propose returns the next configuration to try, or nil if a random one would be as good.
func (g *optimizer) propose() space.Choice {
	for len(g.tryFirst) > 0 {
		c := g.tryFirst[0]
		g.tryFirst = g.tryFirst[1:]
		if g.available(c) {
			return c
		}
	}
	if len(g.known) == 0 || len(g.known)+len(g.inherited) < initialResults {
		return g.spreadOut()
	}
	if len(g.known) >= g.fitAt {
		g.refit()
	}
	return g.bestCandidate()
}

// spreadOut picks, of a few random configurations, one that is unlike those so far and has round sizes.
func (g *optimizer) spreadOut() (best space.Choice) {
	const drawn = 60
	most := math.Inf(-1)
	for range drawn {
		c := g.draw()
		if c == nil {
			break
		}
		if score := g.model.varianceAt(g.model.project(g.sample(c).x, nil)) - g.countNotRound(c); score > most {
			best, most = c, score
		}
	}
	return best
}

func (g *optimizer) countNotRound(c space.Choice) (sum float64) {
	for i, index := range c {
		sum += g.notRound[i][index]
	}
	return sum
}

// choose returns up to most of the known samples. The first two thirds are the fastest, in order, and the rest are random.
func (g *optimizer) choose(most int) []*sample {
	slices.SortStableFunc(g.known, func(a, b *sample) int { return cmp.Compare(b.speed, a.speed) })
	chosen := slices.Clone(g.known)
	if len(chosen) <= most {
		return chosen
	}
	rest := chosen[most*2/3:]
	g.random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return chosen[:most]
}

// refit fits the model again. Fits get rarer as results accumulate, since each result changes less and a fit costs more.
func (g *optimizer) refit() {
	const longestGap = 24
	steps := 6
	if len(g.known) > maxPoints/2 {
		steps = 2 // by now the weights move little
	}
	g.fitAt = len(g.known) + 1 + min(len(g.known)/8, longestGap)
	g.inModel = append(g.choose(maxPoints-len(g.inherited)), g.inherited...)
	g.model.fit(pointsOf(g.inModel), scoresOf(g.inModel), steps)
	g.inModel = append(g.inModel, g.pending[:min(len(g.pending), maxPoints)]...)
	g.model.reset(pointsOf(g.inModel))
	g.refillPool()
}

func pointsOf(samples []*sample) (points [][]float64) {
	for _, s := range samples {
		points = append(points, s.x)
	}
	return points
}

// scoresOf spreads the samples that have a speed over a normal distribution, by rank. So neither
// a failure nor a time a hundred times too long hides the small differences among the fastest.
func scoresOf(samples []*sample) []float64 {
	top := math.SmallestNonzeroFloat64
	for _, s := range samples {
		if !s.isInherited() {
			top = max(top, s.speed)
		}
	}
	var sorted []float64
	scores := make([]float64, len(samples))
	for i, s := range samples {
		scores[i] = s.speed
		if !s.isInherited() {
			scores[i] /= top
		}
		if s.hasResult {
			sorted = append(sorted, scores[i])
		}
	}
	slices.Sort(sorted)
	for i, share := range scores {
		slower, _ := slices.BinarySearch(sorted, share)
		notFaster, _ := slices.BinarySearch(sorted, math.Nextafter(share, 2))
		scores[i] = math.Sqrt2 * math.Erfinv(float64(slower+notFaster)/float64(len(sorted))-1)
	}
	return scores
}
