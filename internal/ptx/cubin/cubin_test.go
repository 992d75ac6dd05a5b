package cubin_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
	"kerf/internal/testkit/kerftest"
)

const source = `struct Empty {};
struct Settings { char on; double gain; int unused; short step; };
struct Table { int entries[4]; };
extern "C" __global__ void scale(double* y, Empty, Settings s, int n, const __grid_constant__ Table table) {
  if (threadIdx.x >= n) return;
  y[threadIdx.x * s.step] *= s.on ? s.gain : 2;
}
extern "C" __global__ void pick(int* y, const __grid_constant__ Table table) { *y = table.entries[threadIdx.x] + table.entries[0]; }
`

// fatbin builds the source for two cards. LZ4 is nvcc's choice for speed, and Zstandard for size.
func fatbin(t *testing.T, options ...string) []cubin.Packed {
	nvcc, dir := kerftest.NVCC(t), t.TempDir()
	if nvcc == "" {
		t.Skip("there is no nvcc")
	}
	if err := os.WriteFile(filepath.Join(dir, "k.cu"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(nvcc, append(options, "-fatbin", "-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]", "k.cu")...)
	command.Dir = dir
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	file, _ := os.ReadFile(filepath.Join(dir, "k.fatbin"))
	parts, isFatbin := cubin.ReadFatbin(bytes.NewReader(file), 0, func(cubin.Part) bool { return true })
	if !isFatbin || len(parts) != 3 {
		t.Fatalf("%v: %d parts", options, len(parts))
	}
	return parts
}

func TestWhatAFatbinHolds(t *testing.T) {
	for _, mode := range []string{"speed", "size"} {
		for _, part := range fatbin(t, "-lineinfo", "-Xfatbin=-compress-all", "--compress-mode="+mode) {
			if part.CompressedBytes == 0 {
				t.Errorf("%s: a part is not compressed", mode)
			}
			text := part.Unpack()
			if part.Kind == cubin.CubinPart {
				file, err := cubin.Open(text)
				if err != nil {
					t.Fatal(err)
				}
				checkBytesRead(t, file, "scale", "rrrrrrrr . r.......rrrrrrrr....rr.. rrrr rrrrrrrrrrrrrrrr")
				checkBytesRead(t, file, "pick", "rrrrrrrr rrrrrrrrrrrrrrrr")
				text = file.PTX()
			}
			checkLineOfStore(t, text)
		}
	}
}

func checkBytesRead(t *testing.T, file *cubin.File, kernel, want string) {
	var marks []string
	for _, param := range file.ParamBytesRead(kernel) {
		mark := ""
		for _, read := range param {
			mark += map[bool]string{true: "r", false: "."}[read]
		}
		marks = append(marks, mark)
	}
	if got := strings.Join(marks, " "); got != want {
		t.Errorf("the bytes read are\n%s, want\n%s", got, want)
	}
}

func checkLineOfStore(t *testing.T, text []byte) {
	module, err := ptx.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, in := range module.Functions["scale"].Body {
		if in.Opcode == "st" && in.Loc != nil && in.Loc.Line == 6 && filepath.Base(module.Files[in.Loc.File]) == "k.cu" {
			return
		}
	}
	t.Errorf("no store is at k.cu:6 in\n%s", text)
}
