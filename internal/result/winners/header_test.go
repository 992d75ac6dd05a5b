package winners

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/device/cpu"
	"kerf/internal/result"
	"kerf/internal/spec/space"
	"kerf/internal/spec/tomlspec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run compiles the table's header with a main of this body, and returns what that prints.
func run(t *testing.T, table *Table, body string) string {
	t.Helper()
	var source bytes.Buffer
	source.WriteString("#define BLOCK 7\n#include <cstdio>\n")
	if err := table.WriteHeader(&source, "1 st"); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(&source, "static_assert(BLOCK == 7, \"\");\n#undef BLOCK\nusing namespace kerf_1_st;\nint main() {\n%s\n}\n", body)
	program := filepath.Join(t.TempDir(), "main")
	os.WriteFile(program+".h", bytes.Replace(source.Bytes(), []byte("#pragma once"), nil, 1), 0o666)
	if log, err := exec.Command("c++", "-std=c++14", "-Wall", "-Wextra", "-Werror", "-xc++", program+".h", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, log, &source)
	}
	return string(must(exec.Command(program).Output()))
}

func point(pairs ...any) (p space.Point) {
	for pair := range slices.Chunk(pairs, 2) {
		if n, ok := pair[1].(int); ok {
			pair[1] = int64(n)
		}
		p = append(p, space.Binding{Name: pair[0].(string), Value: pair[1]})
	}
	return p
}

func winner(problem, params space.Point) result.Winner {
	return result.Winner{Result: &result.Result{Problem: problem, Params: params, Status: result.OK, Time: &result.Time{Median: 1}}}
}

const intricate = `source = "k.cu"
require = ["rows % BLOCK == 0 or BLOCK < 64"]
problem = { rows = 64, int = 3 }
params = { BLOCK = 1, WIDE = true }
[let]
tiles = "max(ceil_div(rows, BLOCK), 2, int) + (rows - 900) // 7 % 5"
[buffers]
x = { type = "f32", size = "rows * int" }
[[launch]]
kernel = "k<{BLOCK}>"
grid = ["min(tiles, blocks_per_sm * device.sms)", "abs(int - 9) + 1", "2**(int % 3) if WIDE else 1 << int % 2"]
block = "BLOCK / 2"
shared = "len(x) & 255 | (0 < int < 5 and 256)"
args = []
[[launch]]
when = "not WIDE and rows % 3"
kernel = "tail"
grid = 2
block = [1, "-(-rows // 1000)"]
cluster = 2
args = []
`

func TestLaunchesAreTheSpecsAtAnySize(t *testing.T) {
	table := &Table{Device: cpu.Describe(cpu.DefaultCC), Spec: must(tomlspec.Parse(workspace.Workspace{}, "k.toml", intricate)), Winners: []result.Winner{
		winner(point("rows", 64, "int", 3), point("BLOCK", 32, "WIDE", false)),
		winner(point("rows", 65536, "int", 3), point("BLOCK", 128, "WIDE", true)),
	}}
	var body, want strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		rows, other, resident := 1+random.IntN(300)*[]int{1, 128, 129}[random.IntN(3)]+127, 1+random.IntN(12), 1+random.IntN(4)
		fmt.Fprintf(&body, "{ constexpr auto all = launches(%d, %d, {132, %d}); for (int i = 0; i < all.count; i++) { const Launch l = all.at[i];", rows, other, resident)
		body.WriteString(`printf("%s [%u %u %u] [%u %u %u] %u %u\n", l.kernel, l.grid.x, l.grid.y, l.grid.z, l.block.x, l.block.y, l.block.z, l.cluster.x, l.shared_bytes); } }` + "\n")
		chosen := table.Winners[0]
		if rows > 2048 && rows%128 == 0 { // nearer the larger, and valid for its winner
			chosen = table.Winners[1]
		}
		for _, l := range must(table.Spec.Plan(table.Device, point("rows", rows, "int", other), chosen.Params)).Launches {
			fmt.Fprintln(&want, l.Kernel, l.Shape.Grids[min(resident, len(l.Shape.Grids))-1], l.Shape.Block, max(l.Shape.Cluster[0], 1), l.Shape.Shared)
		}
	}
	if got := run(t, table, body.String()); got != want.String() || !strings.Contains(got, "k<128>") || !strings.Contains(got, "tail") {
		t.Errorf("got\n%s\nwant\n%s", got, &want)
	}
}

func TestAWinnerIsTiedToWhatWasCompiledIn(t *testing.T) {
	for _, launch := range []string{"kernel = 'k<{n}>'\ngrid = 'n'", "kernel = 'k'\ngrid = 'int((n * n) ** 0.5)'"} {
		text := "source = 'k.cu'\nproblem = { n = 8, kind = ['a'] }\nparams.NAME = ['x']\n[[launch]]\nblock = 1\nargs = []\n" + launch
		table := &Table{Device: cpu.Describe(cpu.DefaultCC), Spec: must(tomlspec.Parse(workspace.Workspace{}, "k.toml", text)), Winners: []result.Winner{
			winner(point("n", 8, "kind", "a"), point("NAME", "é\"\\??/ */")),
			winner(point("n", 8, "kind", "ab"), point("NAME", 1.5)),
		}}
		table.Device.Name = "card \\\n#error"
		got := run(t, table, `printf("%d %d %d %d %u %s %s", pick(8, "a"), pick(8, "ab"), pick(9, "a"), pick(8, ""), launches(8, "a").at[0].grid.x, configs[0].NAME, configs[1].NAME);`)
		if want := "0 1 -1 -1 8 é\"\\??/ */ 1.5"; got != want {
			t.Errorf("%s: got %s, want %s", launch, got, want)
		}
	}
}
