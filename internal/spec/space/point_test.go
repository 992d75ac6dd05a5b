package space

import (
	"slices"
	"strings"
	"testing"

	"kerf/internal/spec/expr"
)

func TestAKeyIsItsSortedBindings(t *testing.T) {
	p := Point{{"N_1", int64(3)}, {"N", 1.0}, {"N2", "a b"}, {"NA", true}, {"M", int64(-7)}}
	var parts []string
	for _, b := range p {
		parts = append(parts, b.Name+"="+expr.Repr(b.Value))
	}
	if want := strings.Join(slices.Sorted(slices.Values(parts)), " "); p.Key() != want {
		t.Errorf("got %s, want %s", p.Key(), want)
	}
}
