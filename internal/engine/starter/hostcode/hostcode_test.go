package hostcode

import (
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
	"kerf/internal/compile/source/outline"
	"kerf/internal/device"
	"kerf/internal/engine/starter/formula"
	"kerf/internal/spec/expr"
)

// Each case is host code, and the grid of its launch. A variable that the code gives a value has that after a colon.
var cases = [][2]string{
	{`void f(int n) { k<<<(n + 255) / 256, 1>>>(); }`, "ceil_div(n, 256)"},
	{`void f(int n) { k<<<ceil((float)n / 8), 1>>>(); }`, "ceil_div(n, 8)"},
	{`void f(int n) { int g = n; g *= 2; g += 1; k<<<g >> 1, 1>>>(); }`, "(n * 2 + 1) >> 1"},
	{`void f(int n) { dim3 g; g.y = n / (n - 3); k<<<g, 1>>>(); }`, "1, n // (n - 3)"},
	{`void f(int n) { dim3 b(4, 4), g(n, 2); k<<<g, b>>>(); }`, "n, 2"},
	{`void f(int a, int b) { k<<<{a > b ? a : b, std::min(a, 4), 1}, 1>>>(); }`, "a if a > b else b, min(a, 4)"},
	{`void f(int n) { int g = 7; if (n) { g = atoi(x); } k<<<g, 1>>>(); }`, "g:7"},
	{`void f(int n) { int g = -1; if (n) g = n * 3; k<<<g, 1>>>(); }`, "n * 3"},
	{`void f(int n) { { int n = 5; } k<<<n, 1>>>(); } int main() { int size = 1 << 10; f(size); }`, "n:1024"},
	{`void f(int c) { switch (c) { case 2: other(); break; case 8: k<<<c, 1>>>(); } }`, "c:8"},
	{`int sms = 0; void s() { sms = prop.multiProcessorCount; } void f() { k<<<2 * sms, 1>>>(); }`, "2 * device.sms"},
	{`void f() { int n; cudaDeviceGetAttribute(&n, cudaDevAttrMultiProcessorCount, 0); k<<<n, 1>>>(); }`, "device.sms"},
	{`void f(Tensor x) { int b = x.size(0); auto y = torch::zeros({b, 3}); k<<<y.numel(), 1>>>(); }`, "b * 3"},
	{`dim3 g(int n) { int m = n + 1; return dim3(m, 2); } void f(int n) { auto p = k; p<<<g(n), 1>>>(); }`, "n + 1, 2"},
	{`void f() { int a = 2, g = 7, b; auto p = h<a, g, b>; k<<<g, 1>>>(); }`, "g:7"},
	{`void f(int n) { auto p = n ? other : k; p<<<n, 1>>>(); }`, "n"},
	{`template <int G> void f(int) { k<<<G, 1>>>(); } template void f<9>(int);`, "G:9"},
	{`void f(int n) { f(n + 1); k<<<unknown(n), 1>>>(); }`, ""},
}

func launchesIn(path, host string) (launches []*Launch) {
	program := outline.Read(source.FromText(workspace.Workspace{}, path, "__global__ void k(int = 0) {}\n"+host, source.Search{}), nil)
	for _, k := range program.Kernels(path) {
		for _, use := range program.Launches(k) {
			launches = append(launches, NewReader(program, device.Info{}).Launch(use))
		}
	}
	return launches
}

func spell(e *formula.Expr) string {
	return e.Spell(func(v *formula.Var) bool { return v.Definition != nil })
}

func TestGrids(t *testing.T) {
	for _, c := range cases {
		var sides []string
		for _, side := range launchesIn("k.cu", c[0])[0].Grid {
			text := spell(side)
			if side.Var != nil && side.Var.Given != nil {
				text += ":" + formula.Numeral(side.Var.Given[0], false)
			}
			sides = append(sides, text)
		}
		if got := strings.Join(sides, ", "); got != c[1] {
			t.Errorf("%s\ngot %s, want %s", c[0], got, c[1])
		}
	}
}

func FuzzLaunch(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0])
	}
	path := filepath.Join(f.TempDir(), "k.cu")
	f.Fuzz(func(t *testing.T, host string) {
		if strings.Contains(host, "include") {
			t.Skip("it could name any file")
		}
		for _, l := range launchesIn(path, host) {
			l.Number(0, "x")
			l.Pointee(0)
			l.Instance().Text(0)
			l.TensorSize(0, 1)
			for _, side := range l.Grid {
				for _, v := range formula.Leaves(side) {
					v.Name = "v"
				}
				if _, err := expr.Parse(spell(side)); err != nil {
					t.Errorf("%s is no expression of a spec: %v", spell(side), err)
				}
			}
		}
	})
}
