package outline

import "slices"

// expand replaces macros, except those that are being expanded already.
func (p *preprocessor) expand(code Code, within []string) (expanded Code) {
	for i := 0; i < len(code); i++ {
		p.work++
		use := code[i]
		m, isMacro := p.macros[use.Text]
		if !isMacro || m.takesArguments && code.At(i+1) != "(" || slices.Contains(within, use.Text) || len(within) > mostDepth || p.work > mostTokens {
			expanded = append(expanded, use)
			continue
		}
		var args []Code
		if m.takesArguments {
			args, i = macroArguments(code.Inside(i+1), m), code.Closer(i+1)
		}
		body := p.expand(p.substitute(m, args, use, within), append(slices.Clip(within), use.Text))
		if len(body) == 3 && body.At(0) == "(" && isNumber(body.At(1)) && !m.takesArguments {
			body = body[1:2]
		}
		if len(body) == 1 && isNumber(body.At(0)) && body[0].Macro == "" && !m.takesArguments {
			body[0].Macro = use.Text
		}
		expanded = append(expanded, body...)
	}
	return expanded
}

// macroArguments returns one for each of m's parameters. Only round brackets protect a comma.
func macroArguments(code Code, m macro) []Code {
	args, start, count := make([]Code, len(m.params)+1), 0, 0
	for i := 0; i < len(code); i++ {
		if code.At(i) == "(" {
			i = code.Closer(i)
		} else if code.At(i) == "," && count < len(m.params)-1 {
			args[count], start, count = code[start:i], i+1, count+1
		}
	}
	args[count] = code[start:]
	return args
}

// substitute puts the arguments into a macro's body, which takes the line of its use.
func (p *preprocessor) substitute(m macro, args []Code, use Token, within []string) (body Code) {
	for i, token := range m.body {
		token.File, token.Line = use.File, use.Line
		piece, param := Code{token}, slices.Index(m.params, token.Text)
		pasted := m.body.At(i-1) == "##"
		switch {
		case token.Text == "#" || token.Text == "##":
			continue
		case param < 0:
		case m.body.At(i-1) == "#":
			piece[0].Text = `""`
		case pasted || m.body.At(i+1) == "##":
			piece = args[param]
		default:
			piece = p.expand(args[param], within)
		}
		if last := len(body) - 1; pasted && len(piece) > 0 && last >= 0 && body.At(last) != "," {
			body[last].Text, piece = body[last].Text+piece[0].Text, piece[1:]
		}
		p.work += len(piece)
		if p.work <= mostTokens {
			body = append(body, piece...)
		}
	}
	return body
}

// conditionValue computes an #if. A name that is no macro counts as 0.
func conditionValue(n *Node) int64 {
	truth := map[bool]int64{true: 1}
	var v []int64
	for _, arg := range n.Args {
		v = append(v, conditionValue(arg))
	}
	switch n.Kind {
	case Number:
		value, _ := n.Value()
		return int64(value)
	case Name:
		return truth[n.Text == "true"]
	case Choice:
		return v[2-truth[v[0] != 0]]
	case Unary:
		return map[string]int64{"!": truth[v[0] == 0], "-": -v[0], "+": v[0], "~": ^v[0]}[n.Text]
	case Binary:
		a, b := v[0], v[1]
		results := map[string]int64{
			"+": a + b, "-": a - b, "*": a * b, "&": a & b, "|": a | b, "^": a ^ b, "<<": a << uint8(b), ">>": a >> uint8(b),
			"&&": truth[a != 0 && b != 0], "||": truth[a != 0 || b != 0], "==": truth[a == b], "!=": truth[a != b],
			"<": truth[a < b], ">": truth[a > b], "<=": truth[a <= b], ">=": truth[a >= b],
		}
		if b != 0 {
			results["/"], results["%"] = a/b, a%b
		}
		return results[n.Text]
	}
	return 0
}
