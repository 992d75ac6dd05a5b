package program

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/compile/toolkit"
	"kerf/internal/record/standin"
)

// build compiles the sources, each through the cache, and links them in dir. The error is a *compile.Error if they are at fault.
func (r *run) build(ctx context.Context, dir string, runtime linkage) (executable string, err error) {
	var units []compile.Unit
	var linked []string
	for _, path := range r.Sources {
		if !IsSource(path) {
			linked = append(linked, r.workspace.Abs(path))
			continue
		}
		r.reads(path)
		tree, err := source.Load(r.workspace, path, source.SearchIn(r.options, r.kit().Includes))
		if err != nil {
			return "", blame.Input.Errorf("%w", err)
		}
		r.reads(tree.Files()...)
		units = append(units, compile.Unit{Source: tree, Options: r.options, Host: &compile.HostCode{}})
	}
	var objects []string
	var symbols []elf.Symbol
	for i, pending := range r.code.Compiler.Submit(units) {
		binary, err := pending.Wait(ctx)
		if ctx.Err() == nil {
			r.reads(pending.Lookups().States.Paths()...)
		}
		if failure, is := errors.AsType[*compile.Error](err); is && strings.Contains(failure.Message, "Unresolved extern") {
			return "", &compile.Error{Message: failure.Message + "\ndevice code that reaches into another source needs -rdc=true, and a GPU", Log: failure.Log}
		} else if err != nil {
			return "", err
		}
		r.Note(binary.Notes...)
		objects = append(objects, filepath.Join(dir, fmt.Sprintf("%d-%s.o", i+1, filepath.Base(units[i].Source.Path))))
		if err := os.WriteFile(objects[i], binary.Image, 0o600); err != nil {
			return "", err
		}
		if file, err := elf.NewFile(bytes.NewReader(binary.Image)); err == nil {
			own, _ := file.Symbols()
			symbols = append(symbols, own...)
		}
	}
	sorted := r.code.Compiler.Target().SortOptions(r.options)
	libraries, err := runtime.link(dir, sorted.NVIDIA, symbols)
	if err != nil {
		return "", err
	}
	executable = filepath.Join(dir, strings.TrimSuffix(filepath.Base(r.Sources[0]), filepath.Ext(r.Sources[0])))
	nvcc := r.kit().NVCC()
	words := slices.Concat(objects, linked, sorted.Link, libraries, []string{"-L" + toolkit.LibraryFolder(nvcc), "-o", executable})
	command := r.workspace.Command(ctx, nvcc, words...)
	command.Env = append(command.Env, "TMPDIR="+dir)
	log, err := command.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran && ctx.Err() == nil {
		return "", linkFailure(strings.ReplaceAll(string(log), dir+"/", ""))
	}
	return executable, cmp.Or(ctx.Err(), err)
}

var undefinedReference = lazy.Regexp("undefined reference to [`'](.*)'")

func linkFailure(log string) error {
	var names []string
	for _, m := range undefinedReference().FindAllStringSubmatch(log, -1) {
		if !slices.Contains(names, m[1]) {
			names = append(names, m[1])
		}
	}
	if names == nil {
		return &compile.Error{Message: "the program does not link: " + strings.TrimSpace(log), Log: log}
	}
	advice := "name its other sources too, or a library with -l"
	if library := standin.LibraryOf(names[0]); library != "" {
		advice = "add -l" + library
	} else if strings.HasPrefix(names[0], "omp_") {
		advice = "add -Xcompiler -fopenmp"
	}
	return &compile.Error{Message: fmt.Sprintf("the program does not link, since nothing defines %s: %s", human.List(names), advice), Log: log}
}

// linkage gives a program its CUDA runtime.
type linkage interface {
	// link returns more words for the linker. libraries are those of NVIDIA's that the user named, and symbols are the objects'.
	link(dir string, libraries []string, symbols []elf.Symbol) ([]string, error)
}

// standInLinkage is for the emulator.
type standInLinkage struct{ *standin.Library }

func (l standInLinkage) link(dir string, _ []string, symbols []elf.Symbol) ([]string, error) {
	stubs := filepath.Join(dir, "kerf-stubs.c")
	// The library has no name of its own, so the program will load it by this path.
	return []string{"-cudart=none", stubs, l.Path}, os.WriteFile(stubs, []byte(standin.Stubs(l.Lacks(symbols))), 0o600)
}

// cardLinkage is for a GPU.
type cardLinkage struct{ kit *toolkit.Toolkit }

// link names each library by its path, since NVIDIA's wheels lack the links that -l looks for.
func (l cardLinkage) link(_ string, libraries []string, symbols []elf.Symbol) (words []string, err error) {
	if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Section == elf.SHN_UNDEF && standin.LibraryOf(s.Name) == "cuda" }) {
		libraries = append(libraries, "cuda")
	}
	for _, name := range libraries {
		if path := l.kit.SharedLibrary(name); path != "" && name != "cudart" {
			words = append(words, "-L"+filepath.Dir(path), "-l:"+filepath.Base(path), "-Xlinker=-rpath="+filepath.Dir(path))
		} else if name != "cudart" {
			words = append(words, "-l"+name)
		}
	}
	return words, nil
}
