package ptx

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
)

const sample = `.version 8.7
.target sm_90a, debug
.address_size 64
.file 1 "dir/a.cu", 0, 0
.extern .shared .align 16 .b8 dynamic[];
.global .s16 grid[][3] = {{1, -2}, {3 + 4 * 2}};
.global .u8 pointer[2] = {0xFF(generic(grid)+2), 0xFF00(generic(grid)+2)};
.func (.param .b32 r) helper(.param .align 8 .b8 s[24]);
/* two
   lines */
.visible .entry k(.param .u64 .ptr .global .align 4 p) .maxntid 128, 2 {
	.reg .b32 %r<11>, %r1x;
	.reg .pred %p;
	.loc 1 7 3
	.loc 1 2 5, function_name $L__info+4, inlined_at 1 7 3
again:
	.pragma "nounroll";
	@!%p ld.global.L2::128B.v2.f32 {%r10, _}, [%r1+-8];
	{ .reg .b32 %r1; shfl.sync.up.b32 %r1|%p, %tid.x, -1, 0f3F800000, 2.5e-1; }
	@%p bra again;
}
.section .debug_str { $L__info: .b8 95, 0 }
`

func parse(t *testing.T, text string) *Module {
	t.Helper()
	m, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestParse(t *testing.T) {
	m := parse(t, sample)
	k, grid := m.Functions["k"], m.Variables["grid"]
	load, shuffle, branch := k.Body[0], k.Body[1], k.Body[2]
	for i, c := range []struct{ got, want any }{
		{[]any{m.Version, m.Target, m.AddressSize, m.Files[1]}, []any{"8.7", "sm_90a", 64, "dir/a.cu"}},
		{*m.Variables["dynamic"], Variable{Name: "dynamic", Line: 5, Space: "shared", Type: "b8", Vector: 1, Align: 16, Extern: true}},
		{[]any{grid.Size, grid.Init[2].Element, grid.Init[2].Value.Value}, []any{int64(12), int64(3), uint64(11)}},
		{m.Variables["pointer"].Init[1], Initializer{Element: 1, Value: Operand{Name: "grid", Value: 2}, Generic: true, Mask: 0xff00}},
		{[]any{m.Functions["helper"].Defined, m.Functions["helper"].Params[0].Size}, []any{false, int64(24)}},
		{[]any{k.Entry, k.Line, k.Directives["maxntid"], k.Params[0].Align}, []any{true, 11, []int{128, 2}, int64(8)}},
		{[]any{load.Name(), load.Line, load.Guard.Negated}, []any{"ld.global.L2::128B.v2.f32", 18, true}},
		{*load.Loc, Loc{1, 2, 5, &Loc{1, 7, 3, nil}}},
		{load.Operands[0].Elements[0].Index, 10},
		{int64(load.Operands[1].Elements[0].Value), int64(-8)},
		{shuffle.Operands[0].Elements[0].Var.Line, 19},
		{shuffle.Operands[1:], []Operand{
			{Name: "%tid", Component: "x"}, {Kind: Integer, Value: math.MaxUint64},
			{Kind: Float32, Value: 0x3f800000}, {Kind: Float64, Value: math.Float64bits(0.25)},
		}},
		{branch.Operands[0], Operand{Kind: Label, Name: "again"}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("check %d: got %+v, want %+v", i, c.got, c.want)
		}
	}
}

var mistakes = map[string]string{
	"/* open":                                "the comment never ends",
	`.file 1 "open`:                          "the string never ends",
	"\x01":                                   "unexpected byte 0x01",
	"banana":                                 `expected a declaration, found "banana"`,
	".global .u33 x;":                        `expected a type, found ".u33"`,
	".global .align 3 .u8 x;":                "the alignment 3 is not a power of two",
	".global .u8 x[1<<30][1<<30];":           "x is too large",
	".global .u8 x[1] = {1, 2};":             "x has more values than elements",
	".global .u8 x = 1 / 0;":                 "division by zero",
	".global .u8 x; .global .u8 x;":          "x is defined twice",
	".entry k() {":                           "expected an instruction, found the end of the file",
	".entry k() { ret }":                     `expected an operand, found "}"`,
	".entry k() { bra nowhere; }":            `there is no label "nowhere"`,
	".entry k() { a: a: ret; }":              "the label a is defined twice",
	".entry k() { .reg .b32 a, a; }":         "a is declared twice",
	".entry k() { mov.f32 a, 0f123; }":       `expected an operand, found "0f123"`,
	".entry k() " + strings.Repeat("{", 300): "nested more than 200 deep",
}

func TestMistakes(t *testing.T) {
	for text, message := range mistakes {
		_, err := Parse([]byte(".version 8.0\n\n" + text))
		if want := "PTX line 3: " + message; err == nil || err.Error() != want {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

// checkAnyText holds for all text: it is a module with a sound flow, or an error on one of its lines.
func checkAnyText(t *testing.T, text string) {
	m, err := Parse([]byte(text))
	if err != nil {
		if e, ok := errors.AsType[*Error](err); !ok || e.Line < 1 || e.Line > 1+strings.Count(text, "\n") {
			t.Fatalf("%q: the error has no line of the text: %v", text, err)
		}
		return
	}
	for _, f := range m.Functions {
		blocks, ranks := f.Blocks(func(*Instruction) bool { return false }), map[int]bool{}
		for _, b := range blocks {
			if ranks[b.Rank] || b.Rank >= len(blocks) {
				t.Fatalf("%q: the ranks are not a permutation", text)
			}
			ranks[b.Rank] = true
		}
	}
}

func TestEveryCutAndGap(t *testing.T) {
	for i := range len(sample) {
		checkAnyText(t, sample[:i])
		checkAnyText(t, sample[:i]+sample[i+1:])
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	for text := range mistakes {
		f.Add(".version 8.0\n" + text)
	}
	f.Add(".version 8.0\n.func f() { t: .branchtargets a, b; a: brx.idx i, t; b: call (r), f, (x), p; }\n.alias g, f;")
	f.Fuzz(checkAnyText)
}
