package starter

import (
	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
)

// symbol is a __constant__ variable that the kernel reads, and that host code would have to fill.
type symbol struct {
	name, element string
	bytes         *formula.Expr
}

// symbols leaves out those of a type that is not a number's, since random bytes would not suit them.
func (d *draft) symbols() (list []symbol) {
	globals := d.program.Globals
	for i, token := range globals {
		if token.Text != "__constant__" {
			continue
		}
		declaration := globals[i+1:].Until()
		end := len(declaration)
		if bracket := declaration.Index("["); bracket >= 0 {
			end = bracket
		}
		name, element := declaration.At(end-1), declaration.At(end-2)
		if declaration.Has("unsigned", element) {
			element = "unsigned " + element
		}
		if _, isNumber := numberElement(element); isNumber && !declaration.Has("=") && d.seesConstant(name) {
			sizeOf := outline.Code{{Text: "sizeof"}, {Text: "("}, {Text: name}, {Text: ")"}}
			list = append(list, symbol{name, element, d.host.Constant(sizeOf, nil)})
		}
	}
	return list
}

// addSymbols gives each a buffer, once the compiler has told its size.
func (d *draft) addSymbols() {
	for _, s := range d.symbols() {
		if s.bytes != nil && s.bytes.Value() > 0 {
			b := d.addBuffer(s.name, s.element, true)
			b.symbol, b.size = s.name, formula.Int(s.bytes.Value()/float64(b.element.Size))
		}
	}
}
