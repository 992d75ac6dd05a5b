// Package search picks the configurations to try when there is no time for all.
package search

import (
	"hash/fnv"
	"math"
	"math/rand/v2"

	"kerf/internal/spec/space"
)

// Options say how to search.
type Options struct {
	Seed uint64
	// Random draws configurations at random, without a model.
	Random bool
	// Of Parts disjoint parts of the space, only the one numbered Part is searched. With 0 Parts, all is.
	Part, Parts int
	// After is the search of the previous problem, or nil.
	After *Search
}

// Search proposes each configuration of a space at most once.
type Search struct {
	Options
	index     *space.Index
	size      int // math.MaxInt if unknown
	random    *rand.Rand
	taken     map[string]bool // proposed, or passed to Tell
	optimizer *optimizer      // nil if Random
}

// New lists as much of the space as is quick to list.
func New(index *space.Index, options Options) (*Search, error) {
	size, err := index.List()
	if err != nil {
		return nil, err
	}
	s := &Search{Options: options, index: index, size: size, taken: map[string]bool{}}
	s.random = rand.New(rand.NewPCG(options.Seed, uint64(options.Part)))
	if !options.Random {
		s.optimizer = newOptimizer(s)
	}
	s.After = nil // or else every problem's search would stay in memory
	return s, nil
}

// Size is the number of configurations or, if they are too many to list, math.MaxInt.
func (s *Search) Size() int { return s.size }

// Ask proposes a configuration, unless none is left. It may be called several times before Tell.
func (s *Search) Ask() (space.Point, bool) {
	var c space.Choice
	if s.optimizer != nil {
		c = s.optimizer.propose()
	}
	if c == nil {
		c = s.draw()
	}
	if c == nil {
		return nil, false
	}
	s.taken[c.Key()] = true
	if s.optimizer != nil {
		s.optimizer.addPending(c)
	}
	return s.index.Point(c), true
}

// Tell gives the speed of a configuration, asked for or not: the inverse of its time, or 0 for a failure.
func (s *Search) Tell(p space.Point, speed float64) {
	c, found := s.index.Find(p)
	if !found {
		return
	}
	s.taken[c.Key()] = true
	if s.optimizer != nil {
		s.optimizer.learn(c, speed)
	}
}

func (s *Search) owns(c space.Choice) bool {
	if s.Parts < 2 {
		return true
	}
	hash := fnv.New64a()
	hash.Write([]byte(c.Key()))
	// The low bits of this hash follow those of the indexes, so it only seeds a better one.
	return rand.NewPCG(hash.Sum64(), 0).Uint64()%uint64(s.Parts) == uint64(s.Part)
}

func (s *Search) available(c space.Choice) bool { return !s.taken[c.Key()] && s.owns(c) }

// draw returns a random configuration that is still available, or nil.
func (s *Search) draw() space.Choice {
	const tries = 200
	if s.size == 0 {
		return nil
	}
	for range tries * max(s.Parts, 1) {
		if c := s.index.Sample(s.random); c == nil || s.available(c) {
			return c
		}
	}
	if s.size == math.MaxInt {
		return nil
	}
	for k, start := 0, s.random.IntN(s.size); k < s.size; k++ {
		if c := s.index.At((start + k) % s.size); s.available(c) {
			return c
		}
	}
	return nil
}

// SwitchToRandom makes the rest of the proposals random.
func (s *Search) SwitchToRandom() { s.optimizer = nil }
