package outline

import (
	"slices"
	"strings"
)

// Use is a place in host code that calls a function or launches a kernel.
type Use struct {
	In             *Function
	At             int // in its Body
	Template, Args []Code
	// Config has a launch's grid, block, and any more of <<<…>>>.
	Config      []Code
	Cooperative bool
}

// Launches lists those of a kernel, through <<<…>>> or the runtime's functions.
func (p *Program) Launches(kernel *Function) (launches []Use) {
	for _, f := range p.Functions {
		for i, token := range f.Body {
			use, target := Use{In: f, At: i}, Code(nil)
			switch token.Text {
			case "<<<":
				target = use.readChevrons()
			case "cudaLaunchKernel", "cudaLaunchCooperativeKernel":
				target = use.readRuntimeCall()
			default:
				continue
			}
			for _, held := range f.Body[:i].valuesOf(target) {
				if open := held.Index("<"); open > 0 && held.At(len(held)-1) == ">" {
					held, use.Template = held[:open], held[open+1:len(held)-1].Split()
				}
				isKernel := strings.HasSuffix("::"+kernel.FullName(), "::"+strings.TrimPrefix(held.String(), "::"))
				if isKernel && len(use.Config) >= 2 && len(use.Args) <= len(kernel.Params) {
					launches = append(launches, use)
				}
				use.Template = nil
			}
		}
	}
	return launches
}

// valuesOf lists all that is assigned to a variable, which may hold a kernel. For anything else it lists just that.
func (c Code) valuesOf(target Code) (values []Code) {
	for i := range c {
		if len(target) == 1 && c.At(i) == target.At(0) && c.At(i+1) == "=" {
			values = append(values, operands(Parse(c[i+2:].Until()))...)
		}
	}
	if values == nil {
		return []Code{target}
	}
	return values
}

func (c Code) lastIndex(first, second string) int {
	for i := range slices.Backward(c) {
		if c.At(i) == first && c.At(i+1) == second {
			return i
		}
	}
	return -1
}

// operands strips casts and an &. Of a choice it has both sides, and first the one for a condition that is false.
func operands(n *Node) []Code {
	switch {
	case n.Kind == Cast || n.Kind == Unary && n.Text == "&":
		return operands(n.Args[0])
	case n.Kind == Choice:
		return append(operands(n.Args[2]), operands(n.Args[1])...)
	}
	return []Code{n.Code}
}

func operand(code Code) Code { return operands(Parse(code))[0] }

// readChevrons returns what is launched.
func (u *Use) readChevrons() Code {
	body, start := u.In.Body, u.At-1
	end := u.At + body[u.At:].Index(">", ">", ">", "(")
	if body.At(start) == ">" {
		start = body.AngleOpener(start) - 1
	}
	for body.At(start-1) == "::" && IsName(body.At(start-2)) {
		start -= 2
	}
	if start < 0 || end <= u.At {
		return nil
	}
	u.Config, u.Args = body[u.At+1:end].Split(), body.Inside(end+3).Split()
	return body[start:u.At]
}

// readRuntimeCall returns what is launched.
func (u *Use) readRuntimeCall() Code {
	body := u.In.Body
	args := body.Inside(u.At + 1).Split()
	if len(args) < 4 {
		return nil
	}
	u.Config, u.Cooperative = slices.Concat(args[1:3], args[4:]), strings.Contains(body.At(u.At), "Cooperative")
	if at := body[:u.At].lastIndex(operand(args[3]).At(0), "["); at >= 0 {
		for _, pointer := range body.Inside(body.Closer(at+1) + 2).Split() {
			u.Args = append(u.Args, operand(pointer))
		}
	}
	return operand(args[0])
}

// Calls lists the places in other functions that call f or name an instance of it, and then its explicit instantiations.
func (p *Program) Calls(f *Function) (calls []Use) {
	for _, caller := range slices.Concat(p.Functions, []*Function{{Body: p.instantiations}}) {
		body := caller.Body
		for i, token := range body {
			if token.Text != f.Name || caller == f || body.At(i-1) == "." {
				continue
			}
			use, next := Use{In: caller, At: i}, i+1
			if closer := body.AngleCloser(next); closer > 0 {
				use.Template, next = body[next+1:closer].Split(), closer+1
			}
			if body.At(next) == "(" {
				use.Args = body.Inside(next).Split()
			}
			if (use.Args != nil || use.Template != nil) && len(use.Args) <= len(f.Params) {
				calls = append(calls, use)
			}
		}
	}
	return calls
}
