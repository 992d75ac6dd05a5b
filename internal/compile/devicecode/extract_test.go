package devicecode

import (
	"strings"
	"testing"

	"kerf/internal/compile/cpp"
)

type noHeaders struct{}

func (noHeaders) Open(cpp.Include) (*cpp.File, error) { return nil, nil }
func (noHeaders) InToolkit(string) bool               { return false }
func (noHeaders) StandIn(string) string               { return "" }

func extract(text string) (*Code, error) {
	p, err := Read(Setting{Headers: noHeaders{}, Major: 13, Arch: "90a", Standard: "17"}, &cpp.File{Path: "k.cu", Text: text})
	if err != nil {
		return nil, err
	}
	return p.Extract([]string{"k"})
}

const kernel = "\n__global__ void k(int* y) { *y = f(x); }\n"

// In each case, every word that starts with keep must stay, and every one that starts with drop must go.
var selections = []string{
	"__device__ int f(int) { return keep(); } __device__ int keep(); __device__ int drop(); __global__ void drop2() { f(1); }",
	"int f(float) { drop(); } int x = drop2; const int drop3 = 1; constexpr int f(int) { return keep; }",
	"typedef struct { int keep; } other, *x;",
	"template <class T> struct x { static const int v; }; template <> const int x<int>::v = keep; __device__ int f(x<int> a) { return a.v; }",
	"constexpr int n = keep; __constant__ int table[keep2]; __device__ void f(int) {\n#pragma unroll n\nasm(\"ld.const.u32 %0, [table];\"); }",
	"__device__ int LAUNCH_BOUNDS(drop) g(); __device__ int SOME_MACRO(1, a) f(int) { keep; } struct x { FIELDS_OF(keep2); };",
	"enum class drop { a }; enum { keep, x };",
	"const int keep = 1, x = 2; const int drop = max<a, x>();",
	"__constant__ float (*f)(float keep); __device__ int x __attribute__((aligned(keep2)));",
	"struct ALIGNED(16) x { int keep; void g() { drop(); } x() : a{1}, b(drop2) { drop3(); } virtual int keep2() { return drop4; } };",
	"struct x { int keep; }; struct drop : x {}; struct drop2 { x member; }; template <class T> using drop3 = A<T, x>;",
	"template <class T> __device__ int f(T); template <> int f<int>(int) { return keep; } template __device__ int f<drop>(drop);",
	"__device__ int f(int); int f(int) { return keep; }",
	"template <int N, bool B = N < 4> __device__ int f(A<(N > 1)>) { return keep; } void drop() {}",
	"struct x {}; __device__ void keep(x); __device__ int operator+(x, x) { keep2; } struct drop {}; __device__ int operator+(drop, drop);",
	"struct x {}; struct drop {}; namespace cub { template <> struct Traits<x> { int keep; }; template <> struct Traits<drop> {}; }",
	"int keep(int); using x = decltype(keep(1)); int drop(int);",
	"struct x { int keep() { return 1; } int drop(); }; template <class T> __device__ auto f(T t) -> decltype(t.keep());",
	"static_assert(keep % 4 == 0); struct drop {}; static_assert(sizeof(drop) == 1);",
	"CUTLASS_DEVICE int f(int) { return keep; } LIBRARY_MACRO(keep2); TORCH_LIBRARY(drop, m) { m.def(); }",
	"#define BOTH(n) __device__ int n(int) { return keep_##n; } void drop_##n() {}\nBOTH(f)\n#undef BOTH",
	"#include <cooperative_groups.h>\nnamespace drop = cooperative_groups; namespace x = keep; using namespace std::drop2; using std::drop3;",
	"#pragma pack(keep)\nvoid g() {\n#pragma omp drop\nfor (;;); }",
	"#ifdef __GNUC__\nvoid drop() {}\n#else\n__device__ void drop2() {}\n#endif\nvoid g() {\n#ifdef __clang__\nx = 1;\n#endif\n}",
	"extern \"C\" { namespace a::b { inline namespace v1 { const int x = keep; } } } void g() try { drop(); } catch (...) { drop2(); }",
}

