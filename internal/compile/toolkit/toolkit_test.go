package toolkit

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kerf/internal/base/workspace"
)

// bare hides this machine's toolkits and programs, and returns a folder that is on PATH.
func bare(t *testing.T) (bin string) {
	home, roots := t.TempDir(), systemRoots
	systemRoots = nil
	t.Cleanup(func() { systemRoots = roots })
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH", "XDG_DATA_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	if _, err := Find(workspace.Workspace{}, Need{}); err == nil {
		t.Skip("a toolkit among /usr/local's Python packages cannot be hidden")
	}
	return filepath.Join(home, "bin")
}

func create(t *testing.T, path, text string) {
	os.MkdirAll(filepath.Dir(path), 0o777)
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
}

func lay(t *testing.T, root, lib, include, major, minor string) {
	for _, name := range []string{"libnvrtc.so." + major, "libnvJitLink.so." + major, "libnvrtc-builtins.so." + major + "." + minor} {
		create(t, filepath.Join(root, lib, name), "")
	}
	for _, name := range []string{"cuda_fp16.h", "crt/mma.h", "cccl/cuda/std/type_traits"} {
		create(t, filepath.Join(root, include, name), "")
	}
}

func TestFindKnowsEachLayout(t *testing.T) {
	const site = "lib/python3.12/site-packages/nvidia/"
	for _, c := range []struct{ variable, lib, include, major string }{
		{"CUDA_HOME", "lib64", "include", "13"},
		{"CONDA_PREFIX", "targets/x86_64-linux/lib", "targets/x86_64-linux/include", "12"},
		{"VIRTUAL_ENV", site + "cu13/lib", site + "cu13/include", "13"},
		{"CONDA_PREFIX", site + "cuda_nvrtc/lib", site + "cuda_runtime/include", "12"},
	} {
		t.Run(c.variable+c.major, func(t *testing.T) {
			bare(t)
			root := filepath.Join(t.TempDir(), "with [odd] name")
			lay(t, root, c.lib, c.include, c.major, "4")
			t.Setenv(c.variable, root)
			if kit, err := Find(workspace.Workspace{}, Need{}); err != nil || kit.Version() != c.major+".4" || len(kit.Missing()) > 0 {
				t.Errorf("got %+v, %v", kit, err)
			}
			if _, err := Find(workspace.Workspace{}, Need{DriverMajor: 12}); (err == nil) != (c.major == "12") {
				t.Errorf("for a CUDA 12 driver: %v", err)
			}
		})
	}
}

// installer copies a toolkit to the folder after its flag, and then runs last.
func installer(t *testing.T, path, flag, last string) {
	whole := t.TempDir()
	lay(t, whole, "lib", "include", "13", "0")
	installerOf(t, whole, path, flag, last)
}

func installerOf(t *testing.T, whole, path, flag, last string) {
	create(t, path, "#!/bin/sh\nPATH=/usr/bin:/bin\nwhile [ \"$1\" != "+flag+" ]; do shift; done\ncp -r "+whole+" \"$2\"\n"+last+"\n")
}

func TestInstallFallsBackToConda(t *testing.T) {
	bin := bare(t)
	if _, err := Install(t.Context(), workspace.Workspace{}, Need{}, io.Discard); err == nil || !strings.Contains(err.Error(), "needs pip, uv, micromamba or conda") {
		t.Errorf("with no installer: %v", err)
	}
	installer(t, bin+"/pip", "--target", "exit 1")
	installer(t, bin+"/micromamba", "--prefix", "")
	if _, err := Install(t.Context(), workspace.Workspace{}, Need{}, io.Discard); err != nil {
		t.Fatal(err)
	}
	if kit, err := Find(workspace.Workspace{}, Need{}); err != nil || kit.Origin != "kerf setup" {
		t.Errorf("got %+v, %v", kit, err)
	}
}

func TestAPythonWithoutPip(t *testing.T) {
	bin := bare(t)
	create(t, bin+"/python3", "#!/bin/sh\necho 'No module named pip' >&2\nexit 1\n")
	const want = "needs pip, uv, micromamba or conda, and those on PATH failed: python3: No module named pip"
	if _, err := Install(t.Context(), workspace.Workspace{}, Need{}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("with no other installer: %v", err)
	}
	installer(t, bin+"/uv", "--target", "")
	if _, err := Install(t.Context(), workspace.Workspace{}, Need{}, io.Discard); err != nil {
		t.Errorf("with uv: %v", err)
	}
}

func TestInterruptedInstallLeavesNoToolkit(t *testing.T) {
	bin := bare(t)
	installer(t, bin+"/pip", "--target", "touch "+bin+"/copied; exec sleep 5")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && !isFile(bin+"/copied") {
			time.Sleep(time.Millisecond)
		}
		if kit, err := Find(workspace.Workspace{}, Need{}); err == nil {
			t.Errorf("found %s in the middle of the install", kit.Root)
		}
		interrupt()
	}()
	if _, err := Install(ctx, workspace.Workspace{}, Need{}, io.Discard); err != context.Canceled {
		t.Fatalf("got %v", err)
	}
	installer(t, bin+"/pip", "--target", "")
	if _, err := Install(t.Context(), workspace.Workspace{}, Need{}, io.Discard); err != nil {
		t.Error(err)
	}
}

