package t1

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/suggest"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
	"kerf/internal/spec/expr"
)

var (
	types = map[string]string{
		"bool": "u8", "int8": "i8", "uint8": "u8", "int16": "i16", "uint16": "u16", "int32": "i32", "uint32": "u32", "int64": "i64", "uint64": "u64",
		"int": "i32", "uint": "u32", "half": "f16", "float": "f32", "double": "f64", "custom": "u8",
	}
	vectorType = lazy.Regexp(`^(half|float|double)(2|4|8|16)$`)
)

// arguments makes the buffers, and returns what the kernel is called with.
func (r *reader) arguments(kernel *document.Node) (args []spec.Arg) {
	buffers := map[string]int{} // by the name in the file
	for i, n := range r.List(kernel.Get("Arguments")) {
		given := r.Text(n.Get("Name"))
		where := "argument " + cmp.Or(given, fmt.Sprint(i+1))
		switch memory := r.Choice(n.Get("MemoryType"), "Scalar", "Vector", "Symbol", "Local"); memory {
		case "Scalar":
			args = append(args, spec.Arg{Pos: n.Pos, Value: r.formula(r.Need(n, where, "FillValue"))})
		case "Local":
			r.Fail(n.Pos, "%s is Local, which is OpenCL's: in CUDA, SharedMemory gives its size", where)
		default:
			b := r.vector(n, where)
			b.Name = given
			if !expr.IsName(given) || given == "i" || slices.Contains(slices.Concat(r.ScalarNames(), r.BufferNames()), given) {
				b.Name = fmt.Sprint("argument_", i+1)
			}
			if memory == "Symbol" || r.Text(n.Get("MemType")) == "Constant" {
				b.Symbol = r.Text(r.Need(n, where, "Name"))
			}
			if memory != "Symbol" {
				args = append(args, spec.Arg{Pos: n.Pos, Value: r.Parse(n, b.Name)})
			}
			buffers[given], r.Buffers = len(r.Buffers), append(r.Buffers, b)
		}
	}
	for _, n := range r.List(kernel.Get("ReferenceArguments")) {
		target := r.Choice(r.Need(n, "a reference argument", "TargetName"), slices.Sorted(maps.Keys(buffers))...)
		if r.Err == nil {
			r.reference(n, &r.Buffers[buffers[target]])
		}
	}
	return args
}

func (r *reader) vector(n *document.Node, where string) spec.Buffer {
	typeName, width := r.Text(r.Need(n, where, "Type")), "1"
	if parts := vectorType().FindStringSubmatch(typeName); parts != nil {
		typeName, width = parts[1], parts[2]
	} else if typeName == "custom" {
		width = fmt.Sprint(r.Number(r.Need(n, where, "TypeSize"), 1))
	} else if types[typeName] == "" {
		r.Fail(n.Pos, "%s: there is no Type %q%s", where, typeName, suggest.Hint(typeName, slices.Sorted(maps.Keys(types))))
	}
	// What a kernel may write keeps its first content, since many add to it.
	b := spec.Buffer{Pos: n.Pos, Type: verbatim(types[typeName], n.Pos), Role: spec.InOut}
	if r.Choice(n.Get("AccessType"), "ReadOnly", "WriteOnly", "ReadWrite") == "ReadOnly" {
		b.Role = spec.In
	}
	fill := r.fillType(n, where)
	if size := n.Get("Size"); size != nil || fill != "BinaryRaw" {
		r.Need(n, where, "Size")
		if size != nil {
			// Kernel Tuner cuts off a size's fraction.
			b.Size = r.compose(size, "int(%s) * %s", r.formula(size), width)
		}
	}
	switch value := n.Get("FillValue"); fill {
	case "Constant":
		b.Distribution, b.Fill = spec.Constant, r.formula(cmp.Or(value, &document.Node{Pos: n.Pos, Scalar: int64(0)}))
	case "Random":
		end := r.Number(value, 1)
		b.Distribution, b.Fill = spec.Uniform, r.compose(n, "[%v, %v]", min(end, 0), max(end, 0))
		if !isFloat(&b) {
			b.Distribution, b.Fill = spec.Integers, r.compose(n, "[%.0f, %.0f]", math.Ceil(min(end, 0)), math.Floor(max(end, 0))+1)
		}
	default:
		b.Each, b.File = r.data(n, where, fill)
	}
	return b
}

func isFloat(b *spec.Buffer) bool { return strings.HasPrefix(b.Type.Text[0], "f") }

func (r *reader) fillType(n *document.Node, where string) string {
	fill := cmp.Or(r.Choice(n.Get("FillType"), "Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"), "Constant")
	if fill == "Script" || fill == "BinaryHDF" {
		r.Fail(n.Pos, "%s: kerf has no FillType %s: save the data as a raw or .npy file, and give BinaryRaw", where, fill)
	}
	return fill
}

// data reads a DataSource: an expression in i for a Generator, or else a file.
func (r *reader) data(n *document.Node, where, fill string) (spec.Code, spec.Template) {
	source := r.Need(n, where, "DataSource")
	if source == nil {
		return spec.Code{}, spec.Template{}
	} else if fill != "Generator" {
		return spec.Code{}, verbatim(r.locate(r.Spec, r.Text(source)), source.Pos)
	}
	e := r.formula(source)
	for _, name := range e.Names() {
		if name != "i" && !slices.Contains(r.ScalarNames(), name) {
			r.Fail(e.Pos, "%s: %s", e.Key, spec.Undefined(name, r.ScalarNames()))
		}
	}
	code, err := e.Cxx()
	if err != nil {
		r.Fail(e.Pos, "%s: in %s: %v", e.Key, spec.Quote(e.String()), err)
	}
	return spec.Code{Text: "return " + code + ";", Pos: e.Pos}, spec.Template{}
}

func (r *reader) reference(n *document.Node, b *spec.Buffer) {
	const where, defaultThreshold = "a reference argument", 1e-4
	switch fill := r.fillType(n, where); fill {
	case "Constant":
		b.Expect = spec.Code{Text: expr.Repr(r.Number(r.Need(n, where, "FillValue"), 0)), Pos: n.Pos}
	case "Random":
		r.Fail(n.Pos, "random numbers cannot be a right answer")
	default:
		b.Expect, b.ExpectFile = r.data(n, where, fill)
	}
	b.Role = spec.InOut
	threshold := r.Number(n.Get("ValidationThreshold"), defaultThreshold)
	if !isFloat(b) {
		threshold = 0
	}
	b.RTol, b.ATol = r.compose(n, "0"), r.compose(n, "%v", threshold)
	if r.Choice(n.Get("ValidationMethod"), "SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference") == "SideBySideRelativeComparison" {
		b.RTol, b.ATol = b.ATol, r.compose(n, "%v", min(threshold, defaultThreshold))
	}
}
