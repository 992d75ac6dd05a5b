// Package library knows the libraries that CUDA sources include: their headers, their names and their macros.
package library

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Library is a set of headers that a kernel may be compiled without, if it does not use them.
type Library struct {
	Name string
	// ForDevice is set if NVRTC is given its headers when a kernel uses it.
	ForDevice bool
	// Marker is a header whose presence shows that a folder holds the library, and not the user's files of the same names.
	Marker string
	// Setup is its name in `kerf setup --with`, if kerf can install it.
	Setup string

	headers, names, macros string // regular expressions
}

// The libraries that other packages treat specially.
var (
	Standard = &Library{Name: "the C and C++ library", Marker: "stdio.h", headers: anyOf(cxxHeaders) + "|(" + anyOf(cHeaders) + `)\.h|(sys|bits|arpa|netinet)/.*`,
		names: "FILE|pthread_.*|omp_.*", macros: "MIN|MAX"}
	PyTorch = &Library{Name: "PyTorch", Marker: "ATen/ATen.h", headers: "(torch|ATen|c10|THC|TH|caffe2)/.*",
		names: "torch|at|c10|TORCH_.*|AT_.*", macros: "(TORCH|AT|ATEN|C10|CAFFE2|THC|TH|PYTORCH|PYBIND11|PY|PYTHON|CUBLAS|CUSPARSE|CUSOLVER|CUDA_KERNEL|CU|CUB|CCCL|THRUST|NV|HAVE|SIZEOF|CAFFE)_.*|Py.*|D?CHECK|[DV]?LOG(_IF)?"}
	CUB = &Library{Name: "CUB", ForDevice: true, Marker: "cub/version.cuh", headers: "cub/.*", names: "cub|CUB_.*", macros: "(CUB|CCCL|THRUST)_.*"}
	// CuRAND is the part for kernels.
	CuRAND  = &Library{Name: "cuRAND", ForDevice: true, Marker: "curand_kernel.h", Setup: "curand", headers: `curand_\w+\.h`, names: "_?curand.*|CURAND_.*|skipahead.*", macros: "CURAND.*|QUALIFIERS"}
	CuBLAS  = &Library{Name: "cuBLAS", Marker: "cublas_api.h", Setup: "cublas", headers: `cublas\w*\.h`, names: "cublas.*|CUBLAS_.*", macros: "CUBLAS.*"}
	CUTLASS = &Library{Name: "CUTLASS", ForDevice: true, Marker: "cutlass/cutlass.h", Setup: "cutlass", headers: "(cutlass|cute)/.*", names: "cutlass|cute|CUTLASS_.*|CUTE_.*", macros: "CUTLASS_.*|CUTE_.*"}
)

// all has the narrower of two overlapping sets of headers first.
var all = []*Library{
	Standard, PyTorch, CuBLAS, CuRAND,
	{Name: "cuRAND", Marker: CuRAND.Marker, Setup: CuRAND.Setup, headers: `curand\.h`, macros: "CURAND.*"},
	{Name: "CUTLASS", Marker: "cutlass/util/host_tensor.h", Setup: CUTLASS.Setup, headers: `cutlass/util/.*`, macros: CUTLASS.macros},
	{Name: "CUTLASS", Marker: CUTLASS.Marker, Setup: CUTLASS.Setup, headers: `cutlass/(.*/device/.*|cluster_launch\.hpp)`, macros: CUTLASS.macros},
	CUTLASS,
	{Name: "CUB", Marker: CUB.Marker, headers: `cub/(device/.*|util_allocator\.cuh)`, macros: CUB.macros},
	CUB,
	{Name: "Thrust", Marker: "thrust/version.h", headers: `thrust/((device|host|universal)_(vector|ptr|malloc|free)|sort|scan|reduce|copy|fill|execution_policy)\.h`, macros: CUB.macros},
	{Name: "Thrust", ForDevice: true, Marker: "thrust/version.h", headers: "thrust/.*", names: "thrust|THRUST_.*", macros: CUB.macros},
	{Name: "libcu++", ForDevice: true, Marker: "cuda/std/type_traits", headers: `cuda/[\w/]+`, names: "cuda|nv|NV_.*|_CCCL_.*", macros: "(CCCL|LIBCUDACXX|NV)_.*"},
	{Name: "cooperative groups", ForDevice: true, Marker: "cooperative_groups/details/info.h", headers: `cooperative_groups(/.*|\.h)`, names: "cooperative_groups|_CG_.*"},
	{Name: "the driver API", ForDevice: true, Marker: "cudaTypedefs.h", headers: `cuda\.h`, names: "CU[a-z_].*|cuuint.*|CUDA_(VERSION|SUCCESS|ERROR_.*)", macros: "CU_.*|CUDAAPI"},
	{Name: "the toolkit's host API", Marker: "cuda_runtime_api.h", macros: "NVRTC.*|NVTX.*|NVML.*|CUPTI.*", names: "nvrtc.*|nvtx.*|nvml.*|PFN_cu.*",
		headers: `(cuda(Typedefs|Profiler|GL)|cuda_(profiler_api|occupancy|gl_interop|egl_interop)|nvrtc|nvJitLink|nvToolsExt\w*|nvml|cupti\w*)\.h|nvtx3/.*`},
	{Name: "cuDNN", Marker: "cudnn_version.h", headers: `cudnn\w*\.h`, names: "cudnn.*", macros: "CUDNN_.*"},
	{Name: "cuFFT", Marker: "cufftXt.h", headers: `cufft\w*\.h`, names: "cufft.*", macros: "CUFFT_.*"},
	{Name: "cuSPARSE", Marker: "cusparse.h", headers: `cusparse\w*\.h`, names: "cusparse.*", macros: "CUSPARSE.*"},
	{Name: "cuSOLVER", Marker: "cusolverDn.h", headers: `cusolver\w*\.h`, names: "cusolver.*", macros: "CUSOLVER.*"},
	{Name: "NCCL", Marker: "nccl.h", headers: `nccl\.h`, names: "nccl.*", macros: "NCCL_.*"},
	{Name: "MPI", Marker: "mpi.h", headers: `mpi\.h`, names: "MPI_.*", macros: "O?MPI.*"},
	{Name: "Python", Marker: "pyport.h", headers: `Python\.h`, names: "Py[A-Z_].*", macros: "(PY|HAVE)_.*|Py.*"},
	{Name: "pybind11", Marker: "pybind11/pybind11.h", headers: "pybind11/.*", names: "pybind11|py", macros: "(PYBIND11|PY|HAVE)_.*|Py.*"},
	{Name: "nanobind", Marker: "nanobind/nanobind.h", headers: "nanobind/.*", names: "nanobind", macros: "(NB|PY|HAVE)_.*|Py.*"},
	{Name: "OpenGL", Marker: "GL/gl.h", headers: `GL/(gl|glu|glut|glew|glext|glx|freeglut)\.h|(EGL|GLES[23]|GLFW)/.*`, names: "E?GL[A-Z]*[a-z]+", macros: "E?GL(EW|UT|X|FW)?_.*"},
	{Name: "GoogleTest", Marker: "gtest/gtest.h", headers: "(gtest|gmock)/.*", macros: "(GTEST|EXPECT|ASSERT)_.*|TEST"},
}

