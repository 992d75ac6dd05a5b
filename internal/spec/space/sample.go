package space

import (
	"cmp"
	"math"
	"math/rand/v2"
)

const (
	// A factor is listed if that takes at most this many rows tried, and this many numbers kept.
	maxTried = 1 << 23
	maxKept  = 1 << 24
)

// List lists the factors that are small enough, which Sample and At need. It returns the
// number of points or, where some factor is too large to list, math.MaxInt.
func (x *Index) List() (size int, failure error) {
	size = 1
	for _, f := range x.factors {
		w := walk{Index: x, factor: f, tries: maxTried}
		n := 0
		f.rows = nil
		f.listed = w.visit(0, nil, func(err error) bool {
			for _, column := range f.columns {
				f.rows = append(f.rows, x.at[column])
			}
			n, failure = n+1, cmp.Or(failure, err)
			return len(f.rows) <= maxKept
		})
		if !f.listed {
			f.rows, n = nil, math.MaxInt
		}
		size = product(size, n)
	}
	if size == 0 {
		return 0, nil
	}
	return size, failure
}

// walk is a search through one factor, depth first.
type walk struct {
	*Index
	*factor
	tries  int        // of rows, that are left
	random *rand.Rand // if set, each step starts at a random row
}

// visit calls found with each valid choice in Index.at. It returns false if found did, or if the tries ran out.
func (w *walk) visit(depth int, failure error, found func(failure error) bool) bool {
	if depth == len(w.steps) {
		return found(failure)
	}
	s, at := w.steps[depth], 0
	if w.random != nil {
		at = w.random.IntN(len(s.rows))
	}
	for range s.rows {
		w.tries--
		if w.tries < 0 {
			return false
		}
		if holds, err := w.bind(s, s.rows[at]); holds && !w.visit(depth+1, cmp.Or(failure, err), found) {
			return false
		}
		at++
		if at == len(s.rows) {
			at = 0
		}
	}
	return true
}

// At returns a point by its rank, from 0 up to a size that List knew.
func (x *Index) At(rank int) Choice {
	c := make(Choice, len(x.Columns))
	for _, f := range x.factors {
		if len(f.columns) > 0 {
			n := len(f.rows) / len(f.columns)
			f.put(c, rank%n)
			rank /= n
		}
	}
	return c
}

func (f *factor) put(c Choice, row int) {
	for k, column := range f.columns {
		c[column] = f.rows[row*len(f.columns)+k]
	}
}

// Sample draws a point of a space that List did not find empty. It returns nil if it finds none.
func (x *Index) Sample(random *rand.Rand) Choice {
	c := make(Choice, len(x.Columns))
	for _, f := range x.factors {
		switch {
		case len(f.columns) == 0:
		case f.listed:
			f.put(c, random.IntN(len(f.rows)/len(f.columns)))
		case x.sampleByRejection(f, random) || x.sampleByBacktracking(f, random):
			for _, column := range f.columns {
				c[column] = x.at[column]
			}
		default:
			return nil
		}
	}
	return c
}

// sampleByRejection draws rows until they are valid together, which is uniform.
func (x *Index) sampleByRejection(f *factor, random *rand.Rand) bool {
	const attempts = 256
next:
	for range attempts {
		for _, s := range f.steps {
			if holds, failure := x.bind(s, s.rows[random.IntN(len(s.rows))]); !holds || failure != nil {
				continue next
			}
		}
		return true
	}
	return false
}

// sampleByBacktracking searches from random starts, with more tries each time. It is for valid points that are too rare for rejection sampling.
func (x *Index) sampleByBacktracking(f *factor, random *rand.Rand) (found bool) {
	for tries := 256; tries < maxTried && !found; tries += tries / 8 {
		w := walk{x, f, tries, random}
		w.visit(0, nil, func(failure error) bool {
			found = failure == nil
			return !found
		})
	}
	return found
}
