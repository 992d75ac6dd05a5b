package spec

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"kerf/internal/base/suggest"
	"kerf/internal/spec/expr"
)

var (
	t1Types = map[string]string{
		"bool": "u8", "int8": "i8", "uint8": "u8", "int16": "i16", "uint16": "u16", "int32": "i32", "uint32": "u32", "int64": "i64", "uint64": "u64",
		"int": "i32", "uint": "u32", "half": "f16", "float": "f32", "double": "f64", "custom": "u8",
	}
	vectorType = regexp.MustCompile(`^(half|float|double)(2|4|8|16)$`)
)

// arguments makes the buffers, and returns what the kernel is called with.
func (r *t1Reader) arguments(kernel *node) (args []Arg) {
	buffers := map[string]int{} // by the name in the file
	for i, n := range r.list(kernel.get("Arguments")) {
		given := r.text(n.get("Name"))
		where := "argument " + cmp.Or(given, fmt.Sprint(i+1))
		switch memory := r.choice(n.get("MemoryType"), "Scalar", "Vector", "Symbol", "Local"); memory {
		case "Scalar":
			args = append(args, Arg{Pos: n.pos, Value: r.formula(r.need(n, where, "FillValue"))})
		case "Local":
			r.fail(n.pos, "%s is Local, which is OpenCL's: in CUDA, SharedMemory gives its size", where)
		default:
			b := r.vector(n, where)
			b.Name = given
			if !expr.IsName(given) || given == "i" || slices.Contains(slices.Concat(r.scalarNames(), r.bufferNames()), given) {
				b.Name = fmt.Sprint("argument_", i+1)
			}
			if memory == "Symbol" || r.text(n.get("MemType")) == "Constant" {
				b.Symbol = r.text(r.need(n, where, "Name"))
			}
			if memory != "Symbol" {
				args = append(args, Arg{Pos: n.pos, Value: r.parse(n, b.Name)})
			}
			buffers[given], r.Buffers = len(r.Buffers), append(r.Buffers, b)
		}
	}
	for _, n := range r.list(kernel.get("ReferenceArguments")) {
		target := r.choice(r.need(n, "a reference argument", "TargetName"), slices.Sorted(maps.Keys(buffers))...)
		if r.err == nil {
			r.reference(n, &r.Buffers[buffers[target]])
		}
	}
	return args
}

func (r *t1Reader) vector(n *node, where string) Buffer {
	typeName, width := r.text(r.need(n, where, "Type")), "1"
	if parts := vectorType.FindStringSubmatch(typeName); parts != nil {
		typeName, width = parts[1], parts[2]
	} else if typeName == "custom" {
		width = fmt.Sprint(r.number(r.need(n, where, "TypeSize"), 1))
	} else if t1Types[typeName] == "" {
		r.fail(n.pos, "%s: there is no Type %q%s", where, typeName, suggest.Hint(typeName, slices.Sorted(maps.Keys(t1Types))))
	}
	// What a kernel may write keeps its first content, since many add to it.
	b := Buffer{Pos: n.pos, Type: verbatim(t1Types[typeName], n.pos), Role: InOut}
	if r.choice(n.get("AccessType"), "ReadOnly", "WriteOnly", "ReadWrite") == "ReadOnly" {
		b.Role = In
	}
	fill := r.fillType(n, where)
	if size := n.get("Size"); size != nil || fill != "BinaryRaw" {
		r.need(n, where, "Size")
		if size != nil {
			// Kernel Tuner cuts off a size's fraction.
			b.Size = r.compose(size, "int(%s) * %s", r.formula(size), width)
		}
	}
	switch value := n.get("FillValue"); fill {
	case "Constant":
		b.Distribution, b.Fill = Constant, r.formula(cmp.Or(value, &node{pos: n.pos, scalar: int64(0)}))
	case "Random":
		end := r.number(value, 1)
		b.Distribution, b.Fill = Uniform, r.compose(n, "[%v, %v]", min(end, 0), max(end, 0))
		if !isFloat(&b) {
			b.Distribution, b.Fill = Integers, r.compose(n, "[%.0f, %.0f]", math.Ceil(min(end, 0)), math.Floor(max(end, 0))+1)
		}
	default:
		b.Each, b.File = r.data(n, where, fill)
	}
	return b
}

func isFloat(b *Buffer) bool { return strings.HasPrefix(b.Type.Text[0], "f") }

func (r *t1Reader) fillType(n *node, where string) string {
	fill := cmp.Or(r.choice(n.get("FillType"), "Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"), "Constant")
	if fill == "Script" || fill == "BinaryHDF" {
		r.fail(n.pos, "%s: kerf has no FillType %s: save the data as a raw or .npy file, and give BinaryRaw", where, fill)
	}
	return fill
}

// data reads a DataSource: an expression in i for a Generator, or else a file.
func (r *t1Reader) data(n *node, where, fill string) (Code, Template) {
	source := r.need(n, where, "DataSource")
	if source == nil {
		return Code{}, Template{}
	} else if fill != "Generator" {
		return Code{}, verbatim(r.locate(r.Spec, r.text(source)), source.pos)
	}
	e := r.formula(source)
	for _, name := range e.Names() {
		if name != "i" && !slices.Contains(r.scalarNames(), name) {
			r.fail(e.Pos, "%s: %s", e.Key, undefined(name, r.scalarNames()))
		}
	}
	code, err := e.Cxx()
	if err != nil {
		r.fail(e.Pos, "%s: in %s: %v", e.Key, quote(e.String()), err)
	}
	return Code{"return " + code + ";", e.Pos}, Template{}
}

func (r *t1Reader) reference(n *node, b *Buffer) {
	const where, defaultThreshold = "a reference argument", 1e-4
	switch fill := r.fillType(n, where); fill {
	case "Constant":
		b.Expect = Code{expr.Repr(r.number(r.need(n, where, "FillValue"), 0)), n.pos}
	case "Random":
		r.fail(n.pos, "random numbers cannot be a right answer")
	default:
		b.Expect, b.ExpectFile = r.data(n, where, fill)
	}
	b.Role = InOut
	threshold := r.number(n.get("ValidationThreshold"), defaultThreshold)
	if !isFloat(b) {
		threshold = 0
	}
	b.RTol, b.ATol = r.compose(n, "0"), r.compose(n, "%v", threshold)
	if r.choice(n.get("ValidationMethod"), "SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference") == "SideBySideRelativeComparison" {
		b.RTol, b.ATol = b.ATol, r.compose(n, "%v", min(threshold, defaultThreshold))
	}
}
