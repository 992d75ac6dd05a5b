package ptx

import (
	"slices"
	"strings"
	"testing"
)

func TestRanksPutJoinsLast(t *testing.T) {
	for body, want := range map[string]string{
		// The join stands before one of its branches in the text.
		"a; @p bra C; b; J: j; ret; C: c; bra J;": "a b c j|a c b j",
		// The exit stands inside the loop.
		"a; H: h; @p bra B; e; ret; B: b; bra H;": "a h b e",
		// An inner loop, and a break out of both.
		"O: o; I: i; @p bra E; k; @p bra I; bra L; E: e; ret; L: l; @p bra O; bra E;": "o i k l e",
	} {
		f := parse(t, ".version 8.0 .entry k() {"+body+"}").Functions["k"]
		blocks := f.Blocks(func(*Instruction) bool { return false })
		slices.SortFunc(blocks, func(a, b *Block) int { return a.Rank - b.Rank })
		var order []string
		for _, b := range blocks {
			if b.Start < b.End && len(f.Body[b.Start].Opcode) == 1 {
				order = append(order, f.Body[b.Start].Opcode)
			}
		}
		if got := strings.Join(order, " "); !slices.Contains(strings.Split(want, "|"), got) {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestRegionsEndWherePathsJoin(t *testing.T) {
	for body, want := range map[string]string{
		"a; @p bra C; b; bra J; C: c; J: j; ret;":                  "b c",
		"a; @p bra J; b; @p bra K; c; K: k; J: j;":                 "b c k",
		"H: a; @p bra H; e; ret;":                                  "a",
		"a; @p ret; b; ret;":                                       "b",
		"H: a; @p bra S; b; S: s; @p bra H; e;":                    "b",
		"H: a; @p bra E; b; @p bra H; c; E: e; F: f; @p bra F; g;": "a b c",
	} {
		f := parse(t, ".version 8.0 .entry k() {"+body+"}").Functions["k"]
		blocks := f.Blocks(func(*Instruction) bool { return false })
		var names []string
		for _, b := range f.DivergentRegions(blocks)(blocks[0]) {
			names = append(names, f.Body[b.Start].Opcode)
		}
		slices.Sort(names)
		if strings.Join(names, " ") != want {
			t.Errorf("%s: got %s, want %s", body, names, want)
		}
	}
}
