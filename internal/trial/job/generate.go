package job

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/compile/bundle"
	"kerf/internal/compile/source"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
	"kerf/internal/trial"
)

const generatedHint = "each, expect and where are CUDA C++ in i, the spec's names and its buffers; each may read only the buffers above it"

// scaffolding marks the lines that are kerf's, so that warnings about them stay hidden.
const scaffolding = "#line 1 \"kerf/generated.cu\"\n"

//go:embed prelude.cuh
var prelude string

var literalRand = lazy.Regexp(`\brand\s*\(\s*\d+\s*\)`)

// formula is a buffer's each, expect or where.
type formula struct {
	key    string
	code   spec.Code
	buffer int
}

func (f formula) symbol() string { return fmt.Sprintf("kerf_%s_%d", f.key, f.buffer) }

func (d *Pending) formulas() (formulas []formula) {
	for i, b := range d.Plan.Spec.Buffers {
		for _, f := range []formula{{key: "each", code: b.Each}, {key: "expect", code: b.Expect}, {key: "where", code: b.Where}} {
			f.buffer = i
			if f.code.Text != "" {
				formulas = append(formulas, f)
			}
		}
	}
	return formulas
}

// visibleTo returns the buffers that a formula may read.
func (d *Pending) visibleTo(f formula) []spec.BufferPlan {
	if f.key == "each" {
		return d.Plan.Buffers[:f.buffer]
	}
	return d.Plan.Buffers
}

// generate gives a Pending the part for its formulas. With anySize, the spec's numbers are their arguments rather than constants.
func (s *Sources) generate(d *Pending, anySize bool) {
	text := d.program(anySize)
	if text == "" {
		return
	}
	if s.trees[text] == nil {
		s.trees[text] = source.FromText(d.Plan.Spec.Workspace, d.Plan.Spec.Path, text, source.Search{})
	}
	// Unfused, the arithmetic gives the same bits on every device.
	d.generated = &part{Unit: compile.Unit{Source: s.trees[text], Compiler: "nvrtc", Options: []string{"--fmad=false"}}}
}

// program has a kernel for each formula, or is "" if there are none.
func (d *Pending) program(anySize bool) string {
	var kernels strings.Builder
	d.calls, d.constants = nil, nil
	for _, f := range d.formulas() {
		kernels.WriteString(d.kernel(f, anySize))
		if call := literalRand().FindString(f.code.Text); call != "" {
			d.Notes = append(d.Notes, fmt.Sprintf("%s: %s is the same number for every element; rand(i) differs", f.code.Pos, call))
		}
	}
	if kernels.Len() == 0 {
		return ""
	}
	includes := ""
	for _, narrow := range [][2]string{{"half", "cuda_fp16.h"}, {"bfloat16", "cuda_bf16.h"}, {"fp8", "cuda_fp8.h"}} {
		if strings.Contains(kernels.String(), narrow[0]) {
			includes += "#include <" + narrow[1] + ">\n"
		}
	}
	return includes + trial.CommonSource() + scaffolding + prelude + kernels.String()
}

