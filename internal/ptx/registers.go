package ptx

// IsRegister reports whether o is a register that the function declares.
func (o *Operand) IsRegister() bool { return o.Kind == Name && o.Var != nil && o.Var.Space == "reg" }

// Register identifies a register, or another variable that a function declares.
type Register struct {
	Var   *Variable
	Index int
}

// Register is the one that o names.
func (o *Operand) Register() Register { return Register{o.Var, o.Index} }

// EachName visits the names that in reads, and then those that it writes.
func (in *Instruction) EachName(visit func(o *Operand, written bool)) {
	var walk func(o *Operand, written bool)
	walk = func(o *Operand, written bool) {
		for i := range o.Elements {
			walk(&o.Elements[i], written && o.Kind != Address)
		}
		if o.Kind == Name {
			visit(o, written)
		}
	}
	if in.Guard != nil {
		walk(in.Guard, false)
	}
	for i := len(in.Operands) - 1; i >= 0; i-- {
		walk(&in.Operands[i], i == 0 && in.writesFirstOperand())
	}
}

// EachRegister is EachName for registers alone.
func (in *Instruction) EachRegister(visit func(o *Operand, written bool)) {
	in.EachName(func(o *Operand, written bool) {
		if o.IsRegister() {
			visit(o, written)
		}
	})
}

func (in *Instruction) writesFirstOperand() bool {
	switch in.Opcode {
	case "bar", "barrier", "brx", "call", "nanosleep":
		return false
	}
	return true
}
