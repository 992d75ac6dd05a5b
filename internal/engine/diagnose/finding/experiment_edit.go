package finding

import (
	"context"
	"errors"
	"math"
	"slices"

	"kerf/internal/device"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/ptx/cubin"
)

// mostDrift is the share of its other work that an edited kernel may lose or gain.
const mostDrift = 0.1

// edit changes the PTX.
type edit struct {
	change string // follows "with"
	apply  func(*alter.Editor)
	// least is the microseconds that the remaining work needs. A faster run has lost some of it.
	least float64
}

func (e edit) start(b *bench) run {
	editor := alter.NewEditor(b.Code)
	e.apply(editor)
	change, err := editor.Finish()
	if err != nil {
		return failed(err)
	}
	control, text := b.reassembled(), change.Text(b.registerLimit())
	program, setting := b.Lab.Assemble(text), Setting{Grids: []device.Dim3{change.Grid}, Shared: b.Shape.Shared, Buffers: change.Buffers}
	var count func(context.Context, Setting) (*probe.Profile, error)
	if change.MustCount {
		count = b.Lab.Probe(text)
	}
	return func(ctx context.Context) (outcome, error) {
		program, err := b.keepOccupancy(ctx, program, change)
		if err == nil {
			err = b.checkMachineCode(ctx, control, program, change)
		}
		if err == nil && count != nil {
			err = b.checkCounts(ctx, count, setting, change)
		}
		if err != nil {
			return outcome{}, err
		}
		before, after, err := b.compare(ctx, program, setting)
		if err != nil {
			return outcome{}, err
		} else if after.Microseconds < (1-2*mostDrift)*e.least {
			return outcome{}, errors.New("the changed kernel ran faster than its bytes and arithmetic allow, so it had lost other work")
		}
		o := measured(e.change, before, after)
		if o.speedup < 1-mostDrift {
			o.speedup, o.needed, o.whyEstimated = 0, convincing, "the instructions that make the change cost more than it saved"
		}
		return o, nil
	}
}

// registerLimit stands in for an option that the PTX does not show. It is 0 unless the kernel has run out of registers.
func (s *Subject) registerLimit() int {
	if s.SpillStoreBytes > 0 {
		return s.Registers
	}
	return 0
}

// reassembled is the unchanged PTX, whose machine code has the same lines as an edit's.
func (b *bench) reassembled() Program {
	if b.control == nil {
		change, _ := alter.NewEditor(b.Code).Finish()
		b.control = b.Lab.Assemble(change.Text(b.registerLimit()))
	}
	return b.control
}

// tradesRegisters reports whether the kernel's warps hand registers to one another. They would wait for ever if there were fewer.
func (s *Subject) tradesRegisters() bool {
	return s.Code.Module.AnyReachable(s.Code.Kernel.Body, func(in *ptx.Instruction) bool { return in.Is("setmaxnreg") })
}

// keepOccupancy assembles the change again with a limit, if its registers would keep blocks out of an SM.
func (b *bench) keepOccupancy(ctx context.Context, p Program, change *alter.Change) (Program, error) {
	for _, limited := range []bool{false, true} {
		if limited {
			p = b.Lab.Assemble(change.Text(b.RegistersFor(b.Resident())))
		}
		file, err := p.Machine(ctx)
		if err != nil {
			return nil, err
		}
		registers := file.Kernel(b.Code.Kernel.Name).Registers
		if blocks, _ := b.Fit(registers, b.SharedBytes); blocks >= b.Resident() && (registers == b.Registers || !b.tradesRegisters()) {
			return p, nil
		}
	}
	return nil, errors.New("the changed kernel needs another number of registers than the launch allows")
}

// checkMachineCode makes sure that ptxas kept the arithmetic and the accesses that the change did not touch.
func (b *bench) checkMachineCode(ctx context.Context, control, changed Program, change *alter.Change) error {
	var hasCode [2]map[int]bool
	for i, p := range []Program{control, changed} {
		file, err := p.Machine(ctx)
		if err != nil {
			return err
		}
		hasCode[i] = b.linesWithCode(file)
	}
	var all, lost float64
	for _, step := range b.Profile.Steps {
		parts := []*ptx.Instruction{step.In}
		if accesses := b.Code.At(step.In).Accesses; len(accesses) > 0 {
			parts = accesses[0].Parts
		} else if step.AllFlops() == 0 {
			continue // ptxas folds integer arithmetic as it likes
		}
		in := func(lines map[int]bool) bool {
			return slices.ContainsFunc(parts, func(part *ptx.Instruction) bool { return lines[part.Line] })
		}
		all += step.Runs
		if in(hasCode[0]) && !in(hasCode[1]) && !in(change.Lines) {
			lost += step.Runs
		}
	}
	if lost > mostDrift*all {
		return errors.New("ptxas found other work to drop from the changed kernel")
	}
	return nil
}

func (b *bench) linesWithCode(file *cubin.File) map[int]bool {
	var names []string
	for _, f := range b.Code.Functions() {
		names = append(names, f.Name)
	}
	lines := map[int]bool{}
	for _, in := range file.Code(names, b.Card.CC) {
		lines[in.PTXLine] = true
	}
	return lines
}

// checkCounts makes sure that the threads of the changed kernel run its other lines as often as before, and that their accesses miss L1 as often.
func (b *bench) checkCounts(ctx context.Context, count func(context.Context, Setting) (*probe.Profile, error), setting Setting, change *alter.Change) error {
	after, err := count(ctx, setting)
	if err != nil {
		return err
	}
	lanes := map[int][2]float64{} // by line of the PTX
	for i, p := range []*probe.Profile{b.Profile, after} {
		for _, step := range p.Steps {
			pair := lanes[step.In.Line]
			pair[i] = max(pair[i], step.Lanes)
			lanes[step.In.Line] = pair
		}
	}
	var all, drift float64
	for _, pair := range lanes {
		all, drift = all+pair[0], drift+math.Abs(pair[1]-pair[0])
	}
	if drift > mostDrift*all {
		return errors.New("the changed values send the threads down other paths")
	}
	misses := func(a probe.Access) float64 { return a.Misses }
	others := func(p *probe.Profile) float64 {
		return sum(filter(p.Accesses, func(a probe.Access) bool { return !change.Lines[a.In.Line] }), misses)
	}
	if others(b.Profile)-others(after) > 2*mostDrift*sum(b.Profile.Accesses, misses) {
		return errors.New("the changed values send other loads to what the cache already has")
	}
	return nil
}

// editOf is the edit that should leave the work of a Profile.
func (s *Subject) editOf(improved *probe.Profile, change string, apply func(*alter.Editor)) edit {
	return edit{change: change, apply: apply, least: min(s.Demand(improved).Least(), s.Microseconds())}
}
