package main

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed layernorm.toml
var layernormSpec []byte

// tuneLayernorm prints kerf's own ranking of llm.c's six versions.
func (b bench) tuneLayernorm() {
	check(os.Symlink(filepath.Join(b.corpus, "llm.c"), filepath.Join(b.dir, "llm.c")))
	spec := filepath.Join(b.dir, "layernorm.toml")
	check(os.WriteFile(spec, layernormSpec, 0o666))
	command := exec.Command(b.kerf, "tune", spec)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	check(command.Run())
}