func (d *Pending) kernel(f formula, anySize bool) string {
	t := d.Plan.Buffers[f.buffer].Type
	if f.key == "where" {
		t = dtype.Type{Cxx: "bool"}
	}
	var params, args, constants, undefine strings.Builder
	call := bundle.Call{Buffer: d.Plan.Buffers[f.buffer].Name, Key: f.key, Symbol: f.symbol()}
	words := source.Words(f.code.Text)
	isUsed := func(name string) bool { return name != "i" && slices.Contains(words, name) }
	for _, b := range d.visibleTo(f) {
		if !isUsed(b.Name) {
			continue
		}
		element := b.Type.Cxx
		if b.Type.Header != "" {
			element = "kerf_narrow<" + element + ">"
		}
		fmt.Fprintf(&params, ", const %s* %s", element, b.Name)
		args.WriteString(", " + b.Name)
		call.Reads = append(call.Reads, b.Name)
	}
	for _, b := range d.Plan.Names {
		if !isUsed(b.Name) {
			continue
		}
		if kind, _ := asArgument(b.Value); anySize && kind != "" {
			fmt.Fprintf(&params, ", const %s %s", map[string]string{"int": "long long", "float": "double", "bool": "bool"}[kind], b.Name)
			args.WriteString(", " + b.Name)
			call.Numbers = append(call.Numbers, bundle.Number{Name: b.Name, Kind: kind})
			continue
		}
		d.constants = append(d.constants, b)
		if text, isText := b.Value.(string); isText {
			fmt.Fprintf(&constants, "#define %s %s\n", b.Name, text)
			fmt.Fprintf(&undefine, "#undef %s\n", b.Name)
		} else {
			fmt.Fprintf(&constants, "constexpr auto %s = %s;\n", b.Name, literal(b.Value))
		}
	}
	d.calls = append(d.calls, call)
	body := f.code.Text
	if !slices.Contains(words, "return") {
		body = "return (" + strings.TrimRight(body, "; \t\n") + "\n);"
	}
	path := d.Plan.Spec.Workspace.Abs(f.code.Pos.File)
	// The inner braces let the user's own variables hide the spec's names.
	return fmt.Sprintf(`
__device__ kerf_value<%[1]s, %[2]t> %[3]s_at(const long long i, kerf_u64 kerf_seed%[4]s) {
const auto rand = [=](kerf_u64 kerf_k) { return kerf_unit(kerf_random(kerf_seed, kerf_k)); };
%[5]s{
#line %[6]d %[7]s
%[8]s
}}
%[9]s%[10]sextern "C" __global__ void %[3]s(%[1]s* kerf_out, const unsigned char* kerf_mask, long long kerf_n, kerf_u64 kerf_seed%[4]s) {
  KERF_FOR_EACH(i, kerf_n) if (!kerf_mask || kerf_mask[i]) kerf_out[i] = %[3]s_at(i, kerf_seed%[11]s).value;
}
`, t.Cxx, t.Header != "", f.symbol(), &params, &constants, f.code.Pos.Line, strconv.Quote(path), body, scaffolding, &undefine, &args)
}

// literal spells a number so that integer arithmetic with it has 64 bits.
func literal(v expr.Value) string {
	switch v := v.(type) {
	case int64:
		return fmt.Sprintf("(long long)%dull", uint64(v))
	case *big.Int:
		if v.IsUint64() {
			return v.String() + "ull"
		}
		return v.String() + ".0"
	}
	return expr.Text(v)
}

// asArgument returns a bundle.Number's Kind and bits, or no kind for a value that must be a constant.
func asArgument(v expr.Value) (kind string, bits uint64) {
	switch v := v.(type) {
	case int64:
		return "int", uint64(v)
	case float64:
		return "float", math.Float64bits(v)
	case bool:
		return "bool", map[bool]uint64{true: 1}[v]
	}
	return "", 0
}

// buffers attaches the generated kernels to the Plan's buffers.
func (d *Pending) buffers() []trial.Buffer {
	buffers := make([]trial.Buffer, len(d.Plan.Buffers))
	for i, b := range d.Plan.Buffers {
		buffers[i].BufferPlan = b
	}
	for i, f := range d.formulas() {
		b := &buffers[f.buffer]
		call := &trial.Call{Name: fmt.Sprintf("%s: %s of %s", f.code.Pos, f.key, b.Name), Image: d.generated.binary.Hash, Symbol: d.calls[i].Symbol}
		for _, read := range d.calls[i].Reads {
			call.Args = append(call.Args, trial.Arg{Bytes: make([]byte, pointerBytes), Holes: []trial.Hole{{Place: trial.Place{Buffer: read}}}})
		}
		for _, number := range d.calls[i].Numbers {
			value, _ := d.Plan.Names.Get(number.Name)
			_, bits := asArgument(value)
			call.Args = append(call.Args, trial.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, bits)})
		}
		*map[string]**trial.Call{"each": &b.Each, "expect": &b.Expect, "where": &b.Where}[f.key] = call
	}
	return buffers
}
