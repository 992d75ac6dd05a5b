package cpu

import (
	"fmt"
	"maps"
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

// function is a lowered kernel or device function.
type function struct {
	source  *ptx.Function
	refusal error // why it could not be lowered
	blocks  []*ptx.Block
	code    []op
	entry   int // a pc
	slots   int
	// unsetAtEntry has the registers that some path reads before it writes them.
	unsetAtEntry []slot

	// locals lays out a frame's local memory, which holds the .param variables too.
	locals layout
	// addressable lists the variables that a pointer may reach.
	addressable     []valueLocation
	localArrays     []valueLocation // those that are no parameters
	params, returns []valueLocation
}

// lowerer turns one function's instructions into operations.
type lowerer struct {
	*kernel
	*registers
	*alu.Modifiers
	function    *function
	in          *ptx.Instruction
	index       int // of in
	block       *ptx.Block
	loops       map[*ptx.Block]*ptx.Loop // nil until isPolled needs them
	guard       op
	speculation speculation
	flow        *dataflow
	patterned   []register
	used        []usedRegisters // by instruction
	// inProducts numbers the registers that a wgmma uses, and their copies.
	inProducts map[register]int
	// starts has the pc of each instruction that begins a block.
	starts []int
}

// A family maps an opcode to its lowering.
type family map[string]func(*lowerer)

// instructions has every opcode but those that alu.Lookup knows.
var instructions = family{}

func init() {
	for _, f := range []family{computations, control, transfers, atomics, collectives, barriers, copies, matrices, remoteAddresses} {
		maps.Copy(instructions, f)
	}
}

// pausesPath reports whether other lanes may run between the start and the end of in.
func pausesPath(in *ptx.Instruction) bool {
	return in.Is("call", "tensormap") || collectives[in.Opcode] != nil || barriers[in.Opcode] != nil || matrices[in.Opcode] != nil
}

func lower(k *kernel, f *function) (err error) {
	defer func() { err = recoveredError(recover()) }()
	body := f.source.Body
	f.blocks = f.source.Blocks(pausesPath)
	l := &lowerer{kernel: k, function: f, registers: analyzeRegisters(f.source, f.blocks), starts: make([]int, len(body)+1)}
	l.in, l.flow = &ptx.Instruction{Line: f.source.Line}, newDataflow(k.module.Module, body)
	l.used = make([]usedRegisters, len(body))
	l.layOutFrame()
	l.findSpeculation()
	l.findWriteTargets()
	l.findProductRegisters()
	ranked := slices.SortedFunc(slices.Values(f.blocks), func(a, b *ptx.Block) int { return a.Rank - b.Rank })
	for rank, b := range ranked {
		l.block, l.starts[b.Start] = b, len(f.code)
		for l.index = b.Start; l.index < b.End; l.index++ {
			l.instruction(&body[l.index])
		}
		l.guard = op{}
		fallsThrough := slices.ContainsFunc(b.Successors, func(next *ptx.Block) bool { return next.Start == b.End })
		switch {
		case b.Start == len(body):
			l.emit(l.returning())
		case fallsThrough && (rank+1 == len(ranked) || ranked[rank+1].Start != b.End):
			l.emitJump(b.End)
		}
	}
	l.findUnsetRegisters()
	f.entry, f.slots = l.starts[0], l.count
	return nil
}

func (l *lowerer) instruction(in *ptx.Instruction) {
	if in.Loc != nil && in.Loc.Line == 0 && l.in.Loc != nil {
		// The compiler merged it from several lines. The previous instruction's line is the best guess.
		located := *in
		located.Loc = l.in.Loc
		in = &located
	}
	l.in, l.Modifiers, l.guard = in, alu.NewModifiers(in.Modifiers), op{}
	if feature := missingFeature(in.Name()); feature != "" {
		l.refuse(fmt.Sprintf("%s (%s)", feature, in.Name()))
	}
	l.emitUses()
	if in.Guard != nil {
		l.guard.guard = l.registerSlot(in.Guard)
		l.checkKind(in.Guard, alu.Pred)
		if in.Guard.Negated {
			l.guard.invert = allLanes
		}
	}
	first := len(l.function.code)
	l.emitProductChecks()
	if lowering := instructions[in.Opcode]; lowering != nil {
		lowering(l)
	} else if alu.Knows(in.Opcode) || otherOpcodes().MatchString(in.Opcode) {
		l.compute()
	} else {
		l.malformed("%s is not a PTX instruction", in.Opcode)
	}
	l.checkForm()
	l.used[l.index] = l.usedRegisters(in)
	if first < len(l.function.code) {
		l.function.code[first].follow = l.follower()
	}
	l.freeSlots(l.index)
}

// emit adds an operation under the instruction's guard.
func (l *lowerer) emit(run func(w *warp)) {
	l.function.code = append(l.function.code, op{run: run, guard: l.guard.guard, invert: l.guard.invert, in: l.in})
}

func (l *lowerer) refuse(feature string) { panic(unsupported(l.module.sourceLine(l.in), feature)) }

func (l *lowerer) refuseForm() { l.refuse("the instruction " + l.in.Name()) }

// checkForm refuses an instruction with a modifier that the lowering did not consume.
func (l *lowerer) checkForm() {
	if !l.AllConsumed() {
		l.refuseForm()
	}
}

func (l *lowerer) malformed(format string, args ...any) {
	panic(device.Errorf(device.Refused, "PTX line %d: %s", l.in.Line, fmt.Sprintf(format, args...)))
}
