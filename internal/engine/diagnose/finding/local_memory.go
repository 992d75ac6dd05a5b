package finding

import (
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

func localMemory(s *Subject) []suspect {
	// rare is the share of all instructions below which local accesses are those of a printf or a slow path.
	const rare = 0.005
	var variables, spills, saves []probe.Access
	recursive := filter(s.Code.Functions(), s.Code.Module.Recurses)
	for _, a := range s.accesses(func(a probe.Access) bool { return a.Space == probe.Local }) {
		switch {
		case !a.Spill:
			variables = append(variables, a)
		case slices.Contains(recursive, s.Code.At(a.In).Function):
			saves = append(saves, a)
		default:
			spills = append(spills, a)
		}
	}
	var suspects []suspect
	if least := rare * s.Profile.Work().Slots; sum(variables, requests) > least {
		suspects = append(suspects, s.localVariables(variables))
	}
	if saves != nil {
		suspects = append(suspects, s.savedRegisters(saves))
	}
	if s.SpillStoreBytes+s.SpillLoadBytes > 0 {
		suspects = append(suspects, s.spills(spills))
	}
	return suspects
}

func (s *Subject) without(accesses []probe.Access) *probe.Profile {
	return s.change(accesses, func(a *probe.Access) { a.Requests, a.Units, a.Excess = 0, 0, 0 })
}

func (s *Subject) timesEach(accesses []probe.Access) string {
	return brief(sum(accesses, requests) / s.Profile.Warps)
}

func (s *Subject) localVariables(accesses []probe.Access) suspect {
	cause, fix, blamed := "a variable's address is taken", "inline the function that gets the address, or pass the value", accesses
	if indexed := filter(accesses, func(a probe.Access) bool { return a.Indexed }); indexed != nil {
		cause, fix, blamed = "an array is indexed at run time", "make every index a constant by unrolling, pick the element with conditions, or move the array to shared memory", indexed
	}
	evidence := fmt.Sprintf("%s, so it lives in local memory and not in registers: each thread has %s bytes there, and reaches them %s times",
		cause, human.Count(s.LocalBytes), s.timesEach(accesses))
	improved := s.without(accesses)
	return suspect{result.LocalMemory, s.linesOf(blamed, units), evidence, fix, s.withoutWaste(improved),
		[]experiment{s.editOf(improved, "registers in place of local memory", func(e *alter.Editor) { useRegisters(e, accesses) })}}
}

// useRegisters mixes each stored value and each index into a register that the loads then read, so that ptxas can drop neither.
func useRegisters(e *alter.Editor, accesses []probe.Access) {
	// With several registers, neighbouring accesses need not wait for one another.
	const cellCount = 4
	cells := map[*ptx.Function][]string{}
	for _, a := range accesses {
		for _, in := range a.Parts {
			s, at, address := e.For(in), e.At(in), *probe.ReferenceOf(in).Address
			if len(at.Accesses) > 1 || in.Guard != nil || at.Function != e.Kernel {
				e.Refuse("a called function or a generic address reaches the local memory")
				return
			}
			for len(cells[at.Function]) < cellCount {
				cells[at.Function] = append(cells[at.Function], s.State("b32"))
			}
			for i, value := range alter.Values(in) {
				cell, index := cells[at.Function][(address.Value/4+uint64(i))%cellCount], "0"
				if a.Indexed {
					index = s.Word(address)
				}
				if a.Verb == probe.Load {
					s.Set(value, s.Compute("b32", "lop3.b32", cell, index, address.Value+uint64(i), 0x96))
				} else {
					s.Emit("add.u32 %s, %[1]s, %s", cell, s.Compute("b32", "xor.b32", s.Word(value), index))
				}
			}
			s.Replace(in)
		}
		e.SpoilAccess(a)
	}
}

func (s *Subject) savedRegisters(accesses []probe.Access) suspect {
	evidence := "a recursive function saves its registers in local memory around each call: each thread runs " + s.timesEach(accesses) + " such loads and stores"
	return suspect{result.LocalMemory, s.linesOf(accesses, units), evidence, "turn the recursion into a loop", s.withoutWaste(s.without(accesses)),
		[]experiment{refused("a recursive function cannot run without its stack")}}
}

func (s *Subject) spills(accesses []probe.Access) suspect {
	places, evidence := []result.Place{s.Head}, fmt.Sprintf("%d registers are too few: ptxas reports %s bytes of spill stores and %s of spill loads",
		s.Registers, human.Count(s.SpillStoreBytes), human.Count(s.SpillLoadBytes))
	if accesses != nil {
		places, evidence = s.linesOf(accesses, units), evidence+", and each thread runs "+s.timesEach(accesses)+" of those instructions"
	}
	var experiments []experiment
	for _, blocks := range slices.Compact([]int{s.BlocksPerSM, max(s.BlocksPerSM/2, 1), 1}) {
		if registers := s.RegistersFor(blocks); registers > s.Registers && (!s.NeedsAllBlocks || blocks >= s.Resident()) {
			experiments = append(experiments, resourceChange{fmt.Sprintf("up to %d registers", registers),
				fmt.Sprintf("allow more registers: give the kernel __launch_bounds__(%d, %d), and no -maxrregcount", s.Threads(), blocks),
				func(e *alter.Editor) { s.boundLaunch(e, blocks) }, s.Shape.Shared})
		}
	}
	if experiments == nil {
		experiments = []experiment{refused("a block of this size has no room for more registers")}
	}
	const fix = "allow more registers (__launch_bounds__, -maxrregcount, smaller blocks), or keep fewer values alive at once"
	return suspect{result.LocalMemory, places, evidence, fix, s.withoutWaste(s.without(accesses)), experiments}
}
