package hostcode

import (
	"slices"

	"kerf/internal/compile/source/outline"
)

// declares reports whether the name at i is being declared.
func declares(body outline.Code, i int) bool {
	if !slices.Contains([]string{"=", "(", "{", ";", ",", "[", ")", ":"}, body.At(i+1)) {
		return false
	}
	before := i - 1
	for slices.Contains([]string{"*", "&", "const"}, body.At(before)) {
		before--
	}
	switch text := body.At(before); {
	case text == ">":
		return body.AngleOpener(before) > 0
	case text == ",": // as in "int a = 1, b = 2;"
		return listedType(body, before) != nil
	case !outline.IsName(text) || slices.Contains([]string{"return", "else", "case", "new", "delete", "and", "or"}, text):
		return false
	}
	// In "a * b" the first name follows an operator.
	previous := body.At(before - 1)
	return before == i-1 || previous == "" || outline.IsName(previous) && previous != "return" || slices.Contains([]string{";", "{", "}", "::"}, previous)
}

// listedType returns the type of the declaration whose names this comma parts, or nil if it parts something else.
func listedType(body outline.Code, comma int) outline.Code {
	start := comma
	for ; start >= 0 && !slices.Contains([]string{";", "{", "}", "("}, body.At(start)); start-- {
		if body.At(start) == ")" {
			start = body.Opener(start)
		}
	}
	start = max(start, -1)
	end := start + 1
	for outline.IsName(body.At(end)) && (outline.IsName(body.At(end+1)) || body.At(end+1) == "*") {
		end++
	}
	next := end
	for next < comma {
		next += len(body[next:].Until()) + 1
	}
	// A comma between a template's arguments ends no item of the list.
	if body.At(start) == "(" || end == start+1 || next != comma+1 {
		return nil
	}
	return body[start+1 : end]
}

// encloses reports whether the block of an earlier token is still open at p.
func (p place) encloses(earlier int) bool {
	depth := 0
	for _, token := range p.function.Body[earlier:min(p.index, len(p.function.Body))] {
		switch token.Text {
		case "{":
			depth++
		case "}":
			depth--
		}
		if depth < 0 {
			return false
		}
	}
	return true
}

// typeOf returns the tokens before a name's declaration.
func (p place) typeOf(name string) outline.Code {
	body := p.function.Body
	for i := min(p.index, len(body)-1); i >= 0; i-- {
		if body.At(i) == name && declares(body, i) {
			start := i
			for outline.IsName(body.At(start-1)) || slices.Contains([]string{"*", "&", "::"}, body.At(start-1)) {
				start--
			}
			if body.At(start-1) == "," {
				return slices.Concat(listedType(body, start-1), body[start:i])
			}
			return body[start:i]
		}
	}
	for _, param := range p.function.Params {
		if param.Name == name {
			return param.Type
		}
	}
	return nil
}
