package devicecode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/cpp"
	"kerf/internal/compile/library"
)

// Headers finds what a source includes.
type Headers interface {
	// Open returns one of the user's headers, or nil for any other.
	Open(cpp.Include) (*cpp.File, error)
	// InToolkit reports whether both compilers have a header.
	InToolkit(name string) bool
	// StandIn returns the text of kerf's own version of a library's header, or "".
	StandIn(name string) string
}

// Setting is how a source is compiled.
type Setting struct {
	Headers
	Major, Minor int    // of the toolkit
	Arch         string // such as "90a"
	Standard     string // such as "17"
	Macros       string // #define and #undef lines, from the options and the parameters
}

// neverDefined are other platforms' macros, and those of other compilers than nvcc and NVRTC.
var neverDefined = lazy.Regexp(`^(_WIN(32|64)|_MSC_VER|_MSVC_LANG|_M_\w+|_DEBUG|_NVHPC_CUDA|__(APPLE|MACH|QNX|QNXNTO|ANDROID|CYGWIN|FreeBSD|MINGW32|MINGW64|INTELLISENSE|CLION_IDE|JETBRAINS_IDE|HIPCC|HIP|CDT_PARSER)__|__HIP_\w+|__gfx\w+|__AMDGCN\w*|__CUDA_NO_\w+|__CUDA_ARCH_FEAT_\w+)$`)

// standardMacro matches the macros of the C library, much of which nvcc includes unasked.
var standardMacro = lazy.Regexp(`^(` + strings.Join([]string{
	`(BOOL|[SU]?CHAR|U?SHRT|U?INT\w*|U?L?LONG|U?LONG_LONG|S?SIZE|PTRDIFF|WCHAR|WINT)_(MAX|MIN|WIDTH|C)|(FLT|L?DBL)_\w+|DECIMAL_DIG|(LONG|WORD)_BIT|(PRI|SCN)[diouxX]\w+`,
	`(RAND|PATH|NAME|FILENAME|LINE|HOST_NAME|IOV|TMP|FOPEN|MB_CUR|MB_LEN)_MAX|PIPE_BUF|MAX_(INPUT|CANON)|BUFSIZ|W?EOF|EXIT_(SUCCESS|FAILURE)|std(in|out|err)|STD\w+_FILENO`,
	`M_\w+[flx2468]|FP_(NAN|INFINITE|ZERO|SUBNORMAL|NORMAL|FAST_FMAF?|ILOGB\w+)|HUGE_VAL\w+|MAXFLOAT|SNAN\w*|MATH_ERR\w+|(BIG|LITTLE|PDP)_ENDIAN|BYTE_ORDER|(hto[bl]e\d+|[bl]e\d+toh)`,
	`(SEEK|CLOCK|CLOCKS|FD|FE|LC|MADV|POSIX|PROT|PTHREAD|RTLD|RLIMIT|SCHED|SIG|va)_\w+|ATOMIC_\w+_(LOCK_FREE|INIT)|S_I\w+|[RWXF]_OK|TIME_UTC`,
	`O_(RD|WR|CREAT|DIRECT|CLOEXEC|APPEND|TRUNC|NO|SYNC)\w*|MAP_(ANON|SHARED|PRIVATE|FAILED|FIXED|HUGE|POPULATE)\w*|SIG(INT|TERM|KILL|SEGV|ABRT|FPE|ILL|BUS|TRAP|PIPE|ALRM|HUP|USR.)|NSIG`,
	`E(2BIG|ACCES|AGAIN|BAD|BUSY|CANCELED|CONN|DOM|EXIST|FAULT|ILSEQ|INTR|INVAL|IO|NO[A-Z]|OVERFLOW|PERM|PIPE|RANGE|TIME|WOULDBLOCK)[A-Z]*`,
	`errno|assert|alloca|offsetof|setjmp|linux|unix|CUDART\w+|cuda[A-Z]\w+|CUDA_IPC_HANDLE_SIZE|CUDA_DOUBLE_MATH_FUNCTIONS|CU_UUID_HAS_BEEN_DEFINED`,
}, "|") + `)$`)

// reservedMacro matches the names that compilers and system headers take. People use the others with one underscore too.
var reservedMacro = lazy.Regexp(`^(__.*|_.*_H_?|_(GNU|POSIX|XOPEN|DEFAULT|ISOC|GLIBCXX|LIBCPP|LIBCUDACXX|CCCL|CUDA|CG_|NV|LP64|FORTIFY|LARGEFILE|FILE_OFFSET|ATFILE|REENTRANT|OPENMP|IO|SIZE_T|PSTL).*)$`)

