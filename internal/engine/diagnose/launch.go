package diagnose

import (
	"context"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
	"kerf/internal/result"
	"kerf/internal/trial"
)

// module is an image of the job whose PTX is known.
type module struct {
	*ptx.Module
	*compile.Listing
	*places
	image  trial.Image
	code   *cubin.File
	probes *probe.Program
	probed *compile.Pending
}

// launch is one of the job's, with what has been learnt about it.
type launch struct {
	result.Launch
	index       int // among the job's Launches
	number      int // among those that are kernels
	call        trial.Call
	declaration result.Place // the head of its kernel

	module  *module // nil if there is no PTX
	kernel  probe.Kernel
	usage   cubin.Usage
	stride  int // how many blocks share each one that is counted
	profile *probe.Profile
	// blocksByThreads is how many blocks an SM could hold if each needed no registers or shared memory.
	blocksByThreads int
	occupancyTrial  *occupancyTrial // nil unless another occupancy was tried
}

func (s *diagnosis) readListings(ctx context.Context) error {
	for i, call := range s.job.Launches {
		if call.Symbol == "" {
			continue // it has only copies
		}
		tree, listing := s.Listing(call.Image)
		l := &launch{index: i, number: len(s.launches), call: call, declaration: result.Place{File: tree.Path}, Launch: result.Launch{Kernel: call.Name, Block: call.Shape.Block}}
		s.launches = append(s.launches, l)
		if listing == nil || len(listing.PTX) == 0 {
			continue
		}
		at := slices.IndexFunc(s.modules, func(m *module) bool { return m.image.Hash == call.Image })
		if at < 0 {
			parsed, err := ptx.Parse(listing.PTX)
			if err != nil {
				return blame.Environment.Errorf("reading the PTX of %s: %v", tree.Path, err)
			}
			m := &module{Module: parsed, Listing: listing, places: newPlaces(tree, parsed)}
			m.image = s.job.Images[slices.IndexFunc(s.job.Images, func(image trial.Image) bool { return image.Hash == call.Image })]
			m.code, _ = cubin.Open(listing.Cubin) // options such as -arch=compute_90 leave none
			at, s.modules = len(s.modules), append(s.modules, m)
		}
		s.needReport(ctx, s.modules[at], call.Symbol)
		l.readKernel(s.modules[at], s.Device.CC)
	}
	return nil
}

// needReport assembles code that came without ptxas's report, if a kernel has local memory. Only the report tells spills from arrays.
func (s *diagnosis) needReport(ctx context.Context, m *module, symbol string) {
	if m.Log != "" || m.code == nil || m.code.Kernel(symbol).LocalBytes == 0 {
		return
	}
	unit := compile.Unit{Source: source.FromPTX(workspace.Workspace{}, "/kerf/recorded.ptx", string(m.PTX)), Inspect: true}
	if binary, err := s.compiler.Submit([]compile.Unit{unit})[0].Wait(ctx); err == nil { // the probed text will say what is wrong
		m.Listing = &compile.Listing{PTX: m.PTX, Cubin: m.Cubin, Log: binary.Listing.Log}
	}
}

func (l *launch) readKernel(m *module, cc int) {
	f := m.Functions[l.call.Symbol]
	if f == nil {
		return
	}
	names := []string{f.Name}
	for _, callee := range m.Callees(f.Body) {
		names = append(names, callee.Name)
	}
	l.module, l.kernel.Function, l.usage, l.declaration = m, f, cubin.ReadUsage(m.Log, names), m.head(f)
	if m.Log == "" && m.code != nil {
		k := m.code.Kernel(f.Name)
		l.usage = cubin.Usage{Registers: k.Registers, SharedBytes: k.SharedBytes, LocalBytes: k.LocalBytes}
	}
	l.SpillStoreBytes, l.SpillLoadBytes = l.usage.SpillStores, l.usage.SpillLoads
	if m.code != nil {
		l.kernel.Code = m.code.Code(names, cc)
	}
}

func (l *launch) blocks() int  { return l.Grid.Count() }
func (l *launch) threads() int { return l.Block.Count() }
func (l *launch) warps() int   { return (l.threads() + warpSize - 1) / warpSize }

// needsAllBlocks reports whether the blocks may wait for one another.
func (l *launch) needsAllBlocks() bool {
	return l.call.Shape.Cooperative || l.module == nil || probe.BlocksMayWait(l.module.Module, l.kernel.Function)
}
