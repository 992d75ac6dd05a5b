package search

import (
	"cmp"
	"math"
	"slices"

	"kerf/internal/spec/space"
)

const (
	// opening is how many results come before the model is trusted.
	opening = 10
	// mostHeld bounds the model, whose cost grows with the cube of what it holds.
	mostHeld = 200
	// Of the previous problem's results, the model holds mostLessons, and the fastest few are tried first.
	mostLessons = 48
	mostHints   = 3
)

// guide proposes the configuration that a model expects to improve the most on the best so far.
type guide struct {
	*Search
	features []feature
	model    *model
	oddities [][]float64 // by column and place

	known, awaited []*sample
	lessons        []*sample
	hints          []space.Choice
	held           []*sample // the model's points, in its order
	fitAt          int       // the length of known at the next fit
	pool           pool
}

// sample is a configuration as the model sees it.
type sample struct {
	choice space.Choice
	x      []float64 // its features, and last a 1 if it is a lesson
	speed  float64   // of a lesson, as a share of its problem's best
	told   bool
}

func (s *sample) isLesson() bool { return s.x[len(s.x)-1] == 1 }

func newGuide(s *Search) *guide {
	g := &guide{Search: s, features: featuresOf(s.index.Columns), oddities: odditiesOf(s.index.Columns)}
	var usual []float64
	for _, f := range g.features {
		usual = append(usual, f.usual)
	}
	g.model = newModel(append(usual, usualOfProblem))
	if s.After != nil && s.After.guide != nil {
		g.inherit(s.After.guide)
	}
	return g
}

// inherit takes up another problem's results. How far they hold here is one more weight for the model to fit.
func (g *guide) inherit(earlier *guide) {
	if slices.Equal(g.model.usual, earlier.model.usual) {
		copy(g.model.weights, earlier.model.weights)
	}
	chosen := earlier.choose(mostLessons)
	for _, old := range chosen {
		c, found := g.index.Find(earlier.index.Point(old.choice))
		if !found || chosen[0].speed == 0 {
			continue
		}
		lesson := g.sample(c)
		lesson.x[len(lesson.x)-1], lesson.speed, lesson.told = 1, old.speed/chosen[0].speed, true
		g.lessons = append(g.lessons, &lesson)
		if old.speed > 0 && len(g.hints) < mostHints && g.open(c) {
			g.hints = append(g.hints, c)
		}
	}
}

func (g *guide) sample(c space.Choice) sample {
	x := make([]float64, len(g.features)+1)
	for i, f := range g.features {
		x[i] = f.of(c)
	}
	return sample{choice: c, x: x}
}

// await lowers the doubt around a proposal, so that the next of its batch lies elsewhere.
func (g *guide) await(c space.Choice) {
	s := new(g.sample(c))
	g.awaited = append(g.awaited, s)
	if len(g.held) < 2*mostHeld {
		g.held = append(g.held, s)
		g.model.add(s.x)
	}
}

func (g *guide) learn(c space.Choice, speed float64) {
	s := new(g.sample(c))
	if at := slices.IndexFunc(g.awaited, func(s *sample) bool { return slices.Equal(s.choice, c) }); at >= 0 {
		s = g.awaited[at]
		g.awaited = slices.Delete(g.awaited, at, at+1)
	} else {
		g.fitAt = 0 // the model does not hold it yet
	}
	s.speed, s.told, g.known = speed, true, append(g.known, s)
}

// propose returns nil if it has no better idea than chance.
func (g *guide) propose() space.Choice {
	for len(g.hints) > 0 {
		c := g.hints[0]
		g.hints = g.hints[1:]
		if g.open(c) {
			return c
		}
	}
	if len(g.known) == 0 || len(g.known)+len(g.lessons) < opening {
		return g.spreadOut()
	}
	if len(g.known) >= g.fitAt {
		g.refit()
	}
	return g.mostPromising()
}

// spreadOut picks, of a few random configurations, one that is unlike those so far and has round sizes.
func (g *guide) spreadOut() (best space.Choice) {
	const drawn = 20
	most := math.Inf(-1)
	for range drawn {
		c := g.draw()
		if c == nil {
			break
		}
		if appeal := g.model.doubt(g.model.project(g.sample(c).x, nil)) - g.oddity(c); appeal > most {
			best, most = c, appeal
		}
	}
	return best
}

func (g *guide) oddity(c space.Choice) (sum float64) {
	for i, place := range c {
		sum += g.oddities[i][place]
	}
	return sum
}

// choose returns so many of the known samples, fastest first: the fastest, and for a third of them others by chance.
func (g *guide) choose(most int) []*sample {
	slices.SortStableFunc(g.known, func(a, b *sample) int { return cmp.Compare(b.speed, a.speed) })
	chosen := slices.Clone(g.known)
	if len(chosen) <= most {
		return chosen
	}
	rest := chosen[most*2/3:]
	g.random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return chosen[:most]
}

// refit comes ever less often, as each result changes less and a fit costs more.
func (g *guide) refit() {
	const longestGap = 24
	steps := 6
	if len(g.known) > mostHeld/2 {
		steps = 2 // by now the weights move little
	}
	g.fitAt = len(g.known) + 1 + min(len(g.known)/8, longestGap)
	g.held = append(g.choose(mostHeld-len(g.lessons)), g.lessons...)
	g.model.fit(pointsOf(g.held), scoresOf(g.held), steps)
	g.held = append(g.held, g.awaited[:min(len(g.awaited), mostHeld)]...)
	g.model.reset(pointsOf(g.held))
	g.restock()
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
		if !s.isLesson() {
			top = max(top, s.speed)
		}
	}
	var sorted []float64
	scores := make([]float64, len(samples))
	for i, s := range samples {
		scores[i] = s.speed
		if !s.isLesson() {
			scores[i] /= top
		}
		if s.told {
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
