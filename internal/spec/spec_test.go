package spec_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/load"
	"kerf/internal/spec/space"
	"kerf/internal/spec/tomlspec"
)

const valid = `source = "k.cu"
options = ["-DWIDTH={VEC * 4}", "-I inc"]
require = ["VEC * UNROLL <= 4"]
[problem]
n = [1000, 2000]
[params]
UNROLL = [1, 2, 4]
"VEC, STREAM" = [[1, false], [4, true]]
[let]
vectors = "n // VEC"
[buffers]
x = { type = "f32", size = "n", fill = "uniform(-1, 1)" }
y = { type = "f32", size = "len(x)", expect = "x[i]" }
[[launch]]
kernel = "relu<{VEC}, {STREAM}>"
grid = ["ceil_div(vectors, 128 * UNROLL)", "device.sms"]
block = 128
args = ["y", "x + 4", "vectors"]
[work]
bytes = "8 * n"
`

var card = device.Info{SMs: 132}

func plans(text string, settings ...string) (all []*spec.Plan, err error) {
	s, err := tomlspec.Parse(workspace.Workspace{}, "dir/k.toml", text)
	if err != nil {
		return nil, err
	}
	return plansOf(s, settings...)
}

func plansOf(s *spec.Spec, settings ...string) (all []*spec.Plan, err error) {
	pins, err := s.Pins(settings)
	if err != nil {
		return nil, err
	}
	problems, err := s.Problems(card, pins)
	for _, problem := range problems {
		for _, version := range s.PinnedVersions(pins) {
			var configurations *space.Space
			if configurations, err = version.Space(card, problem, pins); err != nil {
				return nil, err
			}
			for params, err := range configurations.All(context.Background()) {
				if err != nil {
					return nil, err
				}
				plan, err := s.Plan(card, problem, params)
				all = append(all, plan)
				if err != nil || len(all) > 100 {
					return all, err
				}
			}
			if all == nil {
				return nil, version.ExplainEmpty(configurations, problem, pins)
			}
		}
	}
	return all, err
}

