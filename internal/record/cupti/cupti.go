// Package cupti watches a process that runs on a GPU, through CUPTI's callbacks on the driver's functions.
// It needs no rebuild of that program, no counters and no privileges.
package cupti

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/deny"
	"kerf/internal/device/gpu"
	"kerf/internal/record"
	"kerf/internal/record/hostcc"
	"kerf/internal/record/remote"
)

//go:embed c/inject.c
var injectSource string

// Setup is what a Runtime needs of the machine. It is plain data.
type Setup struct {
	Injection, CUPTI string // the paths of both libraries
	// Managed is why the host code may not allocate managed memory, or "".
	Managed string
	CC      int // the card's
}

// Prepare finds CUPTI, and builds the library that the driver is to load.
func Prepare(ctx context.Context, w workspace.Workspace, kit *toolkit.Toolkit, card device.Info) (s Setup, err error) {
	s.CC = card.CC
	if s.CUPTI = kit.SharedLibrary("cupti"); s.CUPTI == "" {
		return s, blame.Environment.Errorf("recording host code on a GPU needs CUPTI (libcupti.so), which was not found: `kerf setup --with cupti` installs it")
	}
	if denied := deny.Check(w, deny.Managed, "the host code's managed memory"); denied != nil {
		s.Managed = denied.Error()
	}
	s.Injection, err = hostcc.Build(ctx, w, hostcc.Product{Name: "inject.so", Source: injectSource, Options: hostcc.Library})
	return s, err
}

// Variable is the NAME=VALUE with which a process and its children are watched.
func (s Setup) Variable() string { return "CUDA_INJECTION64_PATH=" + s.Injection }

// Mode is what a Runtime does beside watching.
type Mode int

const (
	// Running lets every kernel run. The Observer hears of no copies.
	Running Mode = iota
	// Dry puts an empty kernel in the place of each, since the buffers hold no data.
	Dry
)

// Runtime is a record.Runtime.
type Runtime struct {
	Setup
	Mode Mode
	// Dir is a folder for the files of shared memory.
	Dir string
	// NewObserver is called for each process.
	NewObserver func() record.Observer

	processes sync.Map
}

// Close frees what the Runtime shared with the processes, once they have ended.
func (r *Runtime) Close() {
	for _, p := range r.processes.Range {
		if window := p.(*process).window; window != nil {
			window.Release(nil)
		}
	}
}

// process is what is known of one.
type process struct {
	*Runtime
	observer record.Observer
	code     code

	// mutex is held from the start of a launch to its end, so that no other thread's work comes in between.
	mutex       sync.Mutex
	allocations record.Allocations // with the variables
	mapped      record.Allocations // those that are made of mappings
	captures    int                // of streams, that are under way
	launched    func() error       // of the launch that holds the mutex
	shipped     shippedPTX
	emptyKernel uint64
	window      *remote.Shared
}

// event is a callback on one of the driver's functions.
type event struct {
	*remote.Thread
	name    string // without the suffixes of its version and its default stream
	exiting bool
	status  int
	// address is that of the function's parameters, and words are their first 64 bytes.
	address uint64
	words   []uint64
}

var suffixes = strings.NewReplacer("_v2", "", "_ptds", "", "_ptsz", "")

