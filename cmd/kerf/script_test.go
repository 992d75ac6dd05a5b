package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(withSharedCache{m}, map[string]func(){"kerf": main, "QuickRunCUDA": main})
}

// sharedCache spares each test from compiling kerf's own kernels again. A test of the cache sets its own.
var sharedCache string

type withSharedCache struct{ *testing.M }

func (m withSharedCache) Run() int {
	var err error
	if sharedCache, err = os.MkdirTemp("", "kerf-test-cache-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(sharedCache)
	return m.M.Run()
}

// environment gives kerf this machine's toolkit, and hides its server, and its GPU unless KERF_TEST_GPU=1.
func environment(t *testing.T) []string {
	variables := []string{"CUDA_HOME=" + kerftest.Toolkit(t).Root, "KERF_CACHE=" + sharedCache, "KERF_DENY=clocks,managed",
		"KERF_SOCKET=" + filepath.Join(t.TempDir(), "s")}
	// A script has no home, where `kerf setup` may have put these.
	if tile := kerftest.Tile(t); tile != nil {
		variables = append(variables, "CUDA_PATH="+tile.Root)
	}
	var folders string
	for _, program := range []string{kerftest.NVCC(t), kerftest.NVDisasm(t)} {
		if program != "" {
			folders += string(os.PathListSeparator) + filepath.Dir(program)
		}
	}
	if folders != "" {
		variables = append(variables, "PATH="+os.Getenv("PATH")+folders)
	}
	if !kerftest.WantGPU() {
		return append(variables, "CUDA_VISIBLE_DEVICES=")
	}
	for _, name := range []string{"LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"} {
		if value, set := os.LookupEnv(name); set {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits": exits, "json": jsonCommand, "absent": absentCommand, "replace": replace,
}

// TestScripts runs on the emulator or, with KERF_TEST_GPU=1, on the GPU.
func TestScripts(t *testing.T) {
	variables := environment(t)
	root, _ := filepath.Abs("../..")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, variables...), "ROOT="+root)
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "gpu":
				return kerftest.WantGPU(), nil
			case "nvcc":
				return kerftest.NVCC(t) != "", nil
			case "sass":
				return kerftest.NVDisasm(t) != "", nil
			case "tile":
				return kerftest.Tile(t) != nil, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: scriptCommands,
	})
}

// exits STATUS COMMAND... runs a command that must end with this status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// replace FILE OLD NEW [COPY] edits a file, or writes the edited text to COPY. \n in either text breaks the line.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, old := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if !strings.Contains(text, old) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	target := args[0]
	if len(args) > 3 {
		target = args[3]
	}
	ts.Check(os.WriteFile(ts.MkAbs(target), []byte(strings.Replace(text, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)), 0o666))
}
