package job

import (
	"cmp"
	"fmt"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
)

// numberType finds the element type that a C++ parameter is.
func numberType(param compile.Param) (dtype.Type, bool) {
	if param.Underlying == "bool" {
		return dtype.Named("u8")
	}
	return dtype.Named(cmp.Or(libraryTypes[param.Underlying], param.Underlying))
}

func encodeNumber(param compile.Param, plan spec.ArgPlan) ([]byte, error) {
	t, known := numberType(param)
	if plan.Type != "" {
		given, _ := dtype.Named(plan.Type)
		if given.Size != param.Size || known && (given.Class == dtype.Float || t.Class == dtype.Float) && given != t {
			return nil, fmt.Errorf("it is %s, not %s", spell(param), plan.Type)
		}
		t, known = given, true
	} else if param.Type == "" {
		t, known = guessType(param.Size, plan.Value)
	}
	switch {
	case !known && param.Type == "":
		return nil, fmt.Errorf(`it takes %s: say which type, as in { type = "f16", value = 1 }`, spell(param))
	case !known:
		return nil, fmt.Errorf("it is %s, not a number: write a struct as a table of its fields", param.Type)
	case param.Underlying == "bool" && !expr.Equal(plan.Value, true) && !expr.Equal(plan.Value, false):
		return nil, fmt.Errorf("%s does not fit in bool", expr.Repr(plan.Value))
	}
	bits, err := t.Encode(plan.Value)
	return t.Bytes(bits), err
}

// guessType is for a parameter of which only the size is known.
func guessType(size int, v expr.Value) (dtype.Type, bool) {
	letter := "u"
	if _, isFloat := v.(float64); isFloat && size < 4 {
		return dtype.Type{}, false
	} else if isFloat {
		letter = "f"
	} else if x, _ := expr.Float(v); x < 0 {
		letter = "i"
	}
	return dtype.Named(fmt.Sprint(letter, 8*size))
}

var (
	vectorType = lazy.Regexp(`^(u?)(char|short|int|long|longlong|float|double|__half|__nv_bfloat16)[1-4](_\d+a)?$`)
	fp8Vector  = strings.NewReplacer("fp8x2", "fp8", "fp8x4", "fp8")
	// libraryTypes are PyTorch's and CUTLASS's names for kerf's types.
	libraryTypes = map[string]string{
		"c10::Half": "f16", "c10::BFloat16": "bf16", "c10::Float8_e4m3fn": "f8e4m3", "c10::Float8_e5m2": "f8e5m2",
		"cutlass::half_t": "f16", "cutlass::bfloat16_t": "bf16", "cutlass::float_e4m3_t": "f8e4m3", "cutlass::float_e5m2_t": "f8e5m2", "cutlass::tfloat32_t": "f32",
	}
)

// ElementOf finds the type of the elements that a pointer to pointee usually reaches.
func ElementOf(pointee string) (dtype.Type, bool) {
	if m := vectorType().FindStringSubmatch(pointee); m != nil {
		pointee = strings.Replace(m[2], "longlong", "long", 1)
		if m[1] == "u" {
			pointee = "unsigned " + pointee
		}
	}
	return dtype.Named(fp8Vector.Replace(cmp.Or(libraryTypes[pointee], pointee)))
}

// suits reports whether a pointer to pointee is a usual way to reach such elements.
func suits(pointee string, element dtype.Type) bool {
	t, _ := ElementOf(pointee)
	isByte := element.Size == 1 && element.Class != dtype.Float
	return pointee == "" || pointee == "void" || t == element || isByte && (strings.HasPrefix(pointee, "char") || pointee == "bool")
}
