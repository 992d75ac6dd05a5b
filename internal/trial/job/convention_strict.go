package job

import (
	"cmp"

	"kerf/internal/compile"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
	"kerf/internal/trial"
)

// Strict is Declared for a caller's own arrays, whose type nobody chose for this kernel: NumPy's default is float64.
// An array of other elements than a plain pointer's is an error, and not only a note.
type Strict struct{ Declared }

func (s Strict) arguments(b *binder, l spec.LaunchPlan, binary *compile.Binary) []trial.Arg {
	args := s.Declared.arguments(b, l, binary)
	for i := range args {
		param := binary.Kernels[l.Kernel].Params[i]
		place, isBuffer := l.Args[i].Value.(expr.Buffer)
		wanted, isPlain := dtype.Named(cmp.Or(libraryTypes[param.Pointee], param.Pointee))
		if !isBuffer || !isPlain {
			continue
		}
		given := b.Plan.Buffer(place.Name).Type
		isBytes := wanted.Size == 1 && wanted.Class != dtype.Float
		onlySignDiffers := wanted.Size == given.Size && wanted.Class != dtype.Float && given.Class != dtype.Float
		if given != wanted && !isBytes && !onlySignDiffers {
			b.fail(l.ArgsPos, "%s holds %s, and %s takes %s: convert the array, or view it as %s if its bits are meant", place.Name, given.Name, withoutInstance(l.Kernel), param.Type, wanted.Name)
		}
	}
	return args
}

// NumberType returns the type of a parameter of a timed launch, after Wait has succeeded. It is false unless that is a number.
func (d *Pending) NumberType(launch, param int) (dtype.Type, bool) {
	l := d.Plan.Launches[launch]
	p := d.part(l).binary.Kernels[l.Kernel].Params[param]
	t, known := numberType(p)
	return t, known && p.Underlying != "bool"
}
