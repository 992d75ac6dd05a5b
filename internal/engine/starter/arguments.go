package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/spec/dtype"
)

// argument is what a parameter, or a member of one, is given. With nothing set it is a struct of zeros.
type argument struct {
	name    string
	number  *formula.Expr
	buffer  *buffer
	isNull  bool
	members []*argument
	isList  bool // its members are an array's elements

	isBool bool
}

var (
	vectorType  = lazy.Regexp(`^(u?)(char|short|int|long|longlong|float|double|__half|__nv_bfloat16)([1-4])(_\d+a)?$`)
	wrapperType = lazy.Regexp(`^[\w:]+<([^,<>]+)[,>]`)
)

func (d *draft) readArguments(ctx context.Context, types []compile.Param) {
	unit := d.kernelUnit()
	d.types = types
	for i, t := range types {
		for _, path := range d.memberPaths(t.Underlying, 0) {
			unit.Fields = append(unit.Fields, compile.Field{Kernel: unit.Kernels[0], Param: i, Path: path})
		}
	}
	for _, field := range unit.Fields {
		if d.launch != nil {
			d.launch.Number(field.Param, field.Path) // it may name a dimension of a tensor that comes earlier
		}
	}
	var fields map[string]compile.Param
	if unit.Fields != nil {
		if binary, err := d.compiler.Submit([]compile.Unit{unit})[0].Wait(ctx); err == nil {
			fields = binary.Fields
		}
	}
	for i, t := range types {
		own := ""
		if len(d.Params) == len(types) {
			own = d.Params[i].Name
		}
		a := d.argumentFor(i, "", cmp.Or(own, fmt.Sprint("arg", i+1)), t)
		for _, field := range unit.Fields {
			if member, known := fields[field.String()]; known && field.Param == i {
				a.members = append(a.members, d.argumentFor(i, field.Path, memberName(field.Path), member))
				a.members[len(a.members)-1].name = field.Path
			}
		}
		d.args, d.signature = append(d.args, a), append(d.signature, strings.TrimSpace(t.Type+" "+own))
	}
	d.computeConstants(ctx, d.argumentFormulas())
}

// memberName is a path's last part. One of a single letter, such as a vector's x, keeps the part before it.
func memberName(path string) string {
	parts := strings.Split(path, ".")
	if len(parts) > 1 && len(parts[len(parts)-1]) == 1 {
		return strings.Join(parts[len(parts)-2:], "_")
	}
	return parts[len(parts)-1]
}

// memberPaths lists the members of a vector type or of one of the source's structs, with those of the structs in it.
func (d *draft) memberPaths(typeName string, depth int) (paths []string) {
	axes := []string{"x", "y", "z", "w"}
	if m := vectorType().FindStringSubmatch(typeName); m != nil {
		count, _ := strconv.Atoi(m[3])
		return axes[:count]
	} else if typeName == "dim3" {
		return axes[:3]
	}
	name, _, _ := strings.Cut(typeName, "<")
	for _, member := range d.program.Structs[name[strings.LastIndex(name, ":")+1:]] {
		if member.Name == "" || member.Bound != nil || depth > 3 || strings.HasSuffix(typeName, "*") {
			continue
		}
		inner := d.memberPaths(member.Type.At(len(member.Type)-1), depth+1)
		for _, path := range inner {
			paths = append(paths, member.Name+"."+path)
		}
		if inner == nil {
			paths = append(paths, member.Name)
		}
	}
	return paths
}

// argumentFor takes parameter i or, given a path, a member of it.
func (d *draft) argumentFor(i int, path, name string, t compile.Param) *argument {
	a := &argument{name: name, isBool: t.Underlying == "bool"}
	number, isNumber := dtype.Named(t.Underlying)
	accessor, tensorInfo := accessorType().FindStringSubmatch(t.Underlying), tensorInfoType().FindStringSubmatch(t.Underlying)
	switch {
	case t.Pointee != "" && (strings.Contains(t.Pointee, "(") || path == "" && d.launch != nil && d.launch.IsNull(i)):
		a.isNull = true
	case t.Pointee != "":
		a.buffer = d.addBuffer(name, t.Pointee, strings.HasPrefix(t.Type, "const "))
	case accessor != nil:
		a.members = d.accessorMembers(i, name, accessor[1], rankOf(t))
	case tensorInfo != nil:
		a.members = d.tensorInfoMembers(name, tensorInfo[1])
	case isNumber || a.isBool:
		if d.launch != nil {
			a.number = d.launch.Number(i, path)
		}
		isEnum := t.Underlying != strings.TrimPrefix(t.Type, "const ")
		a.number = d.asArgument(a.number, name, isNumber && number.Class == dtype.Float, a.isBool || isEnum, number.Size < 4)
	}
	return a
}

// asArgument gives what the launch passes the name of the kernel's parameter, since that is the one that the user knows.
func (d *draft) asArgument(given *formula.Expr, name string, isFloat, isChoice, isNarrow bool) *formula.Expr {
	const largestLiteral = 64 // a larger one is taken for a size, which the emulator may need to be smaller
	if given != nil && !isFloat && given.Floating() {
		given = formula.Apply("int", given)
	}
	switch {
	case given == nil || given.Var != nil && given.Var.Origin == formula.Undeclared && d.settings[given.Var] == nil:
		given = formula.Of(&formula.Var{Name: name})
	case given.IsNumber() && (isFloat || given.Number <= largestLiteral):
		return given
	case given.IsNumber():
		given = formula.Of(&formula.Var{Name: name, Value: given.Number, Given: []float64{given.Number}})
	case given.Var == nil:
		given = formula.Of(&formula.Var{Name: name, Definition: given})
	}
	v := given.Var
	isPassedAlready := slices.ContainsFunc(d.argumentFormulas(), func(e *formula.Expr) bool { return e.Var == v })
	if v.Origin != formula.Local || d.settings[v] != nil || isPassedAlready && !unnamedSize().MatchString(v.Name) {
		return given
	}
	v.Name, v.IsFloat = name, isFloat && (v.IsFloat || v.Given == nil)
	if v.Definition == nil && v.Given == nil && !isFloat && (isChoice || isNarrow) {
		d.settings[v] = &setting{class: constant, isChoice: true}
	}
	return given
}

func (d *draft) addBuffer(name, pointee string, isConst bool) *buffer {
	b := &buffer{name: name, element: elementOf(strings.TrimPrefix(pointee, "const ")), isConst: isConst, isBool: pointee == "bool"}
	d.buffers = append(d.buffers, b)
	return b
}

// elementOf takes floats for void and for most structs.
func elementOf(pointee string) dtype.Type {
	if element, known := numberElement(pointee); known {
		return element
	} else if m := wrapperType().FindStringSubmatch(pointee); m != nil {
		return elementOf(m[1])
	}
	return elementOf("float")
}

var typeAliases = map[string]string{"bool": "u8", "uint": "u32", "Half": "f16", "half_t": "f16", "BFloat16": "bf16", "bfloat16_t": "bf16"}

// numberElement finds the element type of a number, or of a vector such as float4.
func numberElement(name string) (dtype.Type, bool) {
	if m := vectorType().FindStringSubmatch(name); m != nil {
		name = strings.Repeat("unsigned ", len(m[1])) + strings.Replace(m[2], "longlong", "long", 1)
	}
	return dtype.Named(cmp.Or(typeAliases[name[strings.LastIndex(name, ":")+1:]], name))
}
