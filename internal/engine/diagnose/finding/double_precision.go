package finding

import (
	"fmt"
	"math"
	"slices"

	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

func computesInF64(in *ptx.Instruction) bool {
	return in.Has("f64") && in.Is("add", "sub", "mul", "fma", "mad", "div", "sqrt", "rcp", "rsqrt", "neg", "abs", "min", "max", "setp", "cvt", "copysign", "testp")
}

func doublePrecision(s *Subject) []suspect {
	steps := s.steps(func(step probe.Step) bool { return computesInF64(step.In) })
	narrows := func(step probe.Step) bool { return step.In.Is("cvt") && !isF64(step.In, 0) }
	if !slices.ContainsFunc(steps, narrows) || s.movesF64(steps) {
		return nil
	}
	improved := s.changeSteps(steps, func(step probe.Step) probe.Work {
		if step.In.Is("cvt") && step.In.Has("f32") {
			return probe.Work{}
		}
		w := step.Work
		w.Pipe[probe.F32], w.Pipe[probe.F64] = w.Pipe[probe.F64], 0
		return w
	})
	conversions := filter(steps, func(step probe.Step) bool { return step.In.Is("cvt") })
	runs := func(step probe.Step) float64 { return step.Runs / s.Profile.Warps }
	evidence := fmt.Sprintf("each thread runs %s f64 instructions, of which %s convert, though no input or output is f64", brief(sum(steps, runs)), brief(sum(conversions, runs)))
	const fix = "write each constant with an f, as in 0.5f, and call sqrtf, expf and their like; keep double only where a sum needs it"
	return []suspect{{result.DoublePrecision, s.linesOfSteps(steps), evidence, fix, s.withoutWaste(improved),
		[]experiment{s.editOf(improved, "f32 in place of f64", useF32)}}}
}

// isF64 reports whether an operand of an instruction that computesInF64 is one. A conversion names its result's type first.
func isF64(in *ptx.Instruction, operand int) bool {
	if in.Is("cvt") {
		return in.Modifiers[len(in.Modifiers)-2+operand] == "f64"
	}
	o := in.Operands[operand]
	return o.Kind == ptx.Float64 || o.IsRegister() && o.Var.ElementSize() == 8
}

// movesF64 reports whether these steps' values come from a buffer or go to one as they are.
func (s *Subject) movesF64(steps []probe.Step) bool {
	doubles := map[ptx.Register]bool{}
	for _, step := range steps {
		for i, o := range step.In.Operands {
			if o.IsRegister() && isF64(step.In, i) {
				doubles[o.Register()] = true
			}
		}
	}
	return slices.ContainsFunc(s.Profile.Accesses, func(a probe.Access) bool {
		return a.Space == probe.Global && s.Code.BufferOf(a) >= 0 && a.In.Is("ld", "st", "atom", "red") &&
			(a.In.Has("f64") || slices.ContainsFunc(alter.Values(a.In), func(o ptx.Operand) bool { return o.IsRegister() && doubles[o.Register()] }))
	})
}

// useF32 keeps each f64 as an f32 in the upper half of its register, where it has its sign in the same place. So moves, calls and selections need no change.
func useF32(e *alter.Editor) {
	for _, in := range e.Ran() {
		hasConstant := slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return o.Kind == ptx.Float64 })
		if !computesInF64(in) && !hasConstant {
			continue
		}
		s, narrow := e.For(in), in.Clone()
		if computesInF64(in) {
			computeInF32(s, in)
		} else {
			for i, o := range narrow.Operands {
				if o.Kind == ptx.Float64 {
					narrow.Operands[i].Value = asF32(o).Value << 32
				}
			}
			s.Add(narrow)
		}
		s.Replace(in)
		e.Spoil(in)
	}
}

func asF32(constant ptx.Operand) ptx.Operand {
	return ptx.Operand{Kind: ptx.Float32, Value: uint64(math.Float32bits(float32(math.Float64frombits(constant.Value))))}
}

func computeInF32(s *alter.Snippet, in *ptx.Instruction) {
	narrow := in.Clone()
	for i, modifier := range narrow.Modifiers {
		if modifier == "f64" {
			narrow.Modifiers[i] = "f32"
		}
	}
	if in.Is("cvt") && in.Has("f32") {
		narrow.Opcode, narrow.Modifiers = "mov", []string{"f32"}
	}
	for i, o := range in.Operands {
		switch {
		case !isF64(in, i):
		case o.Kind == ptx.Float64:
			narrow.Operands[i] = asF32(o)
		default:
			narrow.Operands[i] = alter.Named(s.Register("f32"))
			if i > 0 || in.Guard != nil {
				s.Emit("mov.b64 {_, %s}, %s", narrow.Operands[i], o)
			}
		}
	}
	s.Add(narrow)
	if isF64(in, 0) {
		s.Emit("mov.b64 %s, {%s, %s}", in.Operands[0], s.Compute("b32", "mov.b32", 0), narrow.Operands[0])
	}
}