func TestNVCCIsInstalledBesideAToolkit(t *testing.T) {
	for major, program := range map[string]string{"13": "pip --target", "12": "conda --prefix"} {
		t.Run(major, func(t *testing.T) {
			bin, root, packages := bare(t), t.TempDir(), t.TempDir()
			lay(t, root, "lib", "include", major, "0")
			t.Setenv("CUDA_HOME", root)
			kit, _ := Find(workspace.Workspace{}, Need{})
			create(t, packages+"/bin/nvcc", "")
			if major == "12" {
				installerOf(t, packages, bin+"/pip", "--target", "")
				if _, err := kit.InstallNVCC(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "wheels do not hold the program") {
					t.Errorf("with only pip: %v", err)
				}
			}
			name, flag, _ := strings.Cut(program, " ")
			installerOf(t, packages, bin+"/"+name, flag, "")
			before := kit.NVCC()
			path, err := kit.InstallNVCC(t.Context(), io.Discard)
			if after, _ := Find(workspace.Workspace{}, Need{}); err != nil || before != "" || path == "" || kit.NVCC() != path || after.Root != root {
				t.Errorf("nvcc was %q and is %q, not %q; the toolkit is in %s; %v", before, kit.NVCC(), path, after.Root, err)
			}
		})
	}
}

func TestAnNVCCOnPathMustSuit(t *testing.T) {
	bin, root := bare(t), t.TempDir()
	lay(t, root, "lib", "include", "12", "9")
	t.Setenv("CUDA_HOME", root)
	for _, c := range []struct {
		release string
		need    Need
		taken   bool
	}{
		{"11.5", Need{}, false},
		{"12.4", Need{DriverMajor: 12, CC: 80}, true},
		{"13.0", Need{DriverMajor: 12, CC: 80}, false},
		{"13.0", Need{DriverMajor: 13, CC: 80}, true},
		{"13.0", Need{DriverMajor: 13, CC: 70}, false},
		{"12.4", Need{DriverMajor: 13, CC: 120}, false},
	} {
		create(t, bin+"/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release "+c.release+", V"+c.release+".119'\n")
		if kit, err := Find(workspace.Workspace{}, c.need); err != nil || (kit.NVCC() != "") != c.taken {
			t.Errorf("%+v: got %+v, %v", c, kit, err)
		}
	}
}

func TestWhereNVDisasmIsFound(t *testing.T) {
	bin, root, packages := bare(t), t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin+"/programs")
	if _, err := FindNVDisasm(workspace.Workspace{}); err == nil || !strings.HasSuffix(err.Error(), "run `kerf setup --sass`") {
		t.Errorf("with none: %v", err)
	}
	finds := func(want string) {
		t.Helper()
		if got, err := FindNVDisasm(workspace.Workspace{}); got != want {
			t.Errorf("found %q, want %q: %v", got, want, err)
		}
	}
	create(t, bin+"/programs/nvdisasm", "")
	finds(bin + "/programs/nvdisasm")

	t.Setenv("CUDA_HOME", root)
	create(t, root+"/bin/nvdisasm", "")
	finds(root + "/bin/nvdisasm")

	create(t, packages+"/nvidia/cu13/bin/nvdisasm", "")
	installerOf(t, packages, bin+"/programs/pip", "--target", "")
	path, err := InstallNVDisasm(t.Context(), workspace.Workspace{}, io.Discard)
	if err != nil || path == "" {
		t.Fatalf("installed %q: %v", path, err)
	}
	finds(path)
}

func TestTileToolkitServesOnlyTile(t *testing.T) {
	bin, packages := bare(t), t.TempDir()
	installer(t, bin+"/pip", "--target", "")
	ordinary, _ := Install(t.Context(), workspace.Workspace{}, Need{}, io.Discard)
	want := "need CUDA 13.3 or later, and this machine has 13.0 in " + ordinary.Root + ": run `kerf setup --tile`"
	if _, err := FindTile(workspace.Workspace{}); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
	lay(t, packages, "lib", "include", "13", "3")
	installerOf(t, packages, bin+"/pip", "--target", "")
	if _, err := InstallTile(t.Context(), workspace.Workspace{}, io.Discard); err == nil {
		t.Error("a toolkit without tileiras was taken")
	}
	create(t, packages+"/bin/tileiras", "")
	create(t, packages+"/include/crt/cuda_tile.h", "")
	if _, err := InstallTile(t.Context(), workspace.Workspace{}, io.Discard); err != nil {
		t.Fatal(err)
	}
	tile, _ := FindTile(workspace.Workspace{})
	if kit, _ := Find(workspace.Workspace{}, Need{}); tile.Version() != "13.3" || kit.Root != ordinary.Root {
		t.Errorf("Tile kernels get %s, and others %s", tile.Root, kit.Root)
	}
}

func TestALibraryIsFoundOnceInstalled(t *testing.T) {
	bin, root, packages := bare(t), t.TempDir(), t.TempDir()
	lay(t, root, "lib", "include", "13", "0")
	t.Setenv("CUDA_HOME", root)
	kit, _ := Find(workspace.Workspace{}, Need{})
	installerOf(t, packages, bin+"/pip", "--target", "")
	if _, err := kit.InstallLibrary(t.Context(), "curand", io.Discard); err == nil || kit.LibraryDir("curand") != "" {
		t.Errorf("an installer that left no headers gave %v", err)
	}
	create(t, packages+"/nvidia/cu13/include/curand_kernel.h", "")
	dir, err := kit.InstallLibrary(t.Context(), "curand", io.Discard)
	found := kit.FindLibraries(workspace.Workspace{}, []string{"vector", "curand_kernel.h", "torch/extension.h"})
	if got := kit.With(found).Header("curand_kernel.h"); err != nil || !strings.HasSuffix(got, filepath.Base(dir)+"/nvidia/cu13/include/curand_kernel.h") {
		t.Errorf("found %q in %s: %v", got, dir, err)
	}
}
