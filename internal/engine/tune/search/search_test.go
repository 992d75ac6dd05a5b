package search

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

func axis[T any](name string, values ...T) space.Axis {
	a := space.Axis{Names: []string{name}}
	for _, value := range values {
		a.Values = append(a.Values, []expr.Value{value})
	}
	return a
}

func upTo(name string, n int64) space.Axis {
	var values []int64
	for value := range n {
		values = append(values, value+1)
	}
	return axis(name, values...)
}

func number(p space.Point, name string) float64 {
	value, _ := p.Get(name)
	x, _ := expr.Float(value)
	return x
}

// run tries at most budget configurations, with a batch of them pending.
func run(t *testing.T, s *space.Space, options Options, budget, batch int, speed func(space.Point) float64) (search *Search, tried []space.Point) {
	t.Helper()
	search, err := New(s.Index(), options)
	if err != nil {
		t.Fatal(err)
	}
	for hasResult := 0; len(tried) < budget; {
		p, found := search.Ask()
		if !found {
			break
		}
		for tried = append(tried, p); len(tried)-hasResult >= batch; hasResult++ {
			search.Tell(tried[hasResult], speed(tried[hasResult]))
		}
	}
	return search, tried
}

func fastest(tried []space.Point, speed func(space.Point) float64) (best float64) {
	for _, p := range tried {
		best = max(best, speed(p))
	}
	return best
}

func keys(points []space.Point) (keys []string) {
	for _, p := range points {
		keys = append(keys, p.Key())
	}
	return keys
}

func TestEachConfigurationComesOnce(t *testing.T) {
	mixed := &space.Space{
		Axes: []space.Axis{upTo("a", 6), axis("one", int64(7)), axis("on", false, true), axis("type", "float", "half", "int"), axis[any]("any", -1.5, int64(0), "x")},
		Constraints: []space.Constraint{{Uses: []string{"a", "on"}, Holds: func(p space.Point) (bool, error) {
			return number(p, "a") < 5 || number(p, "on") == 1, nil
		}}},
	}
	speeds := map[string]func(space.Point) float64{
		"all fail": func(space.Point) float64 { return 0 }, "all alike": func(space.Point) float64 { return 1 }, "varied": func(p space.Point) float64 { return number(p, "a") - 1 },
	}
	for _, s := range []*space.Space{mixed, {}, {Axes: []space.Axis{axis("one", "only")}}} {
		var want []space.Point
		for p := range s.All(t.Context()) {
			want = append(want, p)
		}
		for name, speed := range speeds {
			for _, options := range []Options{{}, {Random: true}, {Parts: 3}} {
				var got []space.Point
				for options.Part = range max(options.Parts, 1) {
					_, tried := run(t, s, options, math.MaxInt, 1+len(name), speed)
					got = append(got, tried...)
				}
				if !slices.Equal(slices.Sorted(slices.Values(keys(got))), slices.Sorted(slices.Values(keys(want)))) {
					t.Errorf("%s, %+v: got %d configurations of %d: %v", name, options, len(got), len(want), got)
				}
			}
		}
	}
}

// hill is a space of 192,000 with one peak, at a speed of 1, and a third of it failing.
var hill = &space.Space{Axes: []space.Axis{upTo("a", 20), upTo("b", 20), upTo("c", 10), upTo("idle", 8), axis("on", false, true), axis("type", "x", "y", "z")}}

func hillAt(a float64) func(space.Point) float64 {
	return func(p space.Point) float64 {
		kind, _ := p.Get("type")
		off := math.Abs(math.Log(number(p, "a")/a)) + math.Abs(math.Log(number(p, "a")*number(p, "b")/60)) + math.Abs(number(p, "c")-7)/4
		return map[any]float64{"x": 0, "y": 1, "z": 0.7}[kind] * (0.8 + 0.2*number(p, "on")) / (1 + off)
	}
}

// mean is over a few seeds.
func mean(score func(seed uint64) float64) (sum float64) {
	const seeds = 6
	for seed := range uint64(seeds) {
		sum += score(seed) / seeds
	}
	return sum
}

