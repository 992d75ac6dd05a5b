package spec_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/t1"
)

// t1With reads the sample after some replacements.
func t1With(t testing.TB, oldNew ...string) (*spec.Spec, error) {
	sample, _ := os.ReadFile("testdata/t1.json")
	text := string(sample)
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("the sample has no %s", oldNew[i])
		}
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return t1.Parse(workspace.Workspace{}, "dir/k.json", text)
}

func TestT1(t *testing.T) {
	s, err := t1With(t)
	if err != nil {
		t.Fatal(err)
	}
	all, err := plansOf(s)
	if err != nil || len(all) != 10 {
		t.Fatalf("%d plans, %v", len(all), err)
	}
	p := all[2]
	got := fmt.Sprintln(p.Params, p.Launches[0].Options, s.Defines, s.Budget, p.Launches[0].Source, p.Launches[0].Shape.Block, p.Launches[0].Shape.Shared, len(p.Launches[0].Args))
	for i, b := range p.Buffers {
		got += fmt.Sprintln(b.Name, b.Type.Name, b.Len, b.Role, b.Fill.Distribution, b.Varies, s.Buffers[i].Symbol)
	}
	want := `block_size_x=32 tile=4 taps=3 real=float [-std=c++14] [block_size_x tile taps real] {5 0s 0} dir/blur.cu [32 2 1] 64 4
out f32 7000 inout 1 false 
argument_2 f32 200 in 2 false 
weights i32 5 in 4 false weights
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestT1Grids(t *testing.T) {
	noProblem := []string{`"ProblemSize": [1000, 7],`, ``, `ProblemSize[0] * ProblemSize[1]`, `8`}
	for want, edits := range map[string][]string{
		"[8 4 1]":    nil,
		"[32 4 1]":   {`["block_size_x", "tile"]`, `[]`},
		"[8 7 1]":    {`"GridDivX"`, `"GridDivY": [1], "GridDivX"`},
		"[2 1 1]":    {`[1000, 7]`, `"MOST"`, `ProblemSize[1]`, `1`},
		"[9999 1 1]": noProblem,
		"[313 1 1]":  append(noProblem, `"GlobalSizeType": "CUDA"`, `"GlobalSizeType": "OpenCL"`),
	} {
		s, err := t1With(t, edits...)
		if err != nil {
			t.Fatal(err)
		}
		if all, err := plansOf(s, "tile=4", "block_size_x=32"); err != nil {
			t.Error(err)
		} else if got := fmt.Sprint(all[0].Launches[0].Shape.Grids[0]); got != want {
			t.Errorf("%q: got %s, want %s", edits, got, want)
		}
	}
}

func TestT1Budgets(t *testing.T) {
	s, err := t1With(t, `[{"Type": "ConfigurationCount", "BudgetValue": 5}]`, `{"Type": "TuningDuration", "BudgetValue": 1.5}`)
	if plain, _ := t1With(t); err != nil || s.Budget != (spec.Budget{Time: 1500 * time.Millisecond}) || s.Digest != plain.Digest {
		t.Errorf("got %+v, %v", s.Budget, err)
	}
}

func TestT1Errors(t *testing.T) {
	for _, c := range []struct {
		old, new, want string
		countable      bool
	}{
		{`"Stream": null,`, `"Stream": null`, `:26: this is not JSON`, false},
		{`"ConfigurationSpace"`, `"Space"`, `no ConfigurationSpace`, false},
		{`"Values": "[1, 4]"`, `"Valuez": "[1, 4]"`, `:8: a parameter needs Values`, false},
		{`"Name": "tile"`, `"Name": "taps"`, `taps is defined twice`, false},
		{`"Type": "uint"`, `"Name": "again"`, `:8: Name is given twice`, false},
		{`* tile <=`, `* tyle <=`, `:12: Expression: tyle is not defined.*tile`, false},
		{`"BudgetValue": 5`, `"BudgetValue": -5`, `:3: -5 cannot be a ConfigurationCount`, false},
		{`"Language": "CUDA"`, `"Language": "OpenCL"`, `:15: the kernel is written in OpenCL`, true},
		{`"Arguments"`, `"Arguments": [], "Unused"`, `lists no Arguments`, true},
		{`"KernelSpecification"`, `"Kernel"`, `needs KernelSpecification`, true},
		{`"X": "block_size_x"`, `"X": "threads"`, `:21: LocalSize: threads is not defined`, true},
		{`"float2"`, `"flaot"`, `:28: argument in: there is no Type "flaot".*float`, true},
		{`"Random"`, `"Script"`, `:28: argument in: kerf has no FillType Script`, true},
		{`"Random"`, `"Generator", "DataSource": "[1, 2][i % 2]"`, `:28: DataSource: .*only numbers`, true},
		{`, "Size": 100`, ``, `:28: argument in needs Size`, true},
		{`"Stream": null`, `"ReferenceArguments": [{"TargetName": "uot"}]`, `:25: TargetName cannot be "uot"`, true},
	} {
		s, err := t1With(t, c.old, c.new)
		if countable := err == nil; countable != c.countable {
			t.Errorf("%s: reading gave %v", c.new, err)
		} else if countable {
			configurations, _ := s.Space(card, nil, nil)
			if size, _ := configurations.Index().Size(t.Context()); size != 10 {
				t.Errorf("%s: counted %d", c.new, size)
			}
			_, err = plansOf(s)
		}
		if err == nil || blame.Of(err) != blame.Input || !regexp.MustCompile(c.want).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func FuzzParseT1(f *testing.F) {
	sample, _ := os.ReadFile("testdata/t1.json")
	f.Add(string(sample))
	f.Add(strings.Replace(string(sample), `"Stream": null`, `"ReferenceArguments": [{"TargetName": "out", "FillType": "Generator", "DataSource": "i % 3 if i else 1"}]`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := t1.Parse(workspace.Workspace{}, "k.json", text)
		if err == nil {
			_, err = plansOf(s)
		}
		if err != nil && blame.Of(err) != blame.Input {
			t.Errorf("not blamed on the input: %v", err)
		}
	})
}
