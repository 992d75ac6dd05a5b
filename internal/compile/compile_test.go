package compile

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/source"
	"kerf/internal/device/nvidia/nvrtc"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/testkit/procfs"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	os.Exit(m.Run())
}

func start(t *testing.T, target Target) (*Compiler, *Pool) {
	pool := &Pool{}
	c, err := New(workspace.Workspace{}, pool, kerftest.Toolkit(t), target, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
		pool.Close()
	})
	return c, pool
}

func load(t *testing.T, dir string, files ...string) *source.Tree {
	for i := 0; i < len(files); i += 2 {
		os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o666)
	}
	tree, err := source.Load(workspace.Workspace{}, filepath.Join(dir, "k.cu"), source.Search{})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func build(t *testing.T, c *Compiler, unit Unit) *Binary {
	t.Helper()
	b, err := c.Submit([]Unit{unit})[0].Wait(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestInstancesShareAProgramButFailAlone(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	c, _ := start(t, Target{CC: 90})
	tree := load(t, t.TempDir(), "k.cu", "template <int N> __global__ void k(int* y) { static_assert(N != 5); *y = N; }")
	for _, first := range []int{0, 4} {
		var units []Unit
		for n := range 4 {
			units = append(units, Unit{Source: tree, Kernels: []string{fmt.Sprintf("k<%d>", first+n)}})
		}
		images := map[string]bool{}
		for n, pending := range c.Submit(units) {
			b, err := pending.Wait(t.Context())
			if (err != nil) != (first+n == 5) {
				t.Fatalf("k<%d>: %v", first+n, err)
			} else if err == nil {
				images[b.Hash] = true
			}
		}
		if first == 0 && len(images) != 1 {
			t.Errorf("four instances made %d images", len(images))
		}
	}
}

func TestCacheIsKeyedOnAllThatMatters(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	dir := t.TempDir()
	tree := load(t, dir, "k.cu", "#include \"a.h\"\n__global__ void k(float* y) { *y = A + B / y[1]; }", "a.h", `#include "b.h"`, "b.h", "#define B 1")
	unit := Unit{Source: tree, Defines: []Define{{"A", "1"}}, Kernels: []string{"k"}}
	hopper := Target{CC: 90, PTX: true}
	compile := func(target Target, unit Unit) (image []byte, cached bool) {
		c, pool := start(t, target)
		defer c.Close() // waits for the cache to be written
		return build(t, c, unit).Image, len(pool.idle) == 0
	}
	first, _ := compile(hopper, unit)
	if !bytes.Contains(first, []byte(".target sm_90a")) {
		t.Errorf("Hopper did not get sm_90a:\n%s", first)
	}
	if again, cached := compile(hopper, unit); !cached || !bytes.Equal(again, first) {
		t.Error("the second compile did not come from the cache")
	}
	differs := func(what string, target Target, unit Unit) {
		if image, cached := compile(target, unit); cached || bytes.Equal(image, first) {
			t.Errorf("another %s gave the old binary", what)
		}
	}
	differs("architecture", Target{CC: 80, PTX: true}, unit)
	differs("macro", hopper, Unit{Source: tree, Defines: []Define{{"A", "2"}}, Kernels: unit.Kernels})
	differs("option", hopper, Unit{Source: tree, Defines: unit.Defines, Kernels: unit.Kernels, Options: []string{"-use_fast_math"}})
	unit.Source = load(t, dir, "b.h", "#define B 2")
	differs("nested header", hopper, unit)

	c, pool := start(t, hopper)
	c.identity += " upgraded"
	build(t, c, unit)
	if len(pool.idle) == 0 {
		t.Error("another compiler used the old binary")
	}
}

func TestPrecompiledHeadersHoldNothingOfTheUsers(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	c, pool := start(t, Target{CC: 90, PTX: true})
	dir := t.TempDir()
	for step := range 4 {
		tree := load(t, dir, "k.cu", "#include <cooperative_groups.h>\n#include \"a.h\"\n__global__ void k(int* y) { *y = T + LOCAL; }", "a.h", fmt.Sprint("#define LOCAL ", 1000*step))
		image := build(t, c, Unit{Source: tree, Defines: []Define{{"T", fmt.Sprint(70000 + step)}}}).Image
		if want := fmt.Sprint(70000 + 1001*step); !bytes.Contains(image, []byte(want)) {
			t.Fatalf("step %d stores no %s", step, want)
		}
	}
	if files, _ := filepath.Glob(pool.idle[0].scratch.Path() + "/pch/*"); len(files) != 1 && c.kit.AtLeast(12, 8) {
		t.Errorf("the worker holds %d precompiled headers, want 1", len(files))
	}
}

func TestACrashCostsOneUnit(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	c, _ := start(t, Target{CC: 90})
	slow := "#define T(x) x x x x\n__global__ void k(float* y) { T(T(T(T(T(T(T(*y = tanf(*y);))))))) }"
	pending := c.Submit([]Unit{{Source: load(t, t.TempDir(), "k.cu", slow)}})[0]
	for len(procfs.Workers(os.Getpid(), workerRole)) == 0 {
		time.Sleep(time.Millisecond)
	}
	syscall.Kill(procfs.Workers(os.Getpid(), workerRole)[0], syscall.SIGKILL)
	if _, err := pending.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), "the compiler crashed") {
		t.Errorf("got %v", err)
	}
	build(t, c, Unit{Source: load(t, t.TempDir(), "k.cu", "__global__ void k() {}")})
}

