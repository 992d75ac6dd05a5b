package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/inorder"
	"kerf/internal/result"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// pageColumn is one field of every row. A page holds columns, since an object for each row is many times the size.
type pageColumn struct {
	Key  string `json:"key,omitempty"` // for scripts and filters; problems and parameters have none
	Name string `json:"name"`
	// Role is "problem", "param", "main" for the table, "detail" for a chosen row only, or "" for scripts only.
	Role   string `json:"role"`
	Format string `json:"format,omitempty"` // of numbers: see format.js
	// Labels holds each text once, in the order to sort by. Data then has indexes into it.
	Labels []string `json:"labels,omitempty"`
	// Data is a list of numbers, with null where the field does not apply.
	Data json.RawMessage `json:"data"`
}

// positive is x, or does not apply.
func positive[N int | int32 | int64 | float64](x N) float64 {
	if x > 0 {
		return float64(x)
	}
	return math.NaN()
}

// columnSet gathers the columns that apply to some row.
type columnSet struct {
	rows   []entry
	makers []func() *pageColumn
}

// columns makes them on every core.
func (s *columnSet) columns() (all []pageColumn) {
	for c := range inorder.Map(slices.Values(s.makers), func(maker func() *pageColumn) *pageColumn { return maker() }) {
		if c != nil {
			all = append(all, *c)
		}
	}
	return all
}

func (s *columnSet) number(key, name, role, format string, of func(entry) float64) {
	s.makers = append(s.makers, func() *pageColumn { return s.fill(pageColumn{Key: key, Name: name, Role: role, Format: format}, of) })
}

// fill takes NaN for a row to which the column does not apply. It returns nil if that is all of them.
func (s *columnSet) fill(c pageColumn, of func(entry) float64) *pageColumn {
	if !slices.ContainsFunc(s.rows, func(r entry) bool { return !math.IsNaN(of(r)) }) {
		return nil
	}
	list := append(make([]byte, 0, 2*len(s.rows)+1), '[')
	for i, r := range s.rows {
		if i > 0 {
			list = append(list, ',')
		}
		if i == len(s.rows)/16 { // by now the usual length of a figure is known
			list = slices.Grow(list, 16*len(list))
		}
		switch x := of(r); {
		case math.IsNaN(x) || math.IsInf(x, 0):
			list = append(list, "null"...)
		case x == float64(int32(x)):
			list = strconv.AppendInt(list, int64(x), 10)
		default:
			list = strconv.AppendFloat(list, x, 'g', -1, 64)
		}
	}
	c.Data = append(list, ']')
	return &c
}

func (s *columnSet) text(key, name, role string, of func(entry) string) {
	s.makers = append(s.makers, func() *pageColumn {
		codes := map[string]float64{}
		for _, r := range s.rows {
			codes[of(r)] = math.NaN()
		}
		labels := slices.DeleteFunc(slices.SortedFunc(maps.Keys(codes), numbersFirst), func(label string) bool { return label == "" })
		for i, label := range labels {
			codes[label] = float64(i)
		}
		if len(labels) == 0 {
			return nil
		}
		return s.fill(pageColumn{Key: key, Name: name, Role: role, Labels: labels}, func(r entry) float64 { return codes[of(r)] })
	})
}

// numbersFirst puts 32 before 128, and both before words.
func numbersFirst(a, b string) int {
	value := func(text string) float64 {
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return x
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b))
}

// points gives a column to each name that any row has.
func (s *columnSet) points(role string, point func(*result.Result) space.Point) {
	seen := map[string]bool{}
	for _, r := range s.rows {
		for _, b := range point(r.Result) {
			if seen[b.Name] {
				continue
			}
			seen[b.Name] = true
			s.text("", b.Name, role, func(r entry) string {
				if value, has := point(r.Result).Get(b.Name); has {
					return cmp.Or(expr.Text(value), `""`)
				}
				return ""
			})
		}
	}
}

// ifAny reads a part that a row may lack.
func ifAny[Part any](part func(entry) *Part, of func(*Part) float64) func(entry) float64 {
	return func(r entry) float64 {
		if p := part(r); p != nil {
			return of(p)
		}
		return math.NaN()
	}
}

