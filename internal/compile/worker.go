package compile

import (
	"kerf/internal/base/worker"
	"kerf/internal/compile/devicecode"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
	"kerf/internal/device/nvidia/nvrtc"
	"kerf/internal/ptx"
)

const workerRole = "compile"

type tool int

const (
	nvrtcTool tool = iota
	nvccTool
	jitLinkTool
)

// request is one program for a worker.
type request struct {
	Tool    tool
	Path    string // of the tool
	Program nvrtc.Program
	// Body follows the Program's Source. Without it, a request to NVRTC is for a headStart.
	Body     string
	Tile     *tileStep
	Dir      string   // the caller's current folder
	Includes []string // the toolkit's
	// Prefix identifies the program's heavy headers. They are precompiled if
	// Precompile is set, or when the worker meets them twice in a row.
	Prefix     string
	Precompile bool

	// The rest is for nvcc.
	Environment []string
	Words       []string // its options, with those from variables and files
	Outside     []source.Include
	HostSource  string // the file's name, for HostCode
}

// output is a worker's reply.
type output struct {
	OK          bool
	Log         string
	PTX, Cubin  []byte
	HostProduct []byte
	Lowered     map[string]string
	Broken      string // why the tool itself does not work
	Lookups     Lookups

	settings    reads.Set // of nvcc
	notes       []string
	filled      []devicecode.Variable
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
	scratch     string
	precompiled precompiled
	headStart   *headStart
}

func (w *compileWorker) answer(r *request) *output {
	out, err := map[tool]func(*request) (*output, error){
		nvrtcTool: w.runNVRTC, nvccTool: w.runNVCC, jitLinkTool: runAssembler,
	}[r.Tool](r)
	if err != nil {
		return &output{Broken: err.Error()}
	}
	out.Lookups.dropLibraries()
	return out
}