func TestAutoBeatsRandomAndAvoidsFailures(t *testing.T) {
	speed := hillAt(12)
	for _, c := range []struct {
		random               bool
		batch                int
		lowest, highest      float64
		fewest, mostFailures float64
	}{{false, 1, 0.93, 1, 0, 0.15}, {false, 8, 0.85, 1, 0, 0.2}, {true, 1, 0, 0.8, 0.25, 0.42}} {
		failing := 0.0
		best := mean(func(seed uint64) float64 {
			_, tried := run(t, hill, Options{Seed: seed, Random: c.random}, 100, c.batch, speed)
			failing += float64(len(slices.DeleteFunc(slices.Clone(tried), func(p space.Point) bool { return speed(p) > 0 }))) / 600
			return fastest(tried, speed)
		})
		if best < c.lowest || best > c.highest || failing < c.fewest || failing > c.mostFailures {
			t.Errorf("%+v: the best is %.3f, and %.2f of the trials fail", c, best, failing)
		}
	}
}

func TestAProblemStartsFromThePreviousOne(t *testing.T) {
	speed := hillAt(10)
	score := func(taught bool) float64 {
		return mean(func(seed uint64) float64 {
			options := Options{Seed: seed}
			if taught {
				options.After, _ = run(t, hill, options, 60, 1, hillAt(12))
			}
			_, tried := run(t, hill, options, 12, 1, speed)
			return fastest(tried, speed)
		})
	}
	if taught, untaught := score(true), score(false); taught < untaught+0.15 {
		t.Errorf("12 trials find %.3f after another problem, and %.3f without", taught, untaught)
	}
}

func TestASpaceTooLargeToListIsClimbed(t *testing.T) {
	s := &space.Space{}
	for i := range 24 {
		s.Axes = append(s.Axes, upTo(fmt.Sprint("p", i), 8))
	}
	speed := func(p space.Point) float64 { return number(p, "p3") * number(p, "p11") * number(p, "p20") / 512 }
	if search, tried := run(t, s, Options{}, 80, 1, speed); search.Size() != math.MaxInt || fastest(tried, speed) < 1 {
		t.Errorf("the best of %d is %v", search.Size(), fastest(tried, speed))
	}
}

func TestALongSearchHoldsABoundedModel(t *testing.T) {
	search, tried := run(t, hill, Options{}, 2*maxPoints, 4, hillAt(12))
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(keys(tried))))); distinct != 2*maxPoints || len(search.optimizer.inModel) > maxPoints+40 {
		t.Errorf("%d distinct trials left %d in the model", distinct, len(search.optimizer.inModel))
	}
}

func TestTheSeedDecidesTheOrder(t *testing.T) {
	order := func(seed uint64) []string {
		_, tried := run(t, hill, Options{Seed: seed}, 30, 4, hillAt(12))
		return keys(tried)
	}
	if first := order(1); !slices.Equal(first, order(1)) || slices.Equal(first, order(2)) {
		t.Error("one seed must give one order, and another seed another")
	}
}

func TestTheGradientIsThatOfTheLikelihood(t *testing.T) {
	m := newModel([]float64{0.7, 2})
	points, scores := [][]float64{{0, 0}, {0.3, 1}, {0.9, 2}, {0.5, 0}}, []float64{-1, 0.5, 1.5, -0.2}
	likelihood := func() (sum float64) {
		m.reset(points)
		for i, z := range m.factor.solve(scores) {
			sum -= z*z/2 + math.Log(m.factor[i][i])
		}
		return sum
	}
	const step = 1e-7
	here := likelihood()
	for f, got := range m.gradient(scores) {
		m.weights[f] += step
		if want := (likelihood() - here) / step; math.Abs(got-want) > 1e-3*math.Abs(want) {
			t.Errorf("weight %d: got %v, want %v", f, got, want)
		}
		m.weights[f] -= step
	}
}
