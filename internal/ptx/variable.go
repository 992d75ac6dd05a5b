package ptx

import "strconv"

const maxVariableBytes = 1 << 40

var spaces = map[string]bool{
	".reg": true, ".global": true, ".const": true, ".shared": true, ".local": true, ".param": true, ".tex": true,
}

// declarations reads a statement such as ".reg .b32 a, b<4>;".
func (p *parser) declarations() (variables []*Variable) {
	common := p.variableType()
	p.list(";", func() { variables = append(variables, p.declarator(common)) })
	return variables
}

// variableType reads what stands before the name.
func (p *parser) variableType() Variable {
	if !spaces[p.token.text] {
		p.failf("expected a declaration, found %v", p.token)
	}
	v := Variable{Space: p.next().text[1:], Vector: 1}
	pointer := false // after .ptr, a space and an alignment describe the pointee
	for p.token.kind == directive {
		switch name := p.token.text[1:]; {
		case p.attribute():
		case p.accept(".align"):
			align := int64(p.count())
			if align == 0 || align&(align-1) != 0 {
				p.failf("the alignment %d is not a power of two", align)
			}
			if !pointer {
				v.Align = align
			}
		case p.accept(".ptr"):
			pointer = true
		case pointer && spaces[p.token.text]:
			p.next()
		case name == "v2" || name == "v4" || name == "v8":
			v.Vector, _ = strconv.Atoi(p.next().text[2:])
		case typeSizes[name] != 0 && v.Type == "":
			v.Type = p.next().text[1:]
		default:
			p.failf("expected a type, found %v", p.token)
		}
	}
	if v.Type == "" {
		p.failf("expected a type, found %v", p.token)
	}
	v.Size = v.ElementSize() * int64(v.Vector)
	if v.Align == 0 {
		v.Align = v.Size
	}
	return v
}

// declarator reads a name with its dimensions and initial value.
func (p *parser) declarator(v Variable) *Variable {
	v.Line = p.token.line
	v.Name = p.take(word, "a name")
	if p.accept("<") {
		v.Count = p.count()
		p.expect(">")
	}
	var shape []int64
	open := false
	for p.accept("[") {
		length := int64(1)
		if len(shape) == 0 && p.token.text == "]" {
			open = true
		} else {
			length = int64(p.integer())
			if length < 0 || v.Size > 0 && length > maxVariableBytes/v.Size {
				p.failf("%s is too large", v.Name)
			}
		}
		p.expect("]")
		shape = append(shape, length)
		v.Size *= length
	}
	if v.Vector > 1 {
		shape = append(shape, int64(v.Vector))
	}
	rows := int64(0)
	if p.accept("=") {
		rows = p.initializer(&v, shape, 0, open)
	}
	if open {
		if v.Size > 0 && rows > maxVariableBytes/v.Size {
			p.failf("%s is too large", v.Name)
		}
		v.Size *= rows
	}
	return &v
}

// initializer reads the values from element first on, and returns how many
// rows of shape they fill.
func (p *parser) initializer(v *Variable, shape []int64, first int64, open bool) (rows int64) {
	if len(shape) == 0 {
		if v.Type == "samplerref" || v.Type == "texref" || v.Type == "surfref" {
			p.skipThrough("}")
		} else {
			v.Init = append(v.Init, p.initial(first))
		}
		return 1
	}
	defer p.nested()()
	stride := int64(1)
	for _, length := range shape[1:] {
		stride *= length
	}
	p.expect("{")
	p.list("}", func() {
		if rows >= shape[0] && !open {
			p.failf("%s has more values than elements", v.Name)
		}
		p.initializer(v, shape[1:], first+rows*stride, false)
		rows++
	})
	return rows
}

func (p *parser) initial(element int64) Initializer {
	initial := Initializer{Element: element}
	if p.token.kind == word {
		initial.Value, initial.Generic = p.addressOf()
		return initial
	}
	initial.Value = p.constant()
	if p.accept("(") {
		initial.Mask = initial.Value.Value
		initial.Value, initial.Generic = p.addressOf()
		p.expect(")")
	}
	return initial
}

// addressOf reads "name+4" or "generic(name)+4".
func (p *parser) addressOf() (address Operand, generic bool) {
	address.Name = p.take(word, "a name")
	generic = address.Name == "generic" && p.accept("(")
	if generic {
		address.Name = p.take(word, "a name")
		p.expect(")")
	}
	address.Value = p.offset()
	return address, generic
}
