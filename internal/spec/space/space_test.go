package space

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"kerf/internal/spec/expr"
	"kerf/internal/testkit/kerftest"

	"pgregory.net/rapid"
)

func TestEarlyConstraintsLoseNoPoint(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		var free Space
		for _, name := range []string{"a", "b", "c"} {
			axis := Axis{Names: []string{name}}
			for value := range rapid.Int64Range(1, 5).Draw(t, name) {
				axis.Values = append(axis.Values, []expr.Value{value})
			}
			free.Axes = append(free.Axes, axis)
		}
		uses := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3).Draw(t, "uses")
		holds := func(p Point) (bool, error) {
			sum := int64(0)
			for _, name := range uses {
				value, _ := p.Get(name)
				sum += value.(int64)
			}
			return sum%3 != 1, nil
		}
		var got, want []string
		for p := range free.All(t.Context()) {
			if ok, _ := holds(p); ok {
				want = append(want, p.String())
			}
		}
		for p := range (&Space{free.Axes, []Constraint{{Uses: uses, Holds: holds}}}).All(t.Context()) {
			got = append(got, p.String())
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestPointKeepsOrderAndTypesInJSON(t *testing.T) {
	const text = `{"z":1,"a":1.0,"big":18446744073709551616,"on":true,"T":"unsigned \"int\""}`
	var p Point
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	back, _ := json.Marshal(p)
	if types := fmt.Sprintf("%T %T", p[0].Value, p[1].Value); string(back) != text || types != "int64 float64" {
		t.Errorf("got %s with %s", back, types)
	}
}

func TestAllEndsWithItsContextAmongInvalidPoints(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	asked := 0
	never := Constraint{Uses: []string{"a"}, Holds: func(Point) (bool, error) {
		asked++
		cancel()
		return false, nil
	}}
	s := Space{[]Axis{{[]string{"a"}, [][]expr.Value{{int64(1)}, {int64(2)}}}}, []Constraint{never}}
	var last error
	for _, last = range s.All(ctx) {
	}
	if last != context.Canceled || asked != 1 {
		t.Errorf("it ended with %v after %d points", last, asked)
	}
}
