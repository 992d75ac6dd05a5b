package source

import (
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
)

const sample = `#ifndef N
#define N 4 // four
#endif
namespace a { template <typename T, int M = (N > 2), bool = true>
__global__ void __launch_bounds__(64, 2) k(const Pair<T, int>* __restrict__ x, float y[], unsigned, int n = 3) { y[0] = R"x(")x"[1'0]; /* } */ }
}
`

func TestNumericDefaults(t *testing.T) {
	tree := FromText(workspace.Workspace{}, "k.cu", sample, Search{})
	if got := tree.NumericDefaults(); len(got) != 1 || got[0] != [2]string{"N", "4"} {
		t.Errorf("the defaults are %v", got)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(sample)
	f.Add("#if defined(A) \\\n|| __has_include(<b>)\n#undef C\n#endif\n'\\'' \"\\\n\" typedef int d; int main() { k<<<1, 1>>>(); }")
	path := filepath.Join(f.TempDir(), "k.cu")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") && strings.ContainsAny(text, "/.") {
			t.Skip("it could name any file")
		}
		if kept, bare := blank(text + "\n\n"); strings.Count(kept, "\n") != strings.Count(bare, "\n") {
			t.Errorf("the lines of %q and %q do not match", kept, bare)
		}
		tree := FromText(workspace.Workspace{}, path, text, Search{})
		tree.NumericDefaults()
	})
}
