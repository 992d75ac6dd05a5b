package finding

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/base/lazy"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// leastSlow is the share of all instructions that slow arithmetic must take.
const leastSlow = 0.15

func slowArithmetic(s *Subject) []suspect { return append(s.integerDivisions(), s.exactFunctions()...) }

func (s *Subject) integerDivisions() []suspect {
	divisions := map[*ptx.Instruction]probe.Division{}
	for _, d := range s.Profile.Divisions {
		divisions[d.In] = d
	}
	steps := s.steps(func(step probe.Step) bool { return divisions[step.In].In != nil })
	share := sum(steps, slots) / s.Profile.Work().Slots
	if share < leastSlow {
		return nil
	}
	improved := s.changeSteps(steps, func(step probe.Step) probe.Work { return probe.Work{Slots: 3 * step.Runs, Integer: step.Runs} })
	evidence := fmt.Sprintf("the card has no instruction to divide integers: each thread divides %s times, which takes about %s of its instructions",
		brief(sum(steps, func(step probe.Step) float64 { return step.Runs })/s.Profile.Warps), percent(share))
	fix := "make the divisor a constant or a template argument, or work out a multiplier for it on the host; keep the indices in 32 bits"
	var e experiment = s.editOf(improved, "constant divisors and 32 bits", func(e *alter.Editor) { divideByConstants(e, s.Profile.Divisions) })
	if fixed := filter(steps, func(step probe.Step) bool { return hasFixedDivisor(divisions[step.In]) }); 2*sum(fixed, slots) < sum(steps, slots) {
		fix, e = "use a mask or a shift where the divisor is a power of two, or step the index and avoid the division", refused("the divisors vary, so no constant can take their place")
	}
	return []suspect{{result.SlowArithmetic, s.linesOfSteps(steps), evidence, fix, s.withoutWaste(improved), []experiment{e}}}
}

func hasFixedDivisor(d probe.Division) bool {
	return d.Divisor > 0 && d.Divisor < 1<<31 && d.In.Guard == nil
}

// divideByConstants multiplies and shifts, by what the probes saw of the operands.
func divideByConstants(e *alter.Editor, divisions []probe.Division) {
	allSmall := !slices.ContainsFunc(divisions, func(d probe.Division) bool { return !d.Small })
	for _, d := range filter(divisions, hasFixedDivisor) {
		s, in := e.For(d.In), d.In
		divide := map[string]func(string, uint32) string{"div": s.Quotient, "rem": s.Remainder}[in.Opcode]
		dividend := s.Word(in.Operands[1])
		if !d.Small {
			dividend = s.Compute("b32", "and.b32", dividend, math.MaxInt32)
			e.Spoil(in)
		}
		s.Emit("cvt.u%d.u32 %s, %s", 8*in.Operands[0].Var.ElementSize(), in.Operands[0], divide(dividend, uint32(d.Divisor)))
		s.Replace(in)
	}
	// The compiler tests the upper halves before each 64-bit division, to take a 32-bit one if it can.
	for _, in := range e.Ran() {
		if allSmall && in.Name() == "and.b64" && in.Operands[2].Value == 0xFFFFFFFF00000000 && precedesDivision(e, in) {
			s := e.For(in)
			s.Emit("mov.b64 %s, 0", in.Operands[0])
			s.Replace(in)
		}
	}
}

func precedesDivision(e *alter.Editor, in *ptx.Instruction) bool {
	at := e.At(in)
	return len(at.Block.Successors) == 2 && slices.ContainsFunc(alter.Code(at.Function, at.Block.Successors), func(next *ptx.Instruction) bool { return next.Is("div", "rem") })
}

// libraryCall matches the functions that --use_fast_math makes a few instructions. The PTX has them inline, under the line that calls them.
var libraryCall = lazy.Regexp(`\b(sin|cos|tan|sincos|exp|exp10|log|log2|log10|pow|tanh)f?\s*\(`)

