package spec_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kerf/internal/base/blame"
)

func sampleOfVariants(t *testing.T) string {
	text, err := os.ReadFile("testdata/variants1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestVariants(t *testing.T) {
	all, err := plans(sampleOfVariants(t))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range all {
		l, reference := p.Launches[0], p.Reference[0]
		got = append(got, fmt.Sprintln(p.Params, l.Source, l.Kernel, l.Options, p.Spec.Defines, p.Spec.BufferNames(), reference.Source, reference.Options))
	}
	want := []string{
		"variant=as it is BLOCK=256 dir/k.cu shared [-DSHARED] [BLOCK] [x y] dir/k.cu [-DSHARED]\n",
		"variant=own BLOCK=32 ITEMS=5 dir/own.cu own<5> [-DSHARED -DWIDTH=8] [width] [x y partial] dir/k.cu [-DSHARED]\n",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
	if promotion := all[1].Launches[0].Args[1].TensorMap.L2Promotion; promotion != 128 {
		t.Errorf("l2_promotion is %d", promotion)
	}
}

func TestErrorsInVariants(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`name = "as it is"`, ``, `:29: \[\[variant\]\] needs name`},
		{`"as it is"`, `"own"`, `:32: there are two variants called own`},
		{`"as it is"`, `"a\u001b"`, `:30: .* cannot name a variant`},
		{`"as it is"`, `1`, `:30: name must be a string`},
		{`"as it is"`, "'a'\nkernel = 'k'", `:31: .*put it under \[\[variant.launch\]\]`},
		{`"as it is"`, "'a'\nparam = 1", `:31: variant a has no key param: did you mean params`},
		{`"as it is"`, "'a'\ncompiler = 'nvcc'", `:31: .*move it above the first`},
		{`"as it is"`, "'a'\nlaunch = [{ kernel = 'k', grid = 1 }]", `:23: no variant uses this \[\[launch\]\]`},
		{`"as it is"`, "'a'\n[[launch]]\nkernel = 'k'\ngrid = 1", `:31: .*write \[\[variant.launch\]\]`},
		{`"as it is"`, "'a'\nlaunch = []\n[[variant]]\nname = 'b'", `:29: variant a needs a launch`},
		{`"BLOCK <= 256"`, `"ITEMS < 9"`, `:4: require: ITEMS is not defined.*\(in variant as it is\)`},
		{`n = 1000`, `n = "len(variant)"`, `:8: n cannot use variant: variants share the problems`},
		{`{ width =`, `{ n = 1, width =`, `:38: n is defined twice \(in variant own\)`},
		{`role = "scratch"`, `expect = 1`, `:40: .*variants share the right answer`},
		{`"128B"`, `32`, `:41: .*l2_promotion must be 0, 64, 128 or 256`},
	} {
		_, err := plans(strings.Replace(sampleOfVariants(t), c.old, c.new, 1))
		if err == nil || blame.Of(err) != blame.Input || !regexp.MustCompile(`^dir/k.toml`+c.want).MatchString(err.Error()) {
			t.Errorf("with %s: got %v, want %s", c.new, err, c.want)
		}
	}
}