func (r *Runtime) Answer(c *remote.Call) (uint64, error) {
	if c.Name == "kerf_inject" {
		r.processes.Store(c.Process, &process{Runtime: r, observer: r.NewObserver()})
		return 1, r.subscribe(c.Thread, c.Args[0])
	}
	known, found := r.processes.Load(c.Process)
	if !found {
		return 0, nil // a child that was forked after CUDA had started can do nothing with it
	}
	p := known.(*process)
	if c.Name == "kerf_resource" {
		p.code.resource(c)
		return 0, nil
	}
	e := &event{c.Thread, suffixes.Replace(c.Name), c.Args[0] != 0, c.Int(1), c.Args[2], c.Args[4:]}
	if strings.HasPrefix(e.name, "cuLaunch") {
		return 0, p.launch(e)
	} else if e.name == "cuMemAllocManaged" && r.Managed != "" {
		return 0, blame.Environment.Errorf("%s", r.Managed)
	} else if !e.exiting {
		return 0, nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return 0, p.finished(e)
}

// finished takes any call but a launch, once the driver has done it.
func (p *process) finished(e *event) error {
	switch {
	case e.name == "cuStreamEndCapture":
		p.captures = max(p.captures-1, 0)
	case e.status != 0:
		return p.failed(e.Thread, e.name, e.status)
	case strings.HasPrefix(e.name, "cuStreamBeginCapture"):
		p.captures++
	case strings.HasSuffix(e.name, "Synchronize"):
	case strings.HasSuffix(e.name, "SetAttribute"):
		p.code.forgetKernels()
	case e.name == "cuLibraryLoadData":
		p.shipped.add(e, p.CC)
	case strings.HasPrefix(e.name, "cuModuleLoad"):
		p.code.bindLatest(e.Thread, e.Words(e.words[0], 1)[0])
		if e.name != "cuModuleLoad" {
			p.shipped.add(e, p.CC)
		}
	case strings.HasSuffix(e.name, "GetGlobal"):
		p.foundVariable(e)
	case e.name == "cuTensorMapEncodeTiled":
		p.encoded(e)
	case allocators[e.name] != nil:
		allocators[e.name](p, e)
	case p.Mode == Dry && (strings.HasPrefix(e.name, "cuMemset") || plainCopies[strings.TrimSuffix(e.name, "Async")]):
		return p.moved(e)
	case !strings.HasPrefix(e.name, "cuMemcpyDtoH"):
		return p.observer.Unseen(e.name)
	}
	return nil
}

func (p *process) encoded(e *event) {
	var args struct {
		Map                              uint64
		Type, Rank                       uint32
		Base, Dims, Strides, Box, Steps  uint64
		Interleave, Swizzle, L2, FillNaN uint32
	}
	e.Get(e.address, &args)
	m, valid := record.ReadTensorMap(e.Thread, []uint64{args.Map, uint64(args.Type), uint64(args.Rank), args.Base, args.Dims, args.Strides, args.Box, args.Steps,
		uint64(args.Interleave), uint64(args.Swizzle), uint64(args.L2), uint64(args.FillNaN)})
	if valid {
		p.observer.Encoded(record.EncodedMap{TensorMap: m, Bytes: e.Read(args.Map, record.TensorMapBytes)})
	}
}

// driver calls one of the driver's functions, and returns its status.
func driver(t *remote.Thread, name string, args ...uint64) int {
	const notFound = 500
	function := t.Symbol("libcuda.so.1", name)
	if function == 0 {
		return notFound
	}
	return int(int32(t.Invoke(function, args...)))
}

// describe turns a status of the driver's into an error, or 0 into nil.
func describe(t *remote.Thread, what string, status int) error {
	if status == 0 {
		return nil
	}
	text := fmt.Sprint("CUDA error ", status)
	if driver(t, "cuGetErrorString", uint64(status), t.Scratch) == 0 {
		text = t.Text(t.Words(t.Scratch, 1)[0])
	}
	const assertion = 710
	if gpu.IsFault(status) {
		return &device.Error{Cause: device.Fault, Message: text, Assertion: status == assertion}
	}
	return device.Errorf(device.Refused, "%s failed: %s", what, text)
}

// failed passes over calls that a library may well expect to fail.
func (p *process) failed(t *remote.Thread, what string, status int) error {
	if err := describe(t, what, status); device.Is(err, device.Fault) || strings.HasPrefix(what, "cuMemcpy") || strings.HasPrefix(what, "cuMemset") {
		return p.observer.Failed(err)
	}
	return nil
}