func pageColumns(rows []entry) []pageColumn {
	s := &columnSet{rows: rows}
	s.points("problem", problemOf)
	s.points("param", paramsOf)
	s.text("variant_name", "variant", "", func(r entry) string { return r.Variant })
	s.text("side", "side", "main", func(r entry) string { return r.Side })
	if rows[0].Transfer != nil {
		s.text("strategy", "strategy", "main", func(r entry) string { return r.Strategy })
	}
	s.text("status", "status", "main", func(r entry) string { return string(r.Status) })
	s.times()
	s.number("gbps", "GB/s", "main", "figure", func(r entry) float64 { return positive(r.GBps) })
	s.number("bandwidth_share", "of DRAM", "main", "share", func(r entry) float64 { return positive(r.BandwidthShare) })
	s.text("l2", "L2", "", func(r entry) string { return bandwidthShare(&result.Result{Rates: result.Rates{L2: r.L2}}) })
	s.number("gflops", "GFLOP/s", "main", "figure", func(r entry) float64 { return positive(r.GFlops) })
	s.number("flops_share", "of peak", "main", "share", func(r entry) float64 { return positive(r.FlopsShare) })
	s.text("rate", "rate", "main", func(r entry) string { return perf(r.Result) })

	resources := func(r entry) *result.Resources { return r.Resources }
	s.number("registers", "registers", "main", "count", ifAny(resources, func(r *result.Resources) float64 { return positive(r.Registers) }))
	s.number("shared", "shared", "main", "bytes", ifAny(resources, func(r *result.Resources) float64 { return positive(r.SharedBytes) }))
	s.number("local", "local", "main", "bytes", ifAny(resources, func(r *result.Resources) float64 { return positive(r.LocalBytes) }))
	s.number("error", "max error", "main", "rough", maxError)
	s.text("message", "message", "main", func(r entry) string { return r.Message })
	s.text("card", "card", "detail", func(r entry) string { return r.Card })
	s.text("notes", "notes", "detail", func(r entry) string { return strings.Join(r.Notes, "\n") })
	s.text("output", "output", "detail", func(r entry) string { return r.Output })
	s.text("log", "compiler's log", "detail", func(r entry) string { return r.Log })
	s.number("cause", "cause", "", "count", func(r entry) float64 { return positive(r.cause) })
	return s.columns()
}

// maxError leaves out that of a trial which ended before it was checked.
func maxError(r entry) float64 {
	if r.MaxError == nil || !r.Status.Passed() && r.Status != result.Wrong {
		return math.NaN()
	}
	return *r.MaxError
}

func (s *columnSet) times() {
	time := func(r entry) *result.Time { return r.Time }
	s.number("time", "time µs", "main", "figure", ifAny(time, (*result.Time).Headline))
	s.number("spread", "±", "main", "percent", ifAny(time, func(t *result.Time) float64 {
		if t.Samples < 2 || t.Mean > 0 || t.Low == t.High {
			return math.NaN()
		}
		return math.Round(shownSpread(t)*1e6) / 1e6
	}))
	s.number("sustained", "sustained µs", "main", "figure", func(r entry) float64 { return positive(r.Sustained) })
	energy := func(r entry) *result.Energy { return r.Energy }
	s.number("energy", "energy mJ", "main", "figure", ifAny(energy, func(e *result.Energy) float64 { return 1e3 * e.Joules }))
	s.number("watts", "power W", "main", "figure", ifAny(energy, func(e *result.Energy) float64 { return e.Watts }))
	s.number("samples", "samples", "detail", "count", ifAny(time, func(t *result.Time) float64 { return positive(t.Samples) }))
	s.number("rank", "rank", "", "count", func(r entry) float64 { return positive(r.rank) })
	if !slices.ContainsFunc(s.rows, func(r entry) bool { return r.rank > 1 }) {
		return
	}
	s.number("slower", "slower", "main", "ratio", func(r entry) float64 {
		if r.rank == 0 {
			return math.NaN()
		}
		return math.Round(r.Behind(r.winner)*1e4) / 1e4
	})
	s.text("standing", "standing", "main", func(r entry) string {
		switch {
		case r.rank == 1:
			return "best"
		case r.rank > 1 && result.Tied(r.winner, r.Result):
			return "tie"
		case r.Dropped:
			return "dropped"
		case r.Finalist:
			return "finalist"
		}
		return ""
	})
}