// likelyValues are the guesses at the compiler's own macros. The others are guessed to be undefined.
var likelyValues = map[string]int64{"__NVCC__": 1, "__GNUC__": 11, "__GNUG__": 11, "__x86_64__": 1, "__SIZEOF_INT128__": 16, "__SIZEOF_POINTER__": 8}

// predefined holds the macros that nvcc is sure to have in its pass for the device.
func (s Setting) predefined() string {
	number := strings.TrimRight(s.Arch, "af")
	text := fmt.Sprintf("#define __CUDA_ARCH__ %s0\n#define __CUDACC_VER_MAJOR__ %d\n#define __CUDACC_VER_MINOR__ %d\n#define CUDART_VERSION %d\n",
		number, s.Major, s.Minor, s.version())
	text += "#define __cplusplus " + map[string]string{"14": "201402L", "17": "201703L", "20": "202002L"}[s.Standard] + "\n"
	if strings.HasSuffix(s.Arch, "a") {
		text += "#define __CUDA_ARCH_FEAT_SM" + number + "_ALL 1\n"
	}
	for _, name := range strings.Fields("__CUDACC__ __linux__ __linux __unix__ __LP64__") {
		text += "#define " + name + " 1\n"
	}
	// These stand for themselves: only their being defined matters here.
	for _, name := range strings.Fields("__CUDA_RUNTIME_H__ __CUDA_RUNTIME_API_H__ __DRIVER_TYPES_H__ __VECTOR_TYPES_H__ NULL __host__ __device__ __global__ __shared__ __constant__ __forceinline__") {
		text += "#define " + name + " " + name + "\n"
	}
	return text + s.StandIn("math.h") + s.StandIn("limits.h") + s.Macros
}

func (s Setting) version() int { return 1000*s.Major + 10*s.Minor }

// includesDriverHeader has PyTorch's usual headers that include cuda.h.
var includesDriverHeader = set(`ATen/cuda/CUDAContext.h ATen/cuda/CUDAContextLight.h ATen/cuda/Exceptions.h ATen/cuda/CUDAApplyUtils.cuh
	ATen/cuda/Atomic.cuh ATen/cuda/DeviceUtils.cuh c10/cuda/CUDAGuard.h c10/cuda/CUDAStream.h c10/cuda/CUDAException.h
	c10/cuda/CUDAFunctions.h THC/THCAtomics.cuh THC/THCDeviceUtils.cuh`)

// ErrNoHeader is for a header that is neither the user's, the toolkit's nor a known library's.
var ErrNoHeader = errors.New("cannot open source file")

// environment tells the preprocessor what is known of the headers that it does not read.
type environment struct {
	Setting
	included []*library.Library
}

func (e *environment) Open(include cpp.Include) (*cpp.File, string, error) {
	file, err := e.Headers.Open(include)
	if file != nil || err != nil {
		return file, "", err
	}
	l := library.Of(include.Name)
	if l == nil && !e.InToolkit(include.Name) {
		return nil, "", fmt.Errorf("%w %q", ErrNoHeader, include.Name)
	}
	if l != nil && !slices.Contains(e.included, l) && (l != library.Standard || include.Name == "sys/param.h") {
		e.included = append(e.included, l)
	}
	version := fmt.Sprintf("#define CUDA_VERSION %d\n", e.version())
	switch {
	case include.Name == "cuda.h":
		return nil, version, nil
	case includesDriverHeader[include.Name]:
		return nil, e.StandIn(torchMacros) + version, nil
	case strings.HasSuffix(include.Name, "/detail/KernelUtils.h"):
		return nil, e.StandIn(torchMacros) + e.StandIn(torchLoop), nil
	case l == library.PyTorch:
		return nil, e.StandIn(torchMacros), nil
	}
	return nil, e.StandIn(include.Name), nil
}

func (e *environment) Has(include cpp.Include) (found, sure bool) {
	file, err := e.Headers.Open(include)
	if file != nil || e.InToolkit(include.Name) {
		return true, err == nil
	}
	return library.Of(include.Name) != nil, false
}

func (e *environment) Guess(macro string) (likely int64, why string) {
	if neverDefined().MatchString(macro) {
		return 0, ""
	}
	for _, l := range e.included {
		if l.MayDefine(macro) || macro == "CUDA_VERSION" {
			return 0, "which the headers of " + l.Name + " may define"
		}
	}
	if reservedMacro().MatchString(macro) {
		return likelyValues[macro], "which the compiler or its headers may define"
	} else if standardMacro().MatchString(macro) {
		return 0, "which the compiler's headers may define"
	}
	return 0, ""
}
