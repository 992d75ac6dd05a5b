package outline

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
)

const sample = `#ifndef N
#define N 4 // four
#endif
#define RUN(suffix, ...) a::k##suffix<float, (N > 2)><<<dim3(1, 2), N>>>(__VA_ARGS__)
namespace a { template <typename T, int M = (N > 2), bool = true>
__global__ void __launch_bounds__(W<64>{}.n, 2) k1(const Pair<T, int>* __restrict__ x, float y[], unsigned, int n = 3) { y[0] = R"x(")x"[1'0]; /* } */ }
}
#if defined(N) && N * 2 < 8
__global__ void hidden() {}
#elif N == 4
extern "C" { __global__ void shown(void) {} }
#endif
typedef struct { int a, b[2]; float* p; } Args;
void host() {
  RUN(1, x, y, f<int, 2>(n));
  void* args[] = {(void*)&x, &y};
  cudaLaunchCooperativeKernel((void*)a::k1<int>, 3, 4, args, 0);
}
`

func TestRead(t *testing.T) {
	p := Read(source.FromText(workspace.Workspace{}, "k.cu", sample, source.Search{}), nil)
	var got []string
	for _, k := range p.Kernels("k.cu") {
		got = append(got, k.FullName())
		for _, d := range append(k.Template, k.Params...) {
			got = append(got, d.Name+"="+d.Default.String())
		}
		for _, l := range p.Launches(k) {
			got = append(got, fmt.Sprint(l.In.Body[l.At].Line, l.Template, l.Config, l.Args, l.Cooperative))
		}
	}
	for _, member := range p.Structs["Args"] {
		got = append(got, member.Name)
	}
	want := "a::k1 T= M=(4>2) =true x= y= = n=3 15 [float (4>2)] [dim3(1, 2) 4] [x y f<int, 2>(n)] false 17 [int] [3 4 0] [x y] true shown a b p"
	if got := strings.Join(got, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add("#define A(x) A(x) x x\n#else\nA(A(1)) struct { k<<<(>>>( template <")
	path := filepath.Join(f.TempDir(), "k.cu")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			t.Skip("it could name any file")
		}
		p := Read(source.FromText(workspace.Workspace{}, path, text, source.Search{}), nil)
		for _, k := range p.Kernels(path) {
			for _, l := range p.Launches(k) {
				if n := Parse(l.Config[0]); len(n.Code) > len(l.Config[0]) {
					t.Errorf("%s was read as %s", l.Config[0], n.Code)
				}
				p.Calls(l.In)
			}
		}
	})
}
