package ptx

import (
	"cmp"
	"maps"
	"slices"
)

// Callees lists the defined functions that this code can call, however indirectly.
func (m *Module) Callees(code []Instruction) (callees []*Function) {
	for done := 0; ; done++ {
		for i := range code {
			for _, f := range m.calledBy(&code[i]) {
				if f.Defined && !f.Entry && !slices.Contains(callees, f) {
					callees = append(callees, f)
				}
			}
		}
		if done == len(callees) {
			return callees
		}
		code = callees[done].Body
	}
}

// WithCallees lists f, and then the defined functions that it can call.
func (m *Module) WithCallees(f *Function) []*Function {
	return append([]*Function{f}, m.Callees(f.Body)...)
}

// calledBy lists the functions that in may call. A call through a pointer may reach any function.
func (m *Module) calledBy(in *Instruction) (functions []*Function) {
	if in.Opcode != "call" {
		return nil
	}
	if at := slices.IndexFunc(in.Operands, func(o Operand) bool { return o.Kind == Name }); at >= 0 && m.Functions[in.Operands[at].Name] != nil {
		return []*Function{m.Functions[in.Operands[at].Name]}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Functions)) {
		functions = append(functions, m.Functions[name])
	}
	return functions
}

// Recurses reports whether a function calls itself by name, at once or through others.
func (m *Module) Recurses(f *Function) bool {
	return m.AnyReachable(f.Body, func(in *Instruction) bool {
		return in.Opcode == "call" && slices.ContainsFunc(in.Operands, func(o Operand) bool { return o.Name == f.Name })
	})
}

// AnyReachable reports whether this code, or a function that it can call, has an instruction that matches.
func (m *Module) AnyReachable(code []Instruction, matches func(*Instruction) bool) bool {
	has := func(code []Instruction) bool {
		for i := range code {
			if matches(&code[i]) {
				return true
			}
		}
		return false
	}
	return has(code) || slices.ContainsFunc(m.Callees(code), func(f *Function) bool { return has(f.Body) })
}

// SharedVariables lists those that a kernel or its callees use.
func (m *Module) SharedVariables(kernel *Function) (variables []*Variable) {
	m.AnyReachable(kernel.Body, func(in *Instruction) bool {
		in.EachName(func(o *Operand, _ bool) {
			if v := cmp.Or(o.Var, m.Variables[o.Name]); v != nil && v.Space == "shared" && !slices.Contains(variables, v) {
				variables = append(variables, v)
			}
		})
		return false
	})
	return variables
}

// DynamicShared lists the SharedVariables that are names for dynamic shared memory.
func (m *Module) DynamicShared(kernel *Function) []*Variable {
	return slices.DeleteFunc(m.SharedVariables(kernel), func(v *Variable) bool { return !v.Extern })
}
