package compile

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/toolkit"
)

// executable is a program, and what changes when it is replaced. It is zero if there is none.
type executable struct{ path, identity string }

func findNVCC(kit *toolkit.Toolkit) executable {
	path := kit.NVCC()
	info, err := os.Stat(path)
	if err != nil {
		return executable{}
	}
	return executable{path, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())}
}

// nvcc has no name expressions, so each becomes a variable that holds the
// address asked for, and the PTX shows the name that it was initialised with.
var namedAddress = regexp.MustCompile(`kerf_name_(\d+)(?:\[1\])? = \{?(?:generic\()?([\w$]+)`)

func (w *compileWorker) runNVCC(r *request) (*output, error) {
	_ = os.MkdirAll(w.scratch, 0o700) // it can be swept away under a resident worker
	dir, err := os.MkdirTemp(w.scratch, "nvcc")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	text := r.Program.Source + "#line 1 \"" + nameMap + "\"\n"
	for i, name := range r.Program.Names {
		text += fmt.Sprintf("__device__ const void* kerf_name_%d = (const void*)(%s);\n", i, name)
	}
	if err := os.WriteFile(filepath.Join(dir, "program.cu"), []byte(text), 0o600); err != nil {
		return nil, err
	}
	args := []string{"-cubin", "--keep", "-I" + filepath.Dir(r.Program.Name), "program.cu"}
	if slices.ContainsFunc(r.Program.Options, func(option string) bool { return strings.HasPrefix(option, "-arch=compute_") }) {
		args[0] = "-ptx"
	}
	command := exec.Command(r.Path, append(args, r.Program.Options...)...)
	command.Dir, command.Env = dir, append(r.Environment, "TMPDIR="+dir)
	log, err := command.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return &output{Log: string(log)}, toolkit.HostCompilerFault(string(log))
	} else if err != nil {
		return nil, fmt.Errorf("running nvcc: %w", err)
	}
	out := &output{OK: true, Log: string(log), Lowered: map[string]string{}}
	if out.PTX, err = os.ReadFile(filepath.Join(dir, "program.ptx")); err != nil {
		return nil, fmt.Errorf("nvcc left no PTX: %w", err)
	}
	out.Cubin, _ = os.ReadFile(filepath.Join(dir, "program.cubin"))
	for _, m := range namedAddress.FindAllSubmatch(out.PTX, -1) {
		if i, _ := strconv.Atoi(string(m[1])); i < len(r.Program.Names) {
			out.Lowered[r.Program.Names[i]] = string(m[2])
		}
	}
	return out, nil
}