func TestTexturesAndRuntimeTypesNeedNoInclude(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	c, _ := start(t, Target{CC: 90})
	for text, unit := range map[string]Unit{
		"__global__ void k(float* y, unsigned long long t) { *y = tex1Dfetch<float>(t, 0); }": {Kernels: []string{"k"}},
		"__global__ void k(HANDLE) {}":               {Kernels: []string{"k"}, Defines: []Define{{"HANDLE", "cudaTextureObject_t"}}},
		"template <class T> __global__ void k(T) {}": {Kernels: []string{"k<cudaError_t>"}},
	} {
		unit.Source = load(t, t.TempDir(), "k.cu", text)
		build(t, c, unit)
	}
}

func TestOnlyAVariableInUseMakesAnImageStateful(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	c, _ := start(t, Target{CC: 90})
	for text, stateful := range map[string]bool{
		"constexpr int WIDTH = 4; __global__ void k(int* y) { *y = WIDTH; }":                     false,
		"__device__ int spare[2][3] = {1}; __global__ void k(int* y) { *y = 1; }":                false,
		"__device__ int runs[2][3] = {1}; __global__ void k(int* y) { *y = runs[1][*y]++; }":     true,
		"__global__ void k(int* y) { static int runs; *y = runs++; }":                            true,
		"__device__ int runs, *at = &runs; __global__ void k(int* y) { *y = atomicAdd(at, 1); }": true,
	} {
		if got := build(t, c, Unit{Source: load(t, t.TempDir(), "k.cu", text), Kernels: []string{"k"}}).Stateful; got != stateful {
			t.Errorf("stateful is %t for %s", got, text)
		}
	}
}

func TestAHeadStartChangesNothing(t *testing.T) {
	plain, _ := start(t, Target{CC: 90})
	resident, pool := start(t, Target{CC: 90})
	plain.cache.dir, resident.cache.dir, pool.Anticipate = t.TempDir(), t.TempDir(), true
	dir := t.TempDir()
	for step, value := range []string{"1", "2", "unknown", "3", "int(4.5f) / 0", "5", "6"} {
		text := "#include <cuda_fp16.h>\n#include \"a.h\"\n__global__ void k(int* y) { *y = __LINE__ + LOCAL + " + value + "; }"
		unit := Unit{Source: load(t, dir, "k.cu", text, "a.h", fmt.Sprint("#define LOCAL ", step)), Kernels: []string{"k"}, Options: []string{"-lineinfo"}}
		if step == 5 {
			unit.Options = nil
		}
		want, wantErr := plain.Submit([]Unit{unit})[0].Wait(t.Context())
		got, gotErr := resident.Submit([]Unit{unit})[0].Wait(t.Context())
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotErr, wantErr) {
			t.Errorf("with %s: the binary or the error differs: %v, want %v", value, gotErr, wantErr)
		}
		pool.background.Wait()
	}
}

func TestAHeadStartIsUsed(t *testing.T) {
	c, _ := start(t, Target{CC: 90, PTX: true})
	compiler, err := nvrtc.Open(c.kit.NVRTC)
	if err != nil {
		t.Fatal(err)
	}
	r := c.prepare(Unit{Source: load(t, t.TempDir(), "k.cu", "__global__ void k(int* y) { *y = 4242; }")}).main
	other := r
	other.Program.Name += "2"
	for finisher, want := range map[*request]bool{&r: true, &other: false} {
		h := beginHeadStart(&r, t.TempDir(), func(p nvrtc.Program) nvrtcOutput { return nvrtcOutput{Output: compiler.Compile(p)} })
		if h == nil {
			t.Skip("this file system has no leases")
		}
		time.Sleep(200 * time.Millisecond)
		if out := h.finish(finisher); out.OK != want || bytes.Contains(out.PTX, []byte("4242")) != want {
			t.Errorf("OK is %v, want %v: %s", out.OK, want, out.Log)
		}
	}
}

func TestCubinGivesSizes(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	c, _ := start(t, Target{CC: 90})
	dir := t.TempDir()
	cubin := build(t, c, Unit{Source: load(t, dir, "k.cu", "namespace a { __global__ void k(float*, char, double2) {} }")}).Image
	os.WriteFile(dir+"/k.cubin", cubin, 0o666)
	tree, _ := source.Load(workspace.Workspace{}, dir+"/k.cubin", source.Search{})
	if got := build(t, c, Unit{Source: tree, Kernels: []string{"a::k"}}).Kernels["a::k"].Params; fmt.Sprint(got) != fmt.Sprint([]Param{{Size: 8}, {Size: 1}, {Size: 16}}) {
		t.Errorf("got %v", got)
	}
}

func TestCacheIsBoundedAndNeverWrong(t *testing.T) {
	t.Setenv("KERF_CACHE", t.TempDir())
	t.Setenv("KERF_CACHE_MB", "2")
	binary := func(n int) entry {
		return entry{Binary: &Binary{Hash: hash("image", n), Image: bytes.Repeat([]byte{byte(n)}, 20000)}}
	}
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			c, _ := openCache(workspace.Workspace{})
			for n := range 300 {
				c.store(hash(n), binary(n))
				if b := c.load(hash(n / 2)); b != nil && !bytes.Equal(b.Image, binary(n/2).Image) {
					t.Errorf("entry %d came back changed", n/2)
				}
			}
		})
	}
	writers.Wait()
	var total int64
	filepath.Walk(CacheDir(workspace.Workspace{}), func(_ string, info fs.FileInfo, _ error) error {
		if !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	if total > 2<<20 || total < 1<<20 {
		t.Errorf("the cache holds %d bytes", total)
	}

	c, _ := openCache(workspace.Workspace{})
	c.store(hash(7), binary(7))
	if c.load(hash(7)) == nil {
		t.Fatal("the newest entry is missing")
	}
	os.Truncate(c.path(binary(7).Hash), 10000)
	if c, _ = openCache(workspace.Workspace{}); c.load(hash(7)) != nil {
		t.Error("half an image was served")
	}
}
