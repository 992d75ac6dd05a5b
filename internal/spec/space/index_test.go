package space

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kerf/internal/spec/expr"
	"kerf/internal/testkit/kerftest"

	"pgregory.net/rapid"
)

func constraint(text string) Constraint {
	e, err := expr.Parse(text)
	if err != nil {
		panic(err)
	}
	return Constraint{e.Names(), func(p Point) (bool, error) {
		v, err := e.Eval(func(name string) (expr.Value, error) {
			value, _ := p.Get(name)
			return value, nil
		})
		return expr.Truth(v), err
	}, e.Quick}
}

// cube has the axes x0, x1 and so on, each from 0 up to side.
func cube(axes, side int, conditions ...string) *Space {
	s := &Space{}
	for i := range axes {
		axis := Axis{Names: []string{fmt.Sprint("x", i)}}
		for value := range int64(side) {
			axis.Values = append(axis.Values, []expr.Value{value})
		}
		s.Axes = append(s.Axes, axis)
	}
	for _, text := range conditions {
		s.Constraints = append(s.Constraints, constraint(text))
	}
	return s
}

func TestAnIndexHasThePointsOfAll(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		s := cube(4, rapid.IntRange(1, 4).Draw(t, "side"))
		s.Axes = append(s.Axes, Axis{[]string{"g", "word"}, [][]expr.Value{{int64(1), "a"}, {int64(2), "b"}, {int64(2), "a"}}})
		free := Space{Axes: s.Axes}
		name := func() string { return rapid.SampledFrom([]string{"x0", "x1", "x2", "x3", "g", "1"}).Draw(t, "name") }
		for range rapid.IntRange(0, 4).Draw(t, "constraints") {
			form := rapid.SampledFrom([]string{"%s <= %s + %s", "%s * %s != %s", "%s // %s >= %s", "word == 'a' or %s + %s > %s", "%s and %s < %s + 2"}).Draw(t, "form")
			s.Constraints = append(s.Constraints, constraint(fmt.Sprintf(form, name(), name(), name())))
		}
		var want []string
		var wantErr error
		for p, err := range s.All(t.Context()) {
			want, wantErr = append(want, p.String()), err
		}
		x := s.Index()
		counted, countErr := x.Size(context.Background())
		listed, listErr := x.List()
		if (countErr != nil) != (wantErr != nil) || (listErr != nil) != (wantErr != nil) {
			t.Fatalf("the errors are %v and %v, want %v", countErr, listErr, wantErr)
		} else if wantErr != nil {
			return
		}
		var got []string
		for rank := range listed {
			got = append(got, x.Point(x.At(rank)).String())
		}
		slices.Sort(got)
		if counted != len(want) || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("counted %d and listed %v, want %v", counted, got, want)
		}
		for p := range free.All(t.Context()) {
			if _, found := x.Find(p); found != slices.Contains(want, p.String()) {
				t.Fatalf("Find(%s) is %t", p, found)
			}
		}
		if _, found := x.Find(append(x.Point(make(Choice, 6))[:4], Binding{"g", int64(1)}, Binding{"word", "b"})); found {
			t.Fatal("found values that do not go together")
		}
	})
}

func ascending(axes int) (conditions []string) {
	for i := 1; i < axes; i++ {
		conditions = append(conditions, fmt.Sprintf("x%d < x%d", i-1, i))
	}
	return conditions
}

func TestAHugeSpaceIsCountedAndSampled(t *testing.T) {
	for _, c := range []struct {
		*Space
		size int
	}{
		{cube(15, 10, "x0 < x14"), 45e13},
		{cube(12, 40, ascending(12)...), 5_586_853_480}, // 40 choose 12, which is one in three thousand million
	} {
		x := c.Index()
		if size, err := x.Size(t.Context()); size != c.size || err != nil {
			t.Errorf("counted %d, %v, want %d", size, err, c.size)
		}
		x.List()
		random, seen := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
		for range 20 {
			if choice := x.Sample(random); choice != nil && x.Valid(choice) {
				seen[choice.Key()] = true
			}
		}
		if len(seen) < 19 {
			t.Errorf("20 samples of %d gave %d valid points", c.size, len(seen))
		}
	}
	beyond := cube(30, 10).Index()
	if _, err := beyond.Size(t.Context()); !errors.Is(err, ErrUncountable) {
		t.Errorf("1e30 points gave %v", err)
	}
	if size, _ := beyond.List(); size != math.MaxInt {
		t.Errorf("1e30 points were listed as %d", size)
	}
}

func TestSamplesFavourNoPoint(t *testing.T) {
	x, random, counts := cube(3, 4, "x0 <= x1").Index(), rand.New(rand.NewPCG(1, 1)), map[string]int{}
	size, _ := x.List()
	for range 400 * size {
		counts[x.Sample(random).Key()]++
	}
	for _, count := range counts {
		if len(counts) != 40 || count < 320 || count > 480 {
			t.Fatalf("one of %d points came %d times, and should about 400", len(counts), count)
		}
	}
}

func TestCountingCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cube(9, 50, "x0+x1+x2+x3+x4+x5+x6+x7+x8 < 200").Index().Size(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
