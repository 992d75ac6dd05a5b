package compile

import (
	"errors"
	"slices"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/devicecode"
	"kerf/internal/compile/library"
	"kerf/internal/compile/source"
)

// torchOptions turn off the operators of __half. PyTorch's own build passes them, and many projects take them back.
var torchOptions = []string{"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__"}

// halfClash matches what either compiler says of a source that was written for torchOptions, such as one that compares two at::Half.
var halfClash = lazy.Regexp(`(?s)^[^\n]*(more than one|ambiguous|already been defined).*__(half|nv_bfloat16)`)

func includes(tree *source.Tree, l *library.Library) bool {
	return slices.ContainsFunc(tree.Outside, func(i source.Include) bool { return library.Of(i.Name) == l }) || tree.Owns(l.Marker)
}

// needsTorchOptions reports whether a unit failed for lack of them.
func needsTorchOptions(unit Unit, err error) bool {
	failure, failed := errors.AsType[*Error](err)
	return failed && halfClash().MatchString(failure.Message) && includes(unit.Source, library.PyTorch) && !slices.Contains(unit.Options, torchOptions[0])
}

// slip matches a missing semicolon, and an undefined name that does not look like one of PyTorch's global ones.
var slip = lazy.Regexp(`^[^\n]*error: (?:expected a ";"|identifier "([a-z][a-z0-9_]*)" is undefined)`)

// isSlipInTorchSource spares a mistyped kernel the half minute that nvcc spends on PyTorch's headers.
func isSlipInTorchSource(tree *source.Tree, code *devicecode.Code, failure *Error) bool {
	m := slip().FindStringSubmatch(failure.Message)
	return m != nil && includes(tree, library.PyTorch) && !nvrtcLimit().MatchString(m[0]) && !code.MayHaveLost(m[1])
}