const (
	cxxHeaders = `algorithm any array atomic barrier bit bitset cassert cctype cerrno cfenv cfloat charconv chrono cinttypes ciso646 climits clocale cmath
		codecvt compare complex concepts condition_variable coroutine csetjmp csignal cstdarg cstdbool cstddef cstdint cstdio cstdlib cstring ctime cuchar cwchar
		cwctype deque exception execution expected filesystem format forward_list fstream functional future initializer_list iomanip ios iosfwd iostream istream
		iterator latch limits list locale map memory memory_resource mutex new numbers numeric optional ostream print queue random ranges ratio regex
		semaphore set shared_mutex source_location span sstream stack stdexcept streambuf string string_view system_error thread tuple type_traits
		typeindex typeinfo unordered_map unordered_set utility valarray variant vector version`
	cHeaders = `alloca assert ctype cxxabi dirent dlfcn errno execinfo fcntl fenv float getopt glob inttypes libgen limits locale malloc math memory netdb
		omp poll pthread sched semaphore setjmp signal stdarg stdbool stddef stdint stdio stdlib string strings termios time unistd wchar
		immintrin x86intrin xmmintrin emmintrin`
)

func anyOf(words string) string { return strings.Join(strings.Fields(words), "|") }

// matches compiles a pattern on first use, since most commands need none.
func matches(pattern, text string) bool {
	if pattern == "" {
		return false
	}
	compiled, known := patterns.Load(pattern)
	if !known {
		compiled = regexp.MustCompile("^(?:" + pattern + ")$")
		patterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(text)
}

var patterns sync.Map

// Of returns the library that a header belongs to, or nil.
func Of(header string) *Library {
	if at := slices.IndexFunc(all, func(l *Library) bool { return matches(l.headers, header) }); at >= 0 {
		return all[at]
	}
	return nil
}

// Declares reports whether code that has this identifier uses the library.
func (l *Library) Declares(name string) bool { return matches(l.names, name) }

// MayDefine reports whether the library may have a macro of this name.
func (l *Library) MayDefine(macro string) bool { return matches(l.macros, macro) }

// Advice says how to get the library's headers.
func (l *Library) Advice() string {
	switch {
	case l.Setup != "":
		return "`kerf setup --with " + l.Setup + "` installs it"
	case l == PyTorch:
		return "activate a Python environment that has it, or run `pip install torch`"
	}
	return "install it, and name its folder with -I"
}

// IsNVIDIA reports whether a name, as -l takes it, is that of one of NVIDIA's libraries for a GPU.
func IsNVIDIA(name string) bool {
	return matches(`cuda|cudart\w*|cublas\w*|cudnn\w*|cufft\w*|curand\w*|cusolver\w*|cusparse\w*|cutensor\w*|cupti|nccl\w*|npp\w+|nvrtc\w*|nvJitLink\w*|nvjpeg\w*|nvidia-ml|nvToolsExt`, name)
}

// HeaderOf returns the header of such a library, or "".
func HeaderOf(name string) string {
	return map[string]string{"cublas": "cublas_v2.h", "cublasLt": "cublasLt.h", "cudnn": "cudnn.h", "cufft": "cufft.h", "curand": "curand.h", "cusparse": "cusparse.h"}[name]
}
