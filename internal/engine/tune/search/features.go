package search

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// feature is one way in which two configurations can differ: the sum of a term for each of one or two columns.
// Two values of it are at most 1 apart, or count as that.
type feature struct {
	terms []term
	prior float64 // its weight before there are any results
}

type term struct {
	column int
	values []float64 // by index in the column's Values
}

// The prior weights of the kinds of feature.
const (
	priorOfSize     = 0.4
	priorOfChoice   = 0.2 // between two values, or among strings
	priorOfProduct  = 0.2
	priorOfProblem  = 0.06
	priorOfRound    = 0.06
	priorOfIdentity = 0.025 // a number may have an effect that its neighbours lack
)

// featuresOf looks only at the values of the columns, never at their names.
func featuresOf(columns []space.Column) (features []feature) {
	var sizes []term // the logarithms of the columns that could be sizes
	for i, column := range columns {
		add := func(prior float64, values []float64) {
			if spread(values) > 0 {
				features = append(features, feature{[]term{{i, scaled(values, 1/spread(values))}}, prior})
			}
		}
		if len(column.Values) < 2 {
			continue
		}
		indexes := make([]float64, len(column.Values))
		for index := range indexes {
			indexes[index] = float64(index)
		}
		numbers, numeric := numbersOf(column)
		if !numeric || len(indexes) == 2 {
			features = append(features, feature{[]term{{i, indexes}}, priorOfChoice})
			continue
		}
		features = append(features, feature{[]term{{i, indexes}}, priorOfIdentity})
		if slices.Min(numbers) > 0 {
			sizes = append(sizes, term{i, mapped(numbers, math.Log2)})
			add(priorOfSize, sizes[len(sizes)-1].values)
		} else {
			add(priorOfSize, ranks(numbers))
		}
		if round := mapped(numbers, isRound); spread(round) > 0 {
			add(priorOfRound, round)
			add(priorOfRound, mapped(numbers, alignment))
		}
	}
	return append(features, productsOf(sizes)...)
}

// productsOf makes features from pairs of the sizes with the widest range, since a product such as a block's threads often matters.
func productsOf(sizes []term) (features []feature) {
	const mostPaired = 6
	slices.SortStableFunc(sizes, func(a, b term) int { return cmp.Compare(spread(b.values), spread(a.values)) })
	sizes = sizes[:min(len(sizes), mostPaired)]
	for i, a := range sizes {
		for _, b := range sizes[:i] {
			if width := spread(a.values) + spread(b.values); width > 0 {
				terms := []term{{a.column, scaled(a.values, 1/width)}, {b.column, scaled(b.values, 1/width)}}
				features = append(features, feature{terms, priorOfProduct})
			}
		}
	}
	return features
}

func numbersOf(column space.Column) ([]float64, bool) {
	numbers := make([]float64, len(column.Values))
	for i, value := range column.Values {
		var ok bool
		if numbers[i], ok = expr.Float(value); !ok || math.IsInf(numbers[i], 0) {
			return nil, false
		}
	}
	return numbers, true
}

// isRound is 1 for zero and the powers of two, which suit the hardware's own sizes.
func isRound(x float64) float64 {
	if fraction, _ := math.Frexp(x); fraction == 0.5 || x == 0 {
		return 1
	}
	return 0
}

// alignment counts the factors of two, up to those of the widest warp of any GPU.
func alignment(x float64) float64 {
	const widest = 64
	return float64(bits.TrailingZeros64(uint64(min(math.Abs(x), 1<<62)) | widest))
}

func ranks(numbers []float64) []float64 {
	sorted := slices.Sorted(slices.Values(numbers))
	return mapped(numbers, func(x float64) float64 {
		rank, _ := slices.BinarySearch(sorted, x)
		return float64(rank)
	})
}

func spread(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

func scaled(values []float64, by float64) []float64 {
	return mapped(values, func(x float64) float64 { return x * by })
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		out[i] = f(x)
	}
	return out
}

func (f feature) of(c space.Choice) (sum float64) {
	for _, t := range f.terms {
		sum += t.values[c[t.column]]
	}
	return sum
}

// notRoundValues gives a 1 to each value that is no power of two, where the values reach the size of a warp.
func notRoundValues(columns []space.Column) (notRound [][]float64) {
	const warp = 32
	for _, column := range columns {
		odd := make([]float64, len(column.Values))
		if numbers, numeric := numbersOf(column); numeric && slices.Max(numbers) >= warp {
			odd = mapped(numbers, func(x float64) float64 { return 1 - isRound(x) })
		}
		notRound = append(notRound, odd)
	}
	return notRound
}