func TestWhatIsKept(t *testing.T) {
	for _, text := range selections {
		code, err := extract(text + kernel)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		kept := map[string]bool{}
		for line := range strings.Lines(code.Text) {
			for _, token := range cpp.Split(line) {
				kept[token.Text] = kept[token.Text] || !strings.HasPrefix(line, "#define")
			}
		}
		for _, token := range cpp.Split(strings.ReplaceAll(text, "_##n", "_f")) {
			if word := token.Text; strings.HasPrefix(word, "keep") && !kept[word] || strings.HasPrefix(word, "drop") && kept[word] {
				t.Errorf("%s\nis wrong about %s:\n%s", text, word, code.Text)
			}
		}
	}
}

func TestDoubtsThatReachTheKernel(t *testing.T) {
	for text, want := range map[string]string{
		"#ifdef __CUDACC_RTC__\nconst int x = 1;\n#endif":                                          "k.cu:1 tests __CUDACC_RTC__",
		"#if __GNUC__ > 9\n__device__ int f(int);\n#endif":                                         "k.cu:1 tests __GNUC__",
		"#ifdef __clang__\n#define x 1\n#endif":                                                    "tests __clang__",
		"#ifdef __clang__\n__device__\n#endif\nint f(int);":                                        "tests __clang__",
		"#ifdef __clang__\n#define BOTH __device__\n#else\n#define BOTH\n#endif\nBOTH int f(int);": "tests __clang__",
		"struct x {\n#ifdef __clang__\nint more;\n#endif\n};":                                      "tests __clang__",
		"#ifdef __clang__\nusing namespace other;\n#endif":                                         "tests __clang__",
		"#ifdef __clang__\nnamespace other {\n#endif\nint a;\n#ifdef __clang__\n}\n#endif":         "tests __clang__",
		"#ifdef __clang__\n#pragma pack(1)\n#endif":                                                "tests __clang__",
		"#ifdef __clang__\n#define NDEBUG\n#endif\n#include <cassert>":                             "tests __clang__",
		"#ifdef __clang__\n#include <unknown.h>\n#endif":                                           "tests __clang__",
		"#include <torch/types.h>\n#if TORCH_VERSION_MAJOR > 1\nconst int x = 1;\n#endif":          "which the headers of PyTorch may define",
		"#include <sys/param.h>\n#ifndef MAX\n#define MAX 1\n#endif\nconst int x = MAX;":           "tests MAX",
		"#include <cerrno>\n#ifdef ENOENT\nconst int x = 1;\n#endif":                               "tests ENOENT",
		"#ifndef PATH_MAX\nconst int x = 1;\n#endif":                                               "tests PATH_MAX",
		"#if __has_include(<vector>)\nconst int x = 1;\n#endif":                                    "asks whether there is a vector",
		"const int x = __COUNTER__;":                                                               "__COUNTER__",
		"using x = std::complex<float>;":                                                           "std::complex",
		"#include <unknown.h>":                                                                     `k.cu:1: error: cannot open source file "unknown.h"`,
		"void g() { (] }":                                                                          "k.cu:1 has a declaration that kerf cannot read",
	} {
		if _, err := extract(text + kernel); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}

func FuzzExtract(f *testing.F) {
	for _, text := range selections {
		f.Add(text + kernel)
	}
	f.Add("#define F(a, ...) a##1 #a __VA_OPT__(,) , ##__VA_ARGS__\n#if defined(__A) || F(1) ? 1 : 2\nint F(x, y);\n#elif __has_include(<a>)\n#else\n#line 3\n#endif" + kernel)
	f.Fuzz(func(t *testing.T, text string) {
		if code, err := extract(text); err == nil && code == nil {
			t.Error("there is neither code nor a reason")
		}
	})
}
