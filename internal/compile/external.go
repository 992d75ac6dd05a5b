package compile

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// executable is a program, and what changes when it is replaced. It is zero if there is none.
type executable struct{ path, identity string }

func executableAt(path string) executable {
	info, err := os.Stat(path)
	if err != nil {
		return executable{}
	}
	return executable{path, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())}
}

// folderWith makes a folder that holds a program's input. The caller removes it.
func (w *compileWorker) folderWith(name string, data []byte) (string, error) {
	_ = os.MkdirAll(w.scratch, 0o700) // it can be swept away under a resident worker
	dir, err := os.MkdirTemp(w.scratch, "program")
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, name), data, 0o600)
}

// execute runs a program in dir. One that ran and failed gives an output that is not OK.
func execute(dir string, environment, words []string) (*output, error) {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = dir, append(environment, "TMPDIR="+dir)
	log, err := command.CombinedOutput()
	name := filepath.Base(words[0])
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return nil, fmt.Errorf("running %s: %w", name, err)
	} else if err != nil && !errorLine().Match(log) {
		log = fmt.Appendf(nil, "error: %s failed (%v)\n%s", name, err, log)
	}
	return &output{OK: err == nil, Log: string(log)}, nil
}
