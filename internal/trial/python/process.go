// Package python runs the Python functions of a spec, in a process that lasts from one trial to the next.
package python

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/base/workspace"
	"kerf/python"
)

// Interpreter is a Python with its folder and its environment. It is plain data.
type Interpreter struct {
	Path, Dir string
	Env       map[string]string
}

// Find returns the Python of the active environment.
func Find(w workspace.Workspace) (Interpreter, error) {
	candidates := []string{w.Getenv("KERF_PYTHON")}
	if candidates[0] == "" {
		candidates = []string{filepath.Join(cmp.Or(w.Getenv("VIRTUAL_ENV"), ownEnvironment(), "/nonexistent"), "bin/python"), "python3", "python"}
	}
	for _, name := range candidates {
		if path, err := w.LookPath(name); err == nil {
			return Interpreter{path, w.Dir, w.Env}, nil
		}
	}
	return Interpreter{}, blame.Environment.Errorf("the spec has a Python function, and there is no %s (KERF_PYTHON names the one to use)", cmp.Or(w.Getenv("KERF_PYTHON"), "python3 on PATH"))
}

// ownEnvironment returns the virtual environment that kerf's wheel was installed in, or "".
func ownEnvironment() string {
	path, _ := os.Executable()
	prefix := filepath.Dir(filepath.Dir(path))
	if _, err := os.Stat(filepath.Join(prefix, "pyvenv.cfg")); err != nil {
		return ""
	}
	return prefix
}

// Raised is an exception in the user's code. Its text is the traceback.
type Raised struct{ Traceback string }

func (r *Raised) Error() string { return r.Traceback }

// ErrEnded is the cause of the error of a Process that has died. It can do nothing more.
var ErrEnded = errors.New("the Python process ended")

// Process is a callable.Peer.
type Process struct {
	command  *exec.Cmd
	requests *os.File
	replies  *bufio.Reader
	output   worker.Tail
}

// bootstrap imports kerf's own files from the text that comes first, under a name that no installed kerf has.
const bootstrap = `
import importlib.util, json, sys
requests = open(3, encoding="utf-8")
files = json.loads(requests.readline())
class Finder:
    def find_spec(self, name, *_):
        return importlib.util.spec_from_loader(name, self, is_package=name == "_kerf") if name.partition(".")[0] == "_kerf" else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(files.get(module.__name__[6:] + ".py", ""), "<kerf>", "exec"), module.__dict__)
sys.meta_path.insert(0, Finder())
del sys.path[0]
importlib.import_module("_kerf._spec_worker").serve(requests, open(4, "w"))
`

// Start returns at once. The Process ends with this one's process group, or when its requests do.
func Start(i Interpreter) (*Process, error) {
	childReads, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childReads.Close()
	replies, childWrites, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childWrites.Close()
	p := &Process{requests: requests, replies: bufio.NewReader(replies)}
	p.command = workspace.Workspace{Dir: i.Dir, Env: i.Env}.Command(context.Background(), i.Path, "-c", bootstrap)
	p.command.ExtraFiles, p.command.Stdout, p.command.Stderr = []*os.File{childReads, childWrites}, &p.output, &p.output
	p.command.WaitDelay = time.Second // its own children may hold its output open
	if err := p.command.Start(); err != nil {
		return nil, blame.Environment.Errorf("starting %s: %v", i.Path, err)
	}
	files := map[string]string{}
	paths, _ := fs.Glob(python.Source, "kerf/*.py")
	for _, path := range paths {
		text, _ := python.Source.ReadFile(path)
		files[filepath.Base(path)] = string(text)
	}
	_ = json.NewEncoder(requests).Encode(files) // the first Ask says why it has died
	return p, nil
}

// Ask returns a *Raised for an exception.
func (p *Process) Ask(method string, params, reply any) error {
	answer := struct {
		Result    any    `json:"result"`
		Traceback string `json:"traceback"`
	}{Result: reply}
	err := json.NewEncoder(p.requests).Encode(map[string]any{"method": method, "params": params})
	var line []byte
	if err == nil {
		line, err = p.replies.ReadBytes('\n')
	}
	if err != nil {
		p.Close()
		return fmt.Errorf("%w: %s", ErrEnded, strings.TrimSpace(p.command.ProcessState.String()+"\n"+p.output.String()))
	} else if err := json.Unmarshal(line, &answer); err != nil {
		return err
	} else if answer.Traceback != "" {
		return &Raised{strings.TrimSpace(answer.Traceback)}
	}
	return nil
}

// Close ends the process.
func (p *Process) Close() {
	p.requests.Close()
	_ = p.command.Process.Kill() // it may have ended already
	_ = p.command.Wait()
}
