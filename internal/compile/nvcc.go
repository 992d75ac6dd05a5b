package compile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kerf/internal/base/lazy"
	"kerf/internal/base/stamp"
	"kerf/internal/compile/toolkit"
)

// nvcc has no name expressions, so each becomes a variable that holds the
// address asked for, and the PTX shows the name that it was initialised with.
var namedAddress = lazy.Regexp(`kerf_name_(\d+)(?:\[1\])? = \{?(?:generic\()?([\w$]+)`)

// runNVCC learns of a header only after nvcc has read it. If one was saved in between, nvcc runs again.
func (w *compileWorker) runNVCC(r *request) (*output, error) {
	started, once := time.Now(), w.runNVCCOnce
	if r.HostSource != "" {
		once = w.runNVCCOnHostCode
	}
	first, err := once(r)
	savedSince := func(path string) bool { return stamp.ChangedSince(path, started) }
	if err != nil || !slices.ContainsFunc(first.Lookups.States.Paths(), savedSince) {
		return first, err
	}
	second, err := once(r)
	if err == nil {
		first.Lookups.merge(second.Lookups)
		second.Lookups = first.Lookups
	}
	return second, err
}

func (w *compileWorker) runNVCCOnce(r *request) (*output, error) {
	text := r.Program.Source + "#line 1 \"" + nameMap + "\"\n"
	for i, name := range r.Program.Names {
		if r.Tile == nil || strings.HasPrefix(name, typeMark) {
			text += "__device__ "
		}
		text += fmt.Sprintf("const void* kerf_name_%d = (const void*)(%s);\n", i, name)
	}
	dir, err := w.folderWith("program.cu", []byte(text))
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	goal := []string{"-ptx"}
	if r.Tile != nil {
		goal, r.Environment = []string{"-c", "-Xcompiler", "-S"}, withoutToolkits(r.Environment)
	}
	out, err := traceNVCC(r, dir, append(goal, "program.cu")...)
	if err != nil || !out.OK {
		return out, err
	}
	if out.PTX, err = os.ReadFile(filepath.Join(dir, "program.ptx")); err != nil {
		return nil, fmt.Errorf("nvcc left no PTX: %w", err)
	}
	out.Lowered = map[string]string{}
	for _, m := range namedAddress().FindAllSubmatch(out.PTX, -1) {
		if i, _ := strconv.Atoi(string(m[1])); i < len(r.Program.Names) {
			out.Lowered[r.Program.Names[i]] = string(m[2])
		}
	}
	if r.Tile != nil {
		return out, out.readTileCubin(dir, r.Program.Names)
	}
	out.PTX = kernelAddress().ReplaceAll(out.PTX, []byte("${1}0$2"))
	if slices.ContainsFunc(r.Program.Options, func(option string) bool { return strings.HasPrefix(option, "-arch=compute_") }) {
		return out, nil
	}
	return out, out.assembleWithNVCC(r, dir)
}

// traceNVCC runs nvcc in dir, and learns what it looked at.
func traceNVCC(r *request, dir string, words ...string) (*output, error) {
	if err := writeHeaders(filepath.Join(dir, givenHeaders), r.Program.Headers); err != nil {
		return nil, err
	}
	out, err := execute(dir, r.Environment, slices.Concat([]string{r.Path, "--keep", traceOption, "-I" + givenHeaders, "-I" + filepath.Dir(r.Program.Name)}, words, r.Program.Options))
	if err != nil {
		return nil, err
	}
	trace, log := cutTrace(r, out.Log, dir)
	out.Log, out.Lookups = log, trace.lookups(r)
	// gcc passes over a missing header once __has_include has asked about it.
	for _, include := range r.Outside {
		if out.OK && include.NeededLater && !trace.finds(include.Name) {
			out.OK, out.Log = false, fmt.Sprintf("%s:%d: fatal error: %s: No such file or directory", include.From, include.Line, include.Name)
		}
	}
	if !out.OK {
		return out, toolkit.HostCompilerFault(out.Log)
	}
	return out, nil
}

// kernelAddress matches a namedAddress that is a kernel's. ptxas makes slower code for a kernel
// whose address a variable holds, so that address is removed before ptxas runs.
var kernelAddress = lazy.Regexp(`(kerf_name_\d+(?:\[1\])? = \{?)[\w$]+(\}?;)`)

// assembleWithNVCC lets nvcc run ptxas, so that the options reach it as usual.
func (out *output) assembleWithNVCC(r *request, dir string) error {
	if err := os.WriteFile(filepath.Join(dir, "program.ptx"), out.PTX, 0o600); err != nil {
		return err
	}
	step, err := execute(dir, r.Environment, slices.Concat([]string{r.Path, "-cubin", "program.ptx"}, r.Program.Options))
	if err != nil {
		return err
	}
	out.OK, out.Log = step.OK, out.Log+step.Log
	if out.OK {
		out.Cubin, err = os.ReadFile(filepath.Join(dir, "program.cubin"))
	}
	return err
}

// givenHeaders is the folder, inside nvcc's own, for headers whose text came with the request.
const givenHeaders = "given"

// writeHeaders leaves out a name that would lead out of dir.
func writeHeaders(dir string, headers map[string]string) error {
	for name, text := range headers {
		if !filepath.IsLocal(name) {
			continue
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
