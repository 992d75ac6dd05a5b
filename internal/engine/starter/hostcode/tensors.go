package hostcode

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/compile/source/outline"
	"kerf/internal/engine/starter/formula"
)

// tensor is a PyTorch tensor's shape: the dimensions that it was made with, or else unknown ones under its name.
type tensor struct {
	at         place
	name       string
	dimensions []*outline.Node
	order      []int // of its dimensions, after a permute
}

// keepsShape lists the methods whose result has the shape of their tensor.
var keepsShape = strings.Fields("contiguous clone to cuda detach sizes packed_accessor packed_accessor32 packed_accessor64 generic_packed_accessor")

func (p place) tensorOf(n *outline.Node) tensor {
	if p.exhausted() {
		return tensor{at: p}
	}
	switch n.Kind {
	case outline.Name:
		d, found := p.find(n.Text)
		if found && d.value != nil {
			if t := d.at.tensorOf(d.value); t.name != "" || t.dimensions != nil {
				return t
			}
		}
		return tensor{at: p, name: n.Text}
	case outline.List:
		return tensor{at: p, dimensions: n.Args}
	case outline.Call:
		callee := n.Args[0]
		switch name := callee.Base(); {
		case callee.Kind == outline.Member && slices.Contains(keepsShape, callee.Text):
			return p.tensorOf(callee.Args[0])
		case callee.Kind == outline.Member && callee.Text == "permute" && len(n.Args) == 2:
			t := p.tensorOf(callee.Args[0])
			var order []int
			for _, axis := range n.Args[1].Args {
				value, _ := axis.Value()
				order = append(order, t.original(int(value)))
			}
			t.order = order
			return t
		case len(n.Args) > 1 && (strings.HasSuffix(name, "_like") || slices.Contains([]string{"zeros", "empty", "ones", "full", "view", "reshape"}, name)):
			return p.tensorOf(n.Args[1])
		}
	}
	return tensor{at: p}
}

func (t tensor) original(dimension int) int {
	if dimension >= 0 && dimension < len(t.order) {
		return t.order[dimension]
	}
	return dimension
}

// size is nil for a tensor that is not known by any name.
func (t tensor) size(dimension int) *formula.Expr {
	switch dimension = t.original(dimension); {
	case dimension >= 0 && dimension < len(t.dimensions):
		if size := t.at.number(t.dimensions[dimension]); size == nil || size.Op != "" || size.Number >= 0 {
			return size
		}
	case t.name != "":
		name := strings.Replace(fmt.Sprint(t.name, "_size", dimension), "-", "_last", 1)
		return t.at.unknown(name, name)
	}
	return nil
}

// method returns a size of a tensor or a container.
func (p place) method(callee *outline.Node, args []*outline.Node) *formula.Expr {
	t := p.tensorOf(callee.Args[0])
	switch {
	case callee.Text == "size" && len(args) == 1:
		if dimension := p.number(args[0]); dimension.IsNumber() {
			return t.size(int(dimension.Number))
		}
	case len(args) > 0 || callee.Text != "numel" && callee.Text != "size":
	case t.dimensions != nil:
		return formula.Product(t.at.numbers(t.dimensions)...)
	case t.name != "":
		return t.at.unknown(t.name+" numel", t.name+"_numel")
	}
	return nil
}
