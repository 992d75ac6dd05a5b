package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/engine/event"
)

// fakeUV lays out an empty toolkit of the release whose wheels it is asked for.
const fakeUV = `#!/bin/sh
PATH=/usr/bin:/bin
while [ "$1" != --target ]; do shift; done
case "$3" in *cu12*) v=12 m=9 ;; *) v=13 m=0 ;; esac
mkdir -p "$2/lib" "$2/include/crt" "$2/include/cuda/std" && cd "$2" &&
touch lib/libnvrtc.so.$v lib/libnvJitLink.so.$v lib/libnvrtc-builtins.so.$v.$m include/cuda_fp16.h include/crt/mma.h include/cuda/std/type_traits
`

func TestSetupCompletesPyTorchsWheels(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "XDG_DATA_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/bin")
	t.Setenv("PYTHONPATH", home+"/site")
	if _, err := toolkit.Find(workspace.Workspace{}, toolkit.Need{}); err == nil {
		t.Skip("this machine's own toolkit cannot be hidden")
	}
	create := func(name, text string) {
		path := filepath.Join(home, name)
		os.MkdirAll(filepath.Dir(path), 0o777)
		if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	says := func(parts Parts, want string) {
		t.Helper()
		var said strings.Builder
		err := Installer{Listen: func(e event.Event) { fmt.Fprintln(&said, e) }}.Install(t.Context(), parts, false)
		if err != nil || !strings.Contains(said.String(), want) {
			t.Errorf("%+v: want %q in %q; %v", parts, want, &said, err)
		}
	}
	for _, name := range []string{"cuda_nvrtc/lib/libnvrtc.so.12", "cuda_nvrtc/lib/libnvrtc-builtins.so.12.4", "nvjitlink/lib/libnvJitLink.so.12", "cuda_runtime/include/cuda_fp16.h"} {
		create("site/nvidia/"+name, "")
	}
	says(Parts{}, "none is on PATH; kerf will use CUDA 12.4")
	create("bin/uv", fakeUV)
	says(Parts{}, "installed CUDA 12.9")
	says(Parts{}, "CUDA 12.9 is in")
	says(Parts{Major: 13}, "installed CUDA 13.0")
	says(Parts{Major: 12}, "CUDA 12.9 is in")
}
