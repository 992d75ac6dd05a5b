package devicecode

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/cpp"
	"kerf/internal/compile/library"
	"kerf/internal/compile/source"
)

// kerf's own headers, for what kernels take from PyTorch and the C++ library.
const (
	torchMacros   = "kerf/torch_macros.h"
	torchBasics   = "kerf/torch_basics.h"
	torchAtomic   = "kerf/torch_atomic.h"
	torchLoop     = "kerf/torch_loop.h"
	torchWarp     = "kerf/torch_warp.h"
	torchInfo     = "kerf/torch_tensor_info.h"
	torchHalf     = "kerf/torch_half.h"
	numericLimits = "kerf/numeric_limits.h"
)

// isImplicit has the toolkit's headers that both compilers include unasked.
var isImplicit = set("cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h")

var (
	// torchParts gives kerf's version of what only some of PyTorch's headers have.
	torchParts = map[string]string{"ATen/cuda/Atomic.cuh": torchAtomic, "THC/THCAtomics.cuh": torchAtomic, "ATen/cuda/CUDAApplyUtils.cuh": torchAtomic,
		"ATen/native/cuda/KernelUtils.cuh": torchAtomic, "ATen/cuda/detail/KernelUtils.h": torchLoop,
		"ATen/cuda/DeviceUtils.cuh": torchWarp, "THC/THCDeviceUtils.cuh": torchWarp}
	torchNames = set(`Half BFloat16 acc_type opmath_type TensorAccessor GenericPackedTensorAccessor PackedTensorAccessor
		PackedTensorAccessor32 PackedTensorAccessor64 DefaultPtrTraits RestrictPtrTraits TensorInfo IndexToOffset`)

	// unlikeInLibcuxx are laid out otherwise in libcu++ than in the host's C++ library, or behave otherwise.
	unlikeInLibcuxx = set("complex tuple make_tuple tie atomic optional variant bitset function")
	typeTrait       = lazy.Regexp(`^(is_.*|enable_if(_t)?|conditional(_t)?|(remove|add|make)_\w+|decay(_t)?|(integral|bool)_constant|(true|false)_type|void_t|common_type(_t)?|underlying_type(_t)?|(con|dis)junction(_v)?|negation(_v)?|alignment_of(_v)?|aligned_storage(_t)?)$`)
	halfName        = lazy.Regexp(`^((__)?(nv_)?half(2|_raw)?|__\w*2half\w*|__half\w+)$`)
	bfloat16Name    = lazy.Regexp(`^((__)?nv_bfloat16\w*|__\w*bfloat16\w*)$`)
	complexName     = lazy.Regexp(`^(make_)?cu(Float|Double)?Complex$`)
)

// standardHeaderOf gives the header, of those that libcu++ stands in for, that declares a name in namespace std.
var standardHeaderOf = map[string]string{
	"move": "utility", "forward": "utility", "swap": "utility", "declval": "utility", "pair": "utility", "make_pair": "utility", "exchange": "utility",
	"index_sequence": "utility", "make_index_sequence": "utility", "integer_sequence": "utility", "make_integer_sequence": "utility",
	"array": "array", "bit_cast": "bit", "numbers": "numbers", "span": "span", "gcd": "numeric", "lcm": "numeric",
	"integral": "concepts", "floating_point": "concepts", "same_as": "concepts",
	"plus": "functional", "minus": "functional", "multiplies": "functional", "less": "functional", "greater": "functional",
}

// standardNames lists the names that the kept code may take from namespace std.
func (s *selection) standardNames() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.reached)) {
		if s.fromStd[name] || s.usesNamespaceStd && !s.declared[name] && s.applied[name] {
			names = append(names, name)
		}
	}
	return names
}

func (s *selection) unsuppliedName() string {
	names := s.standardNames()
	if at := slices.IndexFunc(names, func(name string) bool { return unlikeInLibcuxx[name] }); at >= 0 {
		return "std::" + names[at]
	}
	for _, name := range []string{"int_fast16_t", "uint_fast16_t", "int_fast32_t", "uint_fast32_t"} { // glibc makes these 64 bits wide
		if s.mentioned[name] {
			return name
		}
	}
	return ""
}

func (s *selection) uses(matches func(name string) bool) bool {
	for name := range s.mentioned {
		if matches(name) {
			return true
		}
	}
	return false
}

// suppliedHeaders lists what the kept code may have got through headers that are left out.
func (s *selection) suppliedHeaders() (headers []string) {
	for _, name := range s.standardNames() {
		if name == "numeric_limits" {
			headers = append(headers, numericLimits)
		} else if standardHeaderOf[name] != "" {
			headers = append(headers, standardHeaderOf[name])
		} else if typeTrait().MatchString(name) {
			headers = append(headers, "type_traits")
		}
	}
	if !slices.ContainsFunc(s.libraries, func(l *library.Library) bool { return l != library.Standard }) {
		return headers
	}
	for header, pattern := range map[string]*regexp.Regexp{"cuda_fp16.h": halfName(), "cuda_bf16.h": bfloat16Name(), "cuComplex.h": complexName()} {
		if s.uses(pattern.MatchString) {
			headers = append(headers, header)
		}
	}
	slices.Sort(headers)
	if slices.Contains(s.libraries, library.PyTorch) {
		headers = append(headers, torchMacros, torchBasics)
		if anyIn([]string{"Half", "BFloat16"}, s.mentioned) {
			headers = append(headers, torchHalf)
		}
		if s.mentioned["TensorInfo"] {
			headers = append(headers, torchInfo)
		}
	}
	if s.mentioned["cub"] && !slices.Contains(s.libraries, library.CUB) {
		headers = append(headers, "cub/cub.cuh")
	}
	return slices.Compact(headers)
}

// writeHeader includes a header that is not the user's, unless it is a library's that the kept code does not use.
func (w *writer) writeHeader(piece cpp.Piece) {
	l := library.Of(piece.Text)
	if l == nil && !isImplicit[piece.Text] || l != nil && l.ForDevice && w.uses(l.Declares) {
		w.include(piece, piece.Text)
		return
	}
	// NVRTC's assert is built in, and heeds only an NDEBUG among the options.
	if name := strings.TrimSuffix(piece.Text, ".h"); w.noAsserts && (name == "assert" || name == "cassert" || l == library.PyTorch) {
		w.writeLines(piece, "#undef assert\n#define assert(...) ((void)0)")
	}
	if !w.supplied {
		w.supplied = true
		for _, header := range w.suppliedHeaders() {
			w.include(piece, header)
		}
	}
	if part := torchParts[piece.Text]; part != "" && (part != torchAtomic || anyIn([]string{"atomicAdd", "gpuAtomicAdd", "gpuAtomicAddNoReturn"}, w.mentioned)) {
		w.include(piece, part)
	}
}

func (w *writer) include(at cpp.Piece, name string) {
	w.writeLines(at, "#include <"+name+">")
	if !slices.ContainsFunc(w.code.Includes, func(i source.Include) bool { return i.Name == name }) {
		w.code.Includes = append(w.code.Includes, source.Include{Name: name, From: at.Path, Line: at.Line, Movable: !w.configured})
	}
}