func TestPlan(t *testing.T) {
	all, err := plans(valid)
	if err != nil || len(all) != 8 {
		t.Fatalf("%d plans, %v", len(all), err)
	}
	p, include := all[1], "dir/inc"
	include, _ = filepath.Abs(include)
	l := p.Launches[0]
	got := []any{p.Params.String(), p.Launches[0].Options, l.Source, l.Kernel, l.Shape.Grids, l.Args[2].Value, p.Buffers[1].Len, p.Buffers[1].RTol, p.Bytes, p.Timing.Warm}
	want := []any{"UNROLL=1 VEC=4 STREAM=true", []string{"-DWIDTH=16", "-I" + include}, "dir/k.cu", "relu<4, true>",
		[]device.Dim3{{2, 132, 1}}, int64(250), int64(1000), 1e-4, 8000.0, false}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestPins(t *testing.T) {
	for settings, want := range map[string]string{
		"n=2**4 UNROLL=1 VEC=4": "n=16 UNROLL=1 VEC=4 STREAM=true",
		"n=1000 UNROLL=3":       "n=1000 UNROLL=3 VEC=1 STREAM=false",
		"n=8 UNROLL=2 VEC=2":    "n=8 UNROLL=2 VEC=2 STREAM=false|n=8 UNROLL=2 VEC=2 STREAM=true",
		"UNROLL=8":              `dir/k.toml:3: no configuration is left after require "VEC * UNROLL <= 4" (with n=1000 UNROLL=8)`,
		"UNROL=1":               "--set UNROL=1: dir/k.toml has no parameter or problem size UNROL: did you mean UNROLL?",
		"UNROLL=many":           "dir/k.toml:7: --set UNROLL=many: UNROLL takes numbers (with n=1000)",
		"UNROLL":                "--set UNROLL: write NAME=VALUE",
	} {
		all, err := plans(valid, strings.Fields(settings)...)
		var got []string
		for _, p := range all {
			got = append(got, p.Problem.String()+" "+p.Params.String())
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestErrorsGiveTheLineAndTheFix(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`block = 128`, `blok = 128`, `:17: .*blok.*did you mean block\?`},
		{`[buffers]`, `[bufers]`, `:11: .*did you mean buffers\?`},
		{`block = 128`, `block = 2 * 64`, `:17: .*put expressions and text in quotes`},
		{`block = 128`, `block = "n / 3"`, `:17: .*not a whole number: divide with // or ceil_div`},
		{`block = 128`, `block = "BLOCK"`, `:17: block: BLOCK is not defined`},
		{`block = 128`, `block = "blocks_per_sm"`, `:17: .*only a grid may use blocks_per_sm`},
		{`block = 128`, `block = [1, 2, 3, 4]`, `:17: block takes one to three sizes`},
		{`block = 128`, "block = 128\nblock = 64", `:18: .*block`},
		{`block = 128`, "block = 128\nwhen = \"VEC == 1\"", `:18: every \[\[launch\]\] is skipped.*VEC=4`},
		{`block = 128`, "block = 128\nzero = [\"z\"]", `:18: .*z`},
		{`"n // VEC"`, `"n // (4 - VEC)"`, `:10: .*by zero.*VEC=4`},
		{`"n // VEC"`, `"n //"`, `:10: vectors`},
		{`"device.sms"`, `"device.sm"`, `:16: .*did you mean device.sms\?`},
		{`type = "f32", size = "n"`, `type = "f23", size = "n"`, `:12: there is no type "f23"`},
		{`type = "f32", size = "n"`, `type = "i32", size = "n"`, `:12: .*use integers\(a, b\)`},
		{`size = "n"`, `size = "len(y)"`, `:12: the size of x depends on itself`},
		{`size = "n"`, `size = -1`, `:12: size is -1, and must be at least 0`},
		{`size = "n", `, ``, `:12: buffer x needs size`},
		{`uniform(-1, 1)`, `gauss(0, 1)`, `:12: fill must be a number, uniform`},
		{`fill = "uniform(-1, 1)"`, `file = "none.npy"`, `:12: dir/none.npy: no such file`},
		{`expect = "x[i]"`, `expect = "x[i]", role = "in"`, `:13: .*never checked against it`},
		{`expect = "x[i]"`, `align = 48`, `:13: align is 48, and must be a power of two`},
		{`"x + 4"`, `"x + 2001"`, `:18: .*is element 2001 of x, which has 1000`},
		{`[4, true]`, `[4]`, `:8: .*each entry needs 2 value`},
		{`UNROLL = [1, 2, 4]`, `UNROLL = []`, `:7: UNROLL has no values`},
		{`UNROLL = [1, 2, 4]`, `UNROLL = "range(VEC)"`, `:7: .*tie parameters together with require`},
		{`UNROLL = [1, 2, 4]`, "UNROLL = 1\nrequire = []", `:8: require has landed in \[params\]`},
		{`UNROLL = [1, 2, 4]`, "UNROLL = 1\nn = 3", `:8: n is defined twice`},
		{`source = "k.cu"`, ``, `:1: the spec needs source`},
		{`source = "k.cu"`, `format = 2`, `:1: the spec's format is 2, and this kerf reads format 1`},
	} {
		_, err := plans(strings.Replace(valid, c.old, c.new, 1))
		if err == nil || blame.Of(err) != blame.Input || !regexp.MustCompile(`^dir/k.toml`+c.want).MatchString(err.Error()) {
			t.Errorf("with %s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestDigestFollowsMeaning(t *testing.T) {
	digest := func(text string) string {
		s, err := tomlspec.Parse(workspace.Workspace{}, "k.toml", text)
		if err != nil {
			t.Fatal(err)
		}
		return s.Digest
	}
	if digest(valid) != digest("# a comment\n\n"+strings.ReplaceAll(valid, " = ", "=")) {
		t.Error("layout changed the digest")
	}
	if digest(valid) == digest(strings.Replace(valid, "block = 128", "block = 64", 1)) {
		t.Error("a new block size left the digest as it was")
	}
}

// The stored sample uses every key of format 1, and must open in every later release.
func TestFormat1(t *testing.T) {
	s, err := load.Spec(workspace.Workspace{}, "testdata/format1.toml")
	if err != nil {
		t.Fatal(err)
	}
	all, err := plansOf(s)
	if err != nil || len(all) != 6 {
		t.Fatalf("%d plans, %v", len(all), err)
	}
	p := all[0]
	l := p.Launches[0]
	got := []any{s.Compiler, s.Defines, len(p.Buffers), p.Buffer("table").Len, p.Buffer("y").ATol, p.Buffer("x").Align, p.Buffer("x").Seed, len(p.Setup), p.Reference[0].Source,
		len(l.Shape.Grids), l.Shape.Cluster, l.Shape.Shared, l.Shape.Zero, l.Args[3].Fields[1].Path, l.Args[5].TensorMap.Strides, p.Flops, p.Timing}
	want := []any{"nvrtc", []string{"TILE", "n"}, 6, int64(4), 0.5, int64(1024), uint64(13800249467288379339), 1, "testdata/plain.cu",
		32, device.Dim3{2, 1, 1}, 128, []string{"partial"}, "dims[0]", []int64{256}, 8192.0, spec.TimingPlan{Warm: true, Warmup: 2, Runs: 10}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(valid)
	for _, name := range []string{"format1.toml", "variants1.toml"} {
		sample, _ := os.ReadFile("testdata/" + name)
		f.Add(string(sample))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := plans(text); err != nil && blame.Of(err) != blame.Input {
			t.Errorf("not blamed on the input: %v", err)
		}
	})
}
