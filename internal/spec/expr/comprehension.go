package expr

import (
	"fmt"
	"slices"
)

// clause is a `for targets in source`, or without targets an `if source`.
type clause struct {
	targets []string
	source  node
}

// comprehension parses the clauses after element, whose names start at p.names[firstName].
func (p *parser) comprehension(element node, firstName int) node {
	inElement := slices.Clone(p.names[firstName:])
	p.names = p.names[:firstName]
	var clauses []clause
	var bound []string
	isBound := func(name string) bool { return slices.Contains(bound, name) }
	for p.at("for", "if") {
		var c clause
		if p.next().text == "for" {
			c.targets = p.targets()
			p.expect("in")
		}
		mark := len(p.names)
		c.source = p.nested(p.or)
		p.names = append(p.names[:mark], slices.DeleteFunc(p.names[mark:], isBound)...)
		bound, clauses = append(bound, c.targets...), append(clauses, c)
	}
	p.names = append(p.names, slices.DeleteFunc(inElement, isBound)...)
	return node{eval: func(f *frame) (Value, error) {
		out := []Value{}
		err := f.collect(&out, element, clauses)
		return out, err
	}}
}

func (p *parser) targets() (targets []string) {
	bracketed := p.accept("(")
	for more := true; more; more = p.accept(",") {
		if !IsName(p.peek().text) {
			p.unexpected()
		}
		targets = append(targets, p.next().text)
	}
	if bracketed {
		p.expect(")")
	}
	return targets
}

func (f *frame) collect(out *[]Value, element node, clauses []clause) error {
	if len(clauses) == 0 {
		v, err := element.eval(f)
		*out = append(*out, v)
		if len(*out) > maxListLen {
			return errLongList
		}
		return err
	}
	c := clauses[0]
	source, err := c.source.eval(f)
	if err != nil || c.targets == nil && !Truth(source) {
		return err
	}
	if c.targets == nil {
		return f.collect(out, element, clauses[1:])
	}
	items, err := f.iterate(source)
	if err != nil {
		return err
	}
	outer := len(f.locals)
	defer func() { f.locals = f.locals[:outer] }()
	for _, item := range items {
		values := []Value{item}
		if len(c.targets) > 1 {
			if values, _ = item.([]Value); len(values) != len(c.targets) {
				return fmt.Errorf("%s does not unpack into %d names", Describe(item), len(c.targets))
			}
		}
		f.locals = f.locals[:outer]
		for i, target := range c.targets {
			f.locals = append(f.locals, local{target, values[i]})
		}
		if err := f.collect(out, element, clauses[1:]); err != nil {
			return err
		}
	}
	return nil
}

// iterate returns the items of a list, and counts a step for each.
func (f *frame) iterate(v Value) ([]Value, error) {
	items, ok := v.([]Value)
	if !ok {
		return nil, fmt.Errorf("%s is not a list", Describe(v))
	}
	return items, f.countSteps(len(items))
}
