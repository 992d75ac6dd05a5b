// Package space enumerates, counts and samples the points of a constrained space.
package space

import (
	"context"
	"iter"
	"slices"

	"kerf/internal/spec/expr"
)

// Axis is one name, or several whose values only go together.
type Axis struct {
	Names  []string
	Values [][]expr.Value // each as long as Names
}

// Constraint is a condition on a point.
type Constraint struct {
	// Uses lists the names that Holds reads; it is given a Point that has them all.
	Uses  []string
	Holds func(Point) (bool, error)
	// Quick, if set, returns a fast path for Holds. resolve gives the Quick for each name, or nil for a name that is on no axis.
	Quick func(resolve func(name string) expr.Quick) expr.Quick
}

// Space is every combination of its axes that meets its constraints.
type Space struct {
	Axes        []Axis
	Constraints []Constraint
}

// All yields the points with the last axis varying fastest, and stops at an
// error. Each constraint is applied as soon as its names are bound.
func (s *Space) All(ctx context.Context) iter.Seq2[Point, error] {
	due := make([][]Constraint, len(s.Axes)+1)
	for _, c := range s.Constraints {
		depth := 0
		for i, axis := range s.Axes {
			if slices.ContainsFunc(axis.Names, func(name string) bool { return slices.Contains(c.Uses, name) }) {
				depth = i + 1
			}
		}
		due[depth] = append(due[depth], c)
	}
	return func(yield func(Point, error) bool) {
		var visit func(depth int, p Point, failure error) bool
		visit = func(depth int, p Point, failure error) bool {
			for _, c := range due[depth] {
				// A constraint that cannot be computed, say for a zero divisor,
				// counts only if no other one rules the point out.
				if holds, err := c.Holds(p); err == nil && !holds {
					// The next valid point may be hours away.
					if ctx.Err() != nil {
						yield(nil, ctx.Err())
						return false
					}
					return true
				} else if failure == nil {
					failure = err
				}
			}
			if depth == len(s.Axes) {
				return yield(slices.Clone(p), failure) && failure == nil
			}
			for _, values := range s.Axes[depth].Values {
				if !visit(depth+1, s.Axes[depth].Extend(p, values), failure) {
					return false
				}
			}
			return true
		}
		visit(0, make(Point, 0, 4*len(s.Axes)), nil)
	}
}

// Extend appends one of the axis's values to p.
func (a Axis) Extend(p Point, values []expr.Value) Point {
	for i, name := range a.Names {
		p = append(p, Binding{name, values[i]})
	}
	return p
}

// Pin returns the axis without repeats and with the pinned names fixed at their
// values. For a value that the axis lists, only the rows that have it remain.
// Any other value replaces that name's value in every row.
func (a Axis) Pin(pins Point) Axis {
	rows := a.Values
	for column, name := range a.Names {
		value, pinned := pins.Get(name)
		if !pinned {
			continue
		}
		listed := slices.DeleteFunc(slices.Clone(rows), func(row []expr.Value) bool { return !expr.Equal(row[column], value) })
		if len(listed) == 0 {
			for _, row := range rows {
				listed = append(listed, slices.Replace(slices.Clone(row), column, column+1, value))
			}
		}
		rows = listed
	}
	seen := map[string]bool{}
	pinned := Axis{Names: a.Names}
	for _, row := range rows {
		if key := expr.Repr(row); !seen[key] {
			seen[key] = true
			pinned.Values = append(pinned.Values, row)
		}
	}
	return pinned
}
