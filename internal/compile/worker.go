package compile

import (
	"os"
	"path/filepath"
	"slices"

	"kerf/internal/nvidia/nvrtc"
	"kerf/internal/ptx"
	"kerf/internal/worker"
)

const workerRole = "compile"

type tool int

const (
	runtimeCompiler tool = iota
	hostCompiler
	assembler
)

// request is one program for a worker.
type request struct {
	Tool    tool
	Path    string // of the tool
	Program nvrtc.Program
	// Body follows the Program's Source. Without it, a request to NVRTC is for a headStart.
	Body        string
	Environment []string // for nvcc
	Tile        *tileStep
	// Prefix identifies the program's heavy headers. They are precompiled if
	// Precompile is set, or when the worker meets them twice in a row.
	Prefix     string
	Precompile bool
}

// output is a worker's reply.
type output struct {
	OK         bool
	Log        string
	PTX, Cubin []byte
	Lowered    map[string]string
	Broken     string // why the tool itself does not work

	notes       []string
	definitions *ptx.Definitions // of PTX, once a Binary has needed them
}

// ServeIfWorker never returns in a process that was started as a compile worker.
func ServeIfWorker() {
	if args, ok := worker.Role(workerRole); ok {
		w := &compileWorker{scratch: args[0]}
		worker.Serve(w.scratch, w.answer)
	}
}

type compileWorker struct {
	scratch    string
	lastPrefix string
	headStart  *headStart
}

func (w *compileWorker) answer(r *request) *output {
	out, err := map[tool]func(*request) (*output, error){
		runtimeCompiler: w.runNVRTC, hostCompiler: w.runNVCC, assembler: runAssembler,
	}[r.Tool](r)
	if err != nil {
		return &output{Broken: err.Error()}
	}
	return out
}

func (w *compileWorker) runNVRTC(r *request) (*output, error) {
	compiler, err := nvrtc.Open(r.Path)
	if err != nil {
		return nil, err
	}
	var out nvrtc.Output
	if w.headStart != nil {
		out, w.headStart = w.headStart.finish(r), nil
	}
	compile := func(program nvrtc.Program) nvrtc.Output { return w.compile(compiler, r, program) }
	if r.Body == "" {
		w.headStart = beginHeadStart(r, w.scratch, compile)
	} else if !out.OK {
		r.Program.Source += r.Body
		out = compile(r.Program)
	}
	reply := &output{OK: out.OK, Log: out.Log, PTX: out.PTX, Cubin: out.Cubin, Lowered: out.Lowered}
	if r.Tile != nil && r.Body != "" && out.OK {
		return w.assembleTile(r, out.TileIR, reply)
	}
	return reply, nil
}

func (w *compileWorker) compile(compiler *nvrtc.Compiler, r *request, program nvrtc.Program) nvrtc.Output {
	if r.Prefix != "" && compiler.AtLeast(12, 8) {
		dir := filepath.Join(w.scratch, "pch")
		again := r.Prefix == w.lastPrefix
		if !again {
			// One is up to 200 MB, so only the latest is kept.
			_ = os.RemoveAll(dir)
		}
		if (again || r.Precompile) && os.MkdirAll(dir, 0o700) == nil {
			program.Options = append(slices.Clone(program.Options), "-pch", "-pch-dir="+dir, "-pch-messages=false", "-pch-verbose=false")
		}
		w.lastPrefix = r.Prefix
	}
	return compiler.Compile(program)
}
