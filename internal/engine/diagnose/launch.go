package diagnose

import (
	"context"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/finding"
	"kerf/internal/engine/diagnose/model"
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
	model.Launch
	index       int // among the job's Launches
	call        trial.Call
	image       trial.Image
	declaration result.Place // the head of its kernel

	module  *module // nil if there is no PTX
	kernel  probe.Kernel
	usage   cubin.Usage
	stride  int            // how many blocks share each one that is counted
	buffers []alter.Buffer // as they lay while the probes counted
}

func (s *diagnosis) readListings(ctx context.Context) error {
	for i, call := range s.job.Launches {
		if call.Symbol == "" {
			continue // it has only copies
		}
		tree, listing := s.Listing(call.Image)
		l := s.newLaunch(i, tree.Path)
		s.launches = append(s.launches, l)
		if listing == nil || len(listing.PTX) == 0 {
			continue
		}
		at := slices.IndexFunc(s.modules, func(m *module) bool { return m.image.Hash == call.Image })
		if at < 0 {
			text, parsed, err := s.usedPart(listing.PTX)
			if err != nil {
				return blame.Environment.Errorf("reading the PTX of %s: %v", tree.Path, err)
			}
			m := &module{Module: parsed, Listing: &compile.Listing{PTX: text, Cubin: listing.Cubin, Log: listing.Log}, places: newPlaces(tree, parsed), image: l.image}
			m.code, _ = cubin.Open(listing.Cubin) // options such as -arch=compute_90 leave none
			at, s.modules = len(s.modules), append(s.modules, m)
		}
		s.needReport(ctx, s.modules[at], call.Symbol)
		l.readKernel(s.modules[at], s.Device.CC)
	}
	return nil
}

// usedPart leaves out the kernels that the job does not launch.
func (s *diagnosis) usedPart(whole []byte) (text []byte, parsed *ptx.Module, err error) {
	if parsed, err = ptx.Parse(whole); err != nil {
		return nil, nil, err
	}
	var symbols []string
	for _, call := range slices.Concat(s.job.Setup, s.job.Opening, s.job.Launches) {
		symbols = append(symbols, call.Symbol)
	}
	text = []byte(parsed.KeepKernels(string(whole), symbols))
	parsed, err = ptx.Parse(text)
	return text, parsed, err
}

func (s *diagnosis) newLaunch(index int, path string) *launch {
	call := s.job.Launches[index]
	l := &launch{index: index, call: call, declaration: result.Place{File: path}}
	l.image = s.job.Images[slices.IndexFunc(s.job.Images, func(image trial.Image) bool { return image.Hash == call.Image })]
	l.Kernel, l.Block, l.Card, l.Warm = call.Name, call.Shape.Block, s.Device, s.job.Timing.Warm
	for _, b := range s.job.Buffers {
		if slices.Contains(call.Buffers(), b.Name) {
			l.Footprint += float64(b.Bytes())
		}
	}
	return l
}

// needReport assembles code that came without ptxas's report, if a kernel has local memory. Only the report tells spills from arrays.
func (s *diagnosis) needReport(ctx context.Context, m *module, symbol string) {
	if m.Log != "" || m.code == nil || m.code.Kernel(symbol).LocalBytes == 0 {
		return
	}
	if binary, err := s.assemble("/kerf/recorded.ptx", string(m.PTX), true).Wait(ctx); err == nil { // the probed text will say what is wrong
		m.Log = binary.Listing.Log
	}
}

func (l *launch) readKernel(m *module, cc int) {
	f := m.Functions[l.call.Symbol]
	if f == nil {
		return
	}
	l.module, l.kernel.Function, l.declaration, l.Places = m, f, m.head(f), m.locate(f)
	names := l.functionNames()
	l.usage = cubin.ReadUsage(m.Log, names)
	if m.Log == "" && m.code != nil {
		k := m.code.Kernel(f.Name)
		l.usage = cubin.Usage{Registers: k.Registers, SharedBytes: k.SharedBytes, LocalBytes: k.LocalBytes}
	}
	// ptxas reports as spills what a recursive function saves around its calls.
	spilling := cubin.ReadUsage(m.Log, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return m.Recurses(m.Functions[name]) }))
	l.SpillStoreBytes, l.SpillLoadBytes = spilling.SpillStores, spilling.SpillLoads
	if m.code != nil {
		l.kernel.Code = m.code.Code(names, cc)
	}
}

// functionNames has the kernel's symbol, and those of the functions that its PTX calls.
func (l *launch) functionNames() []string {
	names := []string{l.call.Symbol}
	if l.module != nil {
		for _, callee := range l.module.Callees(l.kernel.Function.Body) {
			names = append(names, callee.Name)
		}
	}
	return names
}

// subject is the launch as the findings see it. It must have a Profile.
func (l *launch) subject() *finding.Subject {
	code := &alter.Launch{Text: string(l.module.PTX), Module: l.module.Module, Kernel: l.kernel.Function, Profile: l.Profile, Buffers: l.buffers, Grid: l.Grid}
	code.Index()
	return &finding.Subject{Launch: &l.Launch, Code: code, Head: l.declaration, Text: l.module.text, Shape: l.call.Shape, NeedsAllBlocks: l.needsAllBlocks()}
}

// needsAllBlocks reports whether the blocks may wait for one another.
func (l *launch) needsAllBlocks() bool {
	return l.call.Shape.Cooperative || l.module == nil || probe.BlocksMayWait(l.module.Module, l.kernel.Function)
}
