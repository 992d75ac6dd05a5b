package compile

import (
	"bytes"
	"fmt"
	"strconv"

	"kerf/internal/base/lazy"

	"github.com/ianlancetaylor/demangle"
)

// question is a C++ expression whose mangled name holds something that a Binary needs.
type question struct {
	about      string // the kernel, symbol or field
	expression string
	record     func(b *Binary, mangled string) error
}

// typeMark starts each question about a type.
const typeMark = "&kerf_mark<"

// questions are in terms of include/describe.h.
func (u Unit) questions() (list []question) {
	if u.Cubin {
		return nil
	}
	for _, name := range u.Kernels {
		list = append(list,
			question{name, name, func(b *Binary, mangled string) error {
				b.Kernels[name] = Kernel{Symbol: mangled}
				return nil
			}},
			question{name, typeMark + "kerf_params<decltype(" + name + ")>::type>", func(b *Binary, mangled string) error {
				params, err := slots(mangled)
				b.Kernels[name] = Kernel{Symbol: b.Kernels[name].Symbol, Params: params}
				return err
			}})
	}
	for _, name := range u.Symbols {
		list = append(list, question{name, "&" + name, func(b *Binary, mangled string) error {
			b.Symbols[name] = mangled
			return nil
		}})
	}
	for _, f := range u.Fields {
		member := fmt.Sprintf("((kerf_param<%d, decltype(%s)>::type*)0)->%s", f.Param, f.Kernel, f.Path)
		expression := typeMark + fmt.Sprintf("kerf_list<kerf_describe<decltype(%s), __INTADDR__(&%[1]s)>::type>>", member)
		list = append(list, question{f.String(), expression, func(b *Binary, mangled string) error {
			params, err := slots(mangled)
			if err == nil {
				b.Fields[f.String()] = params[0]
			}
			return err
		}})
	}
	return list
}

// slots reads the name of a kerf_mark<kerf_list<kerf_slot<…>, …>>.
func slots(mangled string) (params []Param, err error) {
	unreadable := fmt.Errorf("cannot read a kernel's signature from %q", mangled)
	tree, err := demangle.ToAST(mangled)
	marked := templateArgs(tree)
	if err != nil || len(marked) != 1 {
		return nil, unreadable
	}
	for _, slot := range templateArgs(marked[0]) {
		args := templateArgs(slot)
		if len(args) != 4 {
			return nil, unreadable
		}
		params = append(params, Param{
			Type: spell(args[0]), Underlying: spell(unqualified(args[1])), Pointee: pointeeOf(args[0]), Size: number(args[2]), Offset: number(args[3]),
		})
	}
	return params, nil
}

// pointeeOf is "" for a type that is no pointer.
func pointeeOf(t demangle.AST) string {
	pointer, ok := unqualified(t).(*demangle.PointerType)
	if !ok {
		return ""
	}
	pointee := unqualified(pointer.Base)
	for array, ok := pointee.(*demangle.ArrayType); ok; array, ok = pointee.(*demangle.ArrayType) {
		pointee = unqualified(array.Element)
	}
	return spell(pointee)
}

// ParamsOf reads the types, but not the sizes, out of a kernel's mangled name. It returns nil for any other name.
func ParamsOf(symbol string) (params []Param) {
	tree, _ := demangle.ToAST(symbol)
	typed, ok := tree.(*demangle.Typed)
	if !ok {
		return nil
	}
	function, ok := typed.Type.(*demangle.FunctionType)
	if !ok {
		return nil
	}
	for _, arg := range function.Args {
		params = append(params, Param{Type: spell(arg), Underlying: spell(unqualified(arg)), Pointee: pointeeOf(arg)})
	}
	return params
}

func templateArgs(tree demangle.AST) (args []demangle.AST) {
	template, ok := tree.(*demangle.Template)
	if !ok {
		return nil
	}
	for _, arg := range template.Args {
		if pack, ok := arg.(*demangle.ArgumentPack); ok {
			args = append(args, pack.Args...)
		} else {
			args = append(args, arg)
		}
	}
	return args
}

func unqualified(tree demangle.AST) demangle.AST {
	if qualified, ok := tree.(*demangle.TypeWithQualifiers); ok {
		return qualified.Base
	}
	return tree
}

var constAfter = lazy.Regexp(`^([\w: ]+) const\b`)

// spell writes a type as people do: "const float*", not "float const*".
func spell(tree demangle.AST) string {
	return constAfter().ReplaceAllString(demangle.ASTToString(tree), "const $1")
}

func number(tree demangle.AST) (n int) {
	if literal, ok := tree.(*demangle.Literal); ok {
		n, _ = strconv.Atoi(literal.Val)
	}
	return n
}

var (
	variable     = lazy.Regexp(`(?m)^(?:\.\w+ )*\.(?:global|const) .*`)
	declaredName = lazy.Regexp(`^[^=;]* ([\w$]+)(?:\[\d*\])* ?[=;]`)
	// The compiler's own constants: strings, libdevice's tables, libcu++'s empty objects, kerf's marks.
	inertVariable = lazy.Regexp(` (\$str|__unnamed_|__cudart_|_Z9kerf_mark|kerf_name_|_ZN\w*(4cuda3std|6thrust)\w*\[1\])`)
)

var mallocCall = lazy.Regexp(`\) malloc\b|\x00malloc\x00`)

// hasVariables passes over those that nothing names, as NVRTC makes one of each constexpr.
func hasVariables(ptx []byte) bool {
	for _, declaration := range variable().FindAll(ptx, -1) {
		if name := declaredName().FindSubmatch(declaration); !inertVariable().Match(declaration) && (name == nil || bytes.Count(ptx, name[1]) > 1) {
			return true
		}
	}
	return false
}
