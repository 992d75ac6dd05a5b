package compile

import (
	"bytes"
	"testing"

	"kerf/internal/compile/source"
	"kerf/internal/testkit/kerftest"
)

func TestBothBackEndsGiveATileCubin(t *testing.T) {
	if kerftest.Tile(t) == nil {
		t.Skip("it needs `kerf setup --tile`")
	}
	t.Setenv("KERF_CACHE", t.TempDir())
	t.Setenv("CUDA_ROOT", t.TempDir()) // tileiras must not look for its libraries there
	c, _ := start(t, Target{CC: 90, PTX: true})
	tree := load(t, t.TempDir(), "k.cu", "__tile__ float gain[1];\nstatic __tile_global__ void put(float* y, short n) { y[n] = gain[0]; }")
	for _, backend := range []string{"nvrtc", "nvcc"} {
		b := build(t, c, Unit{Source: tree, Compiler: backend, Tile: true, Options: []string{"-Xtileiras", "--lineinfo", "-lineinfo"}, Kernels: []string{"put"}, Symbols: []string{"gain"}})
		if k := b.Kernels["put"]; k.Symbol != "_Z3putPfs" || len(k.Params) != 2 || k.Params[1].Type != "short" || b.Symbols["gain"] != "gain" {
			t.Errorf("%s: %+v, %v", backend, k, b.Symbols)
		}
		if !bytes.Contains(b.Image, []byte(".debug_line")) {
			t.Errorf("%s: the option did not reach tileiras", backend)
		}
		// As a source in its turn, it is still known for what it is.
		cubin := &source.Tree{Path: "k.cubin", Kind: source.Cubin, Text: string(b.Image), Digest: b.Hash}
		if k := build(t, c, Unit{Source: cubin, Kernels: []string{"put"}}).Kernels["put"]; !cubin.IsTile("put") || len(k.Params) != 2 || k.Params[1].Size != 2 {
			t.Errorf("%s: its cubin has %+v", backend, k)
		}
	}
}
