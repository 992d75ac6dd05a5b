package space

import (
	"encoding/binary"
	"slices"

	"kerf/internal/spec/expr"
)

// Column is a name with its distinct values.
type Column struct {
	Name   string
	Values []expr.Value

	numbers []float64        // Values, for a Quick
	indexOf map[string]int32 // in Values, by Repr
}

// Choice is a point, given as an index into the Values of each Column.
type Choice []int32

// Key is equal for equal choices.
func (c Choice) Key() string {
	key := make([]byte, 0, 2*len(c))
	for _, index := range c {
		key = binary.AppendUvarint(key, uint64(index))
	}
	return string(key)
}

// Index is a Space in a form that can be counted, sampled and searched without
// listing it. One goroutine may use it at a time.
type Index struct {
	Columns []Column

	factors []*factor
	// The point under test, as a Choice and as slots for a Quick.
	at    Choice
	slots []float64
}

// factor is a group of axes that shares no constraint with any other axis. The space is the product of its factors.
type factor struct {
	steps   []*step
	columns []int
	// rows holds the valid choices of columns end to end, once listed is set.
	rows   []int32
	listed bool
}

// step binds one axis, and applies the constraints that then have all their names.
type step struct {
	columns []int
	rows    []Choice        // of columns
	has     map[string]bool // the rows' keys, made when first needed
	due     []*check
}

type check struct {
	Constraint
	quick   expr.Quick
	columns []int
}

// Index prepares the space. That costs little, whatever its size.
func (s *Space) Index() *Index {
	x := &Index{}
	// The first step binds nothing, and so takes the constraints that use no axis.
	steps := []*step{{rows: []Choice{{}}}}
	for _, axis := range s.Axes {
		steps = append(steps, x.addAxis(axis))
	}
	x.at, x.slots = make(Choice, len(x.Columns)), make([]float64, len(x.Columns))
	var checks []*check
	for _, c := range s.Constraints {
		checks = append(checks, x.newCheck(c))
	}
	x.arrange(steps, checks)
	return x
}

func (x *Index) addAxis(axis Axis) *step {
	s := &step{rows: make([]Choice, len(axis.Values))}
	for k, name := range axis.Names {
		c := Column{Name: name, indexOf: map[string]int32{}}
		for i, row := range axis.Values {
			text := expr.Repr(row[k])
			if _, known := c.indexOf[text]; !known {
				c.indexOf[text], c.Values, c.numbers = int32(len(c.Values)), append(c.Values, row[k]), append(c.numbers, expr.AsQuick(row[k]))
			}
			s.rows[i] = append(s.rows[i], c.indexOf[text])
		}
		s.columns, x.Columns = append(s.columns, len(x.Columns)), append(x.Columns, c)
	}
	return s
}

func (x *Index) newCheck(c Constraint) *check {
	t := &check{Constraint: c, quick: expr.QuickConstant(nil)}
	for i, column := range x.Columns {
		if slices.Contains(c.Uses, column.Name) {
			t.columns = append(t.columns, i)
		}
	}
	if c.Quick == nil {
		return t
	}
	t.quick = c.Quick(func(name string) expr.Quick {
		if i := slices.IndexFunc(x.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
			return func(slots []float64) float64 { return slots[i] }
		}
		return nil
	})
	return t
}

// arrange puts the steps into factors, each in an order that applies its constraints early.
func (x *Index) arrange(steps []*step, checks []*check) {
	// needs returns the unplaced steps of a test, and the number of their combinations.
	needs := func(t *check) (needed []*step, combinations float64) {
		combinations = 1
		for _, s := range steps {
			if overlap(s.columns, t.columns) {
				needed, combinations = append(needed, s), combinations*float64(len(s.rows))
			}
		}
		return needed, combinations
	}
	for next := steps[:1]; len(steps) > 0; next = steps[:min(1, len(steps))] {
		f := &factor{}
		for len(next) > 0 {
			s := next[0]
			f.steps, f.columns = append(f.steps, s), append(f.columns, s.columns...)
			steps = slices.DeleteFunc(steps, func(other *step) bool { return other == s })
			next = nil
			least := 0.0
			checks = slices.DeleteFunc(checks, func(t *check) bool {
				needed, combinations := needs(t)
				if needed == nil {
					s.due = append(s.due, t)
				} else if overlap(t.columns, f.columns) && (next == nil || combinations < least) {
					next, least = needed, combinations
				}
				return needed == nil
			})
		}
		x.factors = append(x.factors, f)
	}
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(column int) bool { return slices.Contains(b, column) })
}

// bind binds a step to one of its rows, and applies its constraints. As in All, a constraint
// that cannot be computed is a failure only if no other constraint rules the row out.
func (x *Index) bind(s *step, row Choice) (holds bool, failure error) {
	for k, column := range s.columns {
		x.at[column], x.slots[column] = row[k], x.Columns[column].numbers[row[k]]
	}
	for _, t := range s.due {
		if answer := t.quick(x.slots); answer == 0 {
			return false, nil
		} else if answer == answer {
			continue
		}
		if holds, err := t.Holds(x.point(x.at, t.columns)); err == nil && !holds {
			return false, nil
		} else if failure == nil {
			failure = err
		}
	}
	return true, failure
}

func (x *Index) point(c Choice, columns []int) Point {
	p := make(Point, len(columns))
	for i, column := range columns {
		p[i] = Binding{x.Columns[column].Name, x.Columns[column].Values[c[column]]}
	}
	return p
}

// Point returns the names and values of a Choice.
func (x *Index) Point(c Choice) Point {
	p := make(Point, len(c))
	for i, column := range x.Columns {
		p[i] = Binding{column.Name, column.Values[c[i]]}
	}
	return p
}

// Find returns the Choice of a point, if the point is in the space.
func (x *Index) Find(p Point) (Choice, bool) {
	c := make(Choice, len(x.Columns))
	for i, column := range x.Columns {
		value, _ := p.Get(column.Name)
		var known bool
		if c[i], known = column.indexOf[expr.Repr(value)]; !known {
			return nil, false
		}
	}
	return c, len(p) == len(c) && x.Valid(c)
}

// Valid reports whether every constraint can be computed for a Choice, and holds.
func (x *Index) Valid(c Choice) bool {
	var row Choice
	for _, f := range x.factors {
		for _, s := range f.steps {
			row = row[:0]
			for _, column := range s.columns {
				row = append(row, c[column])
			}
			if len(row) > 1 && !s.hasRow(row) {
				return false
			}
			if holds, failure := x.bind(s, row); !holds || failure != nil {
				return false
			}
		}
	}
	return true
}

func (s *step) hasRow(row Choice) bool {
	if s.has == nil {
		s.has = make(map[string]bool, len(s.rows))
		for _, row := range s.rows {
			s.has[row.Key()] = true
		}
	}
	return s.has[row.Key()]
}
