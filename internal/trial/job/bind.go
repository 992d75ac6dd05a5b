package job

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/compile"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
	"kerf/internal/trial"
)

const (
	pointerBytes   = 8
	tensorMapBytes = 128
)

// binder holds arguments to their kernels' signatures. It keeps the first error.
type binder struct {
	*Pending
	notes []string
	err   error
}

func (b *binder) fail(pos spec.Pos, format string, args ...any) {
	if b.err == nil {
		b.err = pos.Errorf(format, args...)
	}
}

func (b *binder) calls(launches []spec.LaunchPlan) (calls []trial.Call) {
	for i, l := range launches {
		if l.Call != "" {
			calls = append(calls, b.recorded(&launches[i])...)
			continue
		} else if l.Python != nil {
			calls = append(calls, b.python(l))
			continue
		}
		binary := b.part(l).binary
		kernel := binary.Kernels[l.Kernel]
		call := trial.Call{Name: l.Kernel, Image: binary.Hash, Symbol: kernel.Symbol, Code: cmp.Or(kernel.Code, binary.Hash+kernel.Symbol), Shape: l.Shape}
		call.Args = b.builder.Convention.arguments(b, l, binary)
		calls = append(calls, call)
	}
	return calls
}

func spell(p compile.Param) string {
	if p.Type == "" {
		return human.Of(p.Size, "byte")
	}
	return p.Type
}

// argument lays out the parameter that place names.
func (b *binder) argument(binary *compile.Binary, place compile.Field, plan spec.ArgPlan) trial.Arg {
	param := binary.Kernels[place.Kernel].Params[place.Param]
	arg := trial.Arg{Bytes: make([]byte, param.Size)}
	what := fmt.Sprintf("argument %d of %s", place.Param+1, place.Kernel)
	switch _, isNumber := numberType(param); {
	case plan.Raw != nil:
		b.rawStruct(&arg, what, plan)
	case plan.Fields == nil:
		b.value(&arg, what, param, plan)
	case param.Type == "":
		b.fail(plan.Pos, "%s cannot be a table: only a .cu source tells how a struct is laid out", what)
	case isNumber || param.Pointee != "":
		b.fail(plan.Pos, "%s is %s, but args gives a table, which is for a struct", what, param.Type)
	default:
		for _, field := range plan.Fields {
			place.Path = field.Path
			member := binary.Fields[place.String()]
			for _, place.Path = range arraysIn(field.Path) {
				if array := binary.Fields[place.String()]; member.Offset+member.Size > array.Offset+array.Size {
					b.fail(field.Pos, "%s has no field %s: %s is %s", what, field.Path, place.Path, array.Type)
					return arg
				}
			}
			if member.Offset+member.Size > param.Size {
				b.fail(field.Pos, "%s has no field %s: it lies outside %s", what, field.Path, param.Type)
				return arg
			}
			b.value(&arg, "field "+field.Path+" of "+what, member, field)
		}
	}
	return arg
}

// rawStruct lays out an argument that the spec gives as bytes, with the addresses and tensor maps that go over them.
func (b *binder) rawStruct(arg *trial.Arg, what string, plan spec.ArgPlan) {
	if len(plan.Raw) != len(arg.Bytes) {
		b.fail(plan.Pos, "%s has %s, but raw-bytes gives %d", what, human.Of(len(arg.Bytes), "byte"), len(plan.Raw))
		return
	}
	copy(arg.Bytes, plan.Raw)
	for _, field := range plan.Fields {
		member := compile.Param{Size: pointerBytes}
		member.Offset, _ = strconv.Atoi(field.Path)
		if field.TensorMap != nil && !field.TensorMap.ByPointer {
			member.Size = tensorMapBytes
		} else if t, typed := dtype.Named(field.Type); typed {
			member.Size = t.Size
		} else if _, isBuffer := field.Value.(expr.Buffer); !isBuffer && field.TensorMap == nil {
			b.fail(field.Pos, `at-%s takes a buffer, a tensor map, or a number with its type, as in { type = "i32", value = "n" }`, field.Path)
		}
		if member.Offset+member.Size > len(arg.Bytes) {
			b.fail(field.Pos, "at-%s lies outside the %d bytes of %s", field.Path, len(arg.Bytes), what)
			return
		}
		b.value(arg, "byte "+field.Path+" of "+what, member, field)
	}
}

// arraysIn returns "a" and "a[1].b" for "a[1].b[2]".
func arraysIn(path string) (arrays []string) {
	for i := range len(path) {
		if path[i] == '[' {
			arrays = append(arrays, path[:i])
		}
	}
	return arrays
}

// value puts anything but a struct at the parameter's or field's offset.
func (b *binder) value(arg *trial.Arg, what string, param compile.Param, plan spec.ArgPlan) {
	takesPointer := param.Pointee != "" || param.Type == "" && param.Size == pointerBytes
	refuse := func(given, advice string) {
		b.fail(plan.Pos, "%s is %s, but args gives %s%s", what, spell(param), given, advice)
	}
	place, isBuffer := plan.Value.(expr.Buffer)
	switch m := plan.TensorMap; {
	case m != nil && m.ByPointer && !takesPointer:
		refuse("a pointer to the tensor map "+m.Name, fmt.Sprintf(": %q passes it by value", m.Name))
	case m != nil && !m.ByPointer && param.Size != tensorMapBytes:
		refuse("the tensor map "+m.Name+" by value", fmt.Sprintf(": %q passes it by pointer", "&"+m.Name))
	case m != nil:
		hole := b.hole(param, m.Over)
		hole.TensorMap, hole.ByPointer = &m.TensorMap, m.ByPointer
		arg.Holes = append(arg.Holes, hole)
	case (isBuffer || plan.Value == nil) && !takesPointer:
		refuse(expr.Describe(plan.Value), "")
	case isBuffer:
		arg.Holes = append(arg.Holes, b.hole(param, place))
		if element := b.Plan.Buffer(place.Name).Type; !suits(param.Pointee, element) {
			note := fmt.Sprintf("%s: %s holds %s, but %s is %s", plan.Pos, place.Name, element.Name, withoutInstance(what), param.Type)
			if !slices.Contains(b.notes, note) {
				b.notes = append(b.notes, note)
			}
		}
	case plan.Value == nil:
	case param.Pointee != "":
		refuse(expr.Describe(plan.Value), `: a pointer takes a buffer, or "None"`)
	default:
		data, err := encodeNumber(param, plan)
		if err != nil {
			b.fail(plan.Pos, "%s (%s): %v", what, plan.Text, err)
		}
		copy(arg.Bytes[param.Offset:], data)
	}
}

// withoutInstance drops template arguments, so that a sweep repeats one note.
func withoutInstance(what string) string {
	what, _, _ = strings.Cut(what, "<")
	return what
}

func (b *binder) hole(param compile.Param, place expr.Buffer) trial.Hole {
	return trial.Hole{At: param.Offset, Place: trial.Place{Buffer: place.Name, Offset: place.Offset * int64(b.Plan.Buffer(place.Name).Type.Size)}}
}
