// Package kerftest gives tests the real compiler and, where asked for, the real GPU.
package kerftest

import (
	"flag"
	"os"
	"sync"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/device/nvidia/nvrtc"

	"pgregory.net/rapid"
)

var find = sync.OnceValues(func() (*toolkit.Toolkit, error) { return toolkit.Find(workspace.Workspace{}, toolkit.Need{}) })

// Toolkit returns this machine's toolkit. Without one the test fails.
func Toolkit(t testing.TB) *toolkit.Toolkit {
	t.Helper()
	kit, err := find()
	if err != nil {
		t.Fatal(err)
	}
	return kit
}

// NVCC returns the path of nvcc, or "". Under KERF_TEST_NVCC=1 the test fails without it.
func NVCC(t testing.TB) string {
	t.Helper()
	path := Toolkit(t).NVCC()
	if path == "" && os.Getenv("KERF_TEST_NVCC") == "1" {
		t.Fatal("KERF_TEST_NVCC=1, but there is no nvcc")
	}
	return path
}

var findTile = sync.OnceValues(func() (*toolkit.Toolkit, error) { return toolkit.FindTile(workspace.Workspace{}) })

// Tile returns the toolkit for Tile kernels, or nil. Under KERF_TEST_TILE=1 the test fails without it.
func Tile(t testing.TB) *toolkit.Toolkit {
	t.Helper()
	kit, err := findTile()
	if err != nil && os.Getenv("KERF_TEST_TILE") == "1" {
		t.Fatal("KERF_TEST_TILE=1, but ", err)
	}
	return kit
}

// NVDisasm returns the path of nvdisasm, or "". Under KERF_TEST_SASS=1 the test fails without it.
func NVDisasm(t testing.TB) string {
	t.Helper()
	path, err := toolkit.FindNVDisasm(workspace.Workspace{})
	if err != nil && os.Getenv("KERF_TEST_SASS") == "1" {
		t.Fatal("KERF_TEST_SASS=1, but ", err)
	}
	return path
}

// PTX compiles source as it is, without kerf's versions of the standard headers, for the emulator's architecture.
func PTX(t testing.TB, source string, options ...string) []byte {
	t.Helper()
	kit := Toolkit(t)
	compiler, err := nvrtc.Open(kit.NVRTC)
	if err != nil {
		t.Fatal(err)
	}
	options = append([]string{"-arch=compute_90a", "-lineinfo"}, options...)
	for _, dir := range kit.Includes {
		options = append(options, "-I"+dir)
	}
	out := compiler.Compile(nvrtc.Program{Name: "test.cu", Source: source, Options: options})
	if !out.OK {
		t.Fatal(out.Log)
	}
	return out.PTX
}

// RunWithOwnCache is for a TestMain: it keeps the tests out of the user's compile cache.
func RunWithOwnCache(m *testing.M) {
	cache, err := os.MkdirTemp("", "kerf-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("KERF_CACHE", cache)
	m.Run()
}

// Property checks a property from a fixed seed, unless -rapid.seed gives another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, property)
}

// WantGPU reports whether KERF_TEST_GPU=1 asks for the tests that need a card.
func WantGPU() bool { return os.Getenv("KERF_TEST_GPU") == "1" }

// GPU opens the first card for the calling goroutine. The test is skipped unless
// WantGPU, and then fails if there is no card.
func GPU(t testing.TB) device.Device {
	t.Helper()
	if !WantGPU() {
		t.Skip("set KERF_TEST_GPU=1 to run this on a GPU")
	}
	card, err := gpu.Open(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := card.Close(); err != nil {
			t.Error(err)
		}
	})
	return card
}
