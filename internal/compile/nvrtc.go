package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/reads"
	"kerf/internal/device/nvidia/nvrtc"
)

// endOfPrefix is a file that a program looks for where its precompiled part ends, to mark that place among its lookups.
const endOfPrefix = "/dev/null/kerf-end-of-prefix"

// nvrtcOutput is the outcome of one compile.
type nvrtcOutput struct {
	nvrtc.Output
	Lookups
}

// precompiled describes the header that a worker may have precompiled.
type precompiled struct {
	prefix  string
	lookups Lookups // a compile that uses the header does not repeat them
}

func (w *compileWorker) runNVRTC(r *request) (*output, error) {
	compiler, err := nvrtc.Open(r.Path)
	if err != nil {
		return nil, err
	}
	var out nvrtcOutput
	if w.headStart != nil {
		out, w.headStart = w.headStart.finish(r), nil
	}
	// NVRTC looks for headers in the current folder. This process is a worker, and runs one compile at a time.
	if err := os.Chdir(r.Dir); err != nil {
		return nil, fmt.Errorf("the compiler cannot work in the current folder: %w", err)
	}
	compile := func(program nvrtc.Program) nvrtcOutput { return w.compile(compiler, r, program) }
	if r.Body == "" {
		w.headStart = beginHeadStart(r, w.scratch, compile)
		return &output{}, nil
	}
	// A head start may have read a header before it was edited.
	if !out.OK || out.States.Changed(workspace.Workspace{Dir: r.Dir}, reads.Set{}) != "" {
		r.Program.Source += r.Body
		out = compile(r.Program)
	}
	reply := &output{OK: out.OK, Log: out.Log, PTX: out.PTX, Cubin: out.Cubin, Lowered: out.Lowered}
	if r.Tile != nil && out.OK {
		if reply, err = w.assembleTile(r, out.TileIR, reply); err != nil {
			return nil, err
		}
	}
	reply.Lookups = out.Lookups
	return reply, nil
}

func (w *compileWorker) compile(compiler *nvrtc.Compiler, r *request, program nvrtc.Program) nvrtcOutput {
	out := nvrtcOutput{Lookups: Lookups{States: reads.Set{}}}
	into := &out.Lookups
	precompiles := r.Prefix != "" && compiler.AtLeast(12, 8)
	if precompiles {
		program.Options = append(slices.Clone(program.Options), w.precompileOptions(r)...)
		into = &w.precompiled.lookups
	}
	ignored := append([]string{w.scratch, "/proc", "/sys"}, r.Includes...)
	out.Output = compiler.CompileAndReport(program, func(path string) {
		if path == endOfPrefix {
			into = &out.Lookups
		} else if path != program.Name && !isInside(path, ignored...) {
			into.addHeader(path)
		}
	})
	if precompiles {
		out.merge(w.precompiled.lookups)
	}
	for _, option := range program.Options {
		if dir, is := strings.CutPrefix(option, "-I"); is && !slices.Contains(r.Includes, dir) {
			out.Dirs = append(out.Dirs, dir)
		}
	}
	return out
}

// precompileOptions first removes a precompiled header that is another program's, or out of date.
func (w *compileWorker) precompileOptions(r *request) []string {
	dir := filepath.Join(w.scratch, "pch")
	again := r.Prefix == w.precompiled.prefix
	if !again || w.precompiled.lookups.States.Changed(workspace.Workspace{Dir: r.Dir}, reads.Set{}) != "" {
		// One is up to 200 MB, so only the latest is kept.
		_ = os.RemoveAll(dir)
		w.precompiled = precompiled{r.Prefix, Lookups{States: reads.Set{}}}
	}
	if (again || r.Precompile) && os.MkdirAll(dir, 0o700) == nil {
		return []string{"-pch", "-pch-dir=" + dir, "-pch-messages=false", "-pch-verbose=false"}
	}
	return nil
}
