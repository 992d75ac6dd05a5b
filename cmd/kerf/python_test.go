package main

import (
	"os"
	"os/exec"
	"testing"
)

// TestPython runs the package's own tests against this build. It is skipped unless python3 has pytest and NumPy.
func TestPython(t *testing.T) {
	t.Parallel()
	if exec.Command("python3", "-c", "import pytest, numpy").Run() != nil {
		t.Skip("python3 lacks pytest or NumPy")
	}
	program, err := exec.LookPath("kerf")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("python3", "-B", "-m", "pytest", "--quiet", "--tb=short", "-p", "no:cacheprovider", "../../python/tests")
	command.Env = append(append(os.Environ(), environment(t)...), "KERF_PROGRAM="+program, "PYTHONPATH=")
	if said, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
}
