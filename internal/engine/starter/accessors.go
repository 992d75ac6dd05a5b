package starter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/engine/starter/formula"
)

var (
	accessorType   = lazy.Regexp(`PackedTensorAccessor<([^,]+), (\d+)`)
	tensorInfoType = lazy.Regexp(`^at::cuda::detail::TensorInfo<([^,]+),`)
	unnamedSize    = lazy.Regexp(`_size\d+$`)
)

// rankOf is 0 unless t is one of PyTorch's packed accessors.
func rankOf(t compile.Param) (rank int) {
	if m := accessorType().FindStringSubmatch(t.Underlying); m != nil {
		rank, _ = strconv.Atoi(m[2])
	}
	return rank
}

// accessorMembers fills one of PyTorch's packed accessors, over a dense buffer.
func (d *draft) accessorMembers(i int, name, element string, rank int) []*argument {
	sizes, strides := &argument{name: "sizes_", isList: true}, &argument{name: "strides_", isList: true}
	var dimensions []*formula.Expr
	for dimension := range rank {
		size := d.tensorSize(i, dimension, rank)
		dimensions, sizes.members = append(dimensions, size), append(sizes.members, &argument{number: size})
	}
	for dimension := range rank {
		strides.members = append(strides.members, &argument{number: formula.Product(dimensions[dimension+1:]...)})
	}
	b := d.addBuffer(name, element, strings.HasPrefix(element, "const "))
	b.size, b.dimensions = formula.Product(dimensions...), dimensions
	return []*argument{{name: "data_", buffer: b}, sizes, strides}
}

// tensorInfoMembers fills PyTorch's TensorInfo as a dense tensor of one dimension.
func (d *draft) tensorInfoMembers(name, element string) []*argument {
	perDimension := func(name string, first *formula.Expr) *argument {
		return &argument{name: name, isList: true, members: []*argument{{number: first}}}
	}
	b := d.addBuffer(name, element, strings.HasPrefix(element, "const "))
	length := formula.Of(d.host.Name(name+"_length", formula.Local))
	return []*argument{{name: "data", buffer: b}, perDimension("sizes", length), perDimension("strides", formula.Int(1)), {name: "dims", number: formula.Int(1)}}
}

// tensorSize takes a dimension that the host code does not name from another tensor:
// from one of the same rank, or else from any if it is the first dimension or the last.
func (d *draft) tensorSize(i, dimension, rank int) *formula.Expr {
	size := d.namedSize(i, dimension)
	for other, t := range d.types {
		if rankOf(t) == rank {
			size = cmp.Or(size, d.namedSize(other, dimension))
		}
	}
	for other, t := range d.types {
		if rankOf(t) > 0 && dimension == 0 {
			size = cmp.Or(size, d.namedSize(other, 0))
		} else if rankOf(t) > 1 && dimension == rank-1 {
			size = cmp.Or(size, d.namedSize(other, rankOf(t)-1))
		}
	}
	return cmp.Or(size, formula.Of(d.host.Name(fmt.Sprint("size", dimension), formula.Local)))
}

// namedSize returns a dimension of an argument if the host code sets it, names it or launches with it, and otherwise nil.
func (d *draft) namedSize(i, dimension int) *formula.Expr {
	if d.launch == nil {
		return nil
	}
	size := d.launch.TensorSize(i, dimension)
	if size != nil && size.Var != nil && unnamedSize().MatchString(size.Var.Name) && !slices.Contains(formula.Leaves(d.grid...), size.Var) {
		return nil
	}
	return size
}