func roundsExactly(in *ptx.Instruction) bool {
	return in.Is("div", "sqrt", "rcp") && in.Has("f32") && !in.Has("approx", "full")
}

func (s *Subject) exactFunctions() []suspect {
	// With the card's own functions, a line has few other instructions for each of those.
	const leastSlotsEach = 6
	lineWork := map[result.Place]probe.Work{}
	for _, step := range s.Profile.Steps {
		w := lineWork[s.Places[step.In]]
		w.Add(step.Work, 1)
		lineWork[s.Places[step.In]] = w
	}
	calls := map[result.Place]string{}
	for place, w := range lineWork {
		if name := libraryCall().FindString(s.Text(place)); name != "" && w.Pipe[probe.F64] == 0 && w.Special > 0 && w.Slots >= leastSlotsEach*w.Special {
			calls[place] = strings.TrimRight(name, "( \t")
		}
	}
	steps := s.steps(func(step probe.Step) bool {
		return roundsExactly(step.In) || calls[s.Places[step.In]] != "" && len(s.Code.At(step.In).Accesses) == 0
	})
	share := sum(steps, slots) / s.Profile.Work().Slots
	if share < leastSlow {
		return nil
	}
	var names []string
	improved := s.changeSteps(steps, func(step probe.Step) probe.Work {
		name, w := calls[s.Places[step.In]], scaled(step.Work, 0.3)
		if roundsExactly(step.In) {
			name = map[string]string{"div": "division", "rcp": "division", "sqrt": "sqrtf"}[step.In.Opcode]
		}
		w.Special = step.Special
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		return w
	})
	approximate := s.editOf(improved, "approximate division and roots", func(e *alter.Editor) { approximate(e, steps) })
	var e experiment = approximate
	if len(calls) > 0 {
		e = fastMath{approximate.apply}
	}
	evidence := fmt.Sprintf("%s, exact to the last bits, take about %s of the instructions", "the calls of "+human.List(names), percent(share))
	const fix = "where the last bits do not matter, multiply by a reciprocal, call __fdividef, __expf, __sinf and their like, or compile with --use_fast_math"
	return []suspect{{result.SlowArithmetic, s.linesOfSteps(steps), evidence, fix, s.withoutWaste(improved), []experiment{e}}}
}

// approximate also marks the results of library functions as changed.
func approximate(e *alter.Editor, steps []probe.Step) {
	for _, step := range steps {
		if roundsExactly(step.In) {
			s, in := e.For(step.In), step.In.Clone()
			in.Modifiers = []string{"approx", "ftz", "f32"}
			if in.Is("div") && in.Operands[2].IsRegister() { // ptxas can then take the reciprocal ahead of a loop
				in.Operands[2] = alter.Named(s.Compute("f32", "rcp.approx.ftz.f32", in.Operands[2]))
				in.Opcode, in.Modifiers = "mul", []string{"f32"}
			}
			s.Add(in)
			s.Replace(step.In)
		}
		if step.Pipe[probe.F32] > 0 {
			e.Spoil(step.In)
		}
	}
}

// fastMath compiles the source again, since the PTX no longer tells a library function from the code around it.
type fastMath struct {
	// spoil marks the values that will change.
	spoil func(*alter.Editor)
}

func (f fastMath) start(b *bench) run {
	const option = "--use_fast_math"
	editor := alter.NewEditor(b.Code)
	f.spoil(editor)
	if _, err := editor.Finish(); err != nil {
		return failed(err)
	}
	program := b.Lab.Recompile(option)
	if program == nil {
		return refused("kerf did not compile this kernel, so it cannot do so with " + option).start(b)
	}
	return func(ctx context.Context) (outcome, error) {
		before, after, err := b.compare(ctx, program, b.setting())
		if err != nil {
			return outcome{}, err
		}
		return measured(option, before, after), nil
	}
}
