package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/spec"
)

// Mismatch is a spec that asks for something which the compiled source does not have.
type Mismatch struct {
	error
	timed bool // it concerns a timed launch or its source, and not a setup, a reference or a formula
}

func (m *Mismatch) Unwrap() error { return m.error }

// explain blames a failed compile on the source, or on the line of the spec that caused it.
func (d *Pending) explain(p *part, err error) error {
	failure, ok := errors.AsType[*compile.Error](err)
	if !ok {
		return err
	}
	if p == d.generated && failure.Log != "" {
		return &Mismatch{blame.Input.Errorf("%s\n%s", failure.Message, generatedHint), false}
	}
	own := *failure // configurations can share one
	for i, l := range slices.Concat(d.Plan.Launches, d.Plan.Setup, d.Plan.Reference) {
		if !p.runs(l) {
			continue
		}
		timed := i < len(d.Plan.Launches)
		if l.Kernel == failure.Name && failure.Unknown {
			return &Mismatch{l.KernelPos.Errorf("%s", failure.Message), timed}
		} else if l.Kernel == failure.Name {
			own.Message = fmt.Sprintf("%s: %s", l.KernelPos, failure.Message)
			return &own
		}
		if err := explainField(l, failure); err != nil {
			return &Mismatch{err, timed}
		}
	}
	for _, b := range d.Plan.Spec.Buffers {
		if b.Symbol != "" && b.Symbol == failure.Name {
			return &Mismatch{b.Pos.Errorf("the symbol of %s must be a __constant__ or __device__ variable of %s: %s", b.Name, p.path, failure.Message), p == d.parts[0]}
		}
	}
	own.Message += cmp.Or(d.callHint(p, failure.Message), d.macroHint(p, failure.Message))
	return &own
}

func explainField(l spec.LaunchPlan, failure *compile.Error) error {
	for i, arg := range l.Args {
		for _, field := range arg.Fields {
			if asked := (compile.Field{Kernel: l.Kernel, Param: i, Path: field.Path}); failure.Name != "" && strings.HasPrefix(asked.String(), failure.Name) {
				return field.Pos.Errorf("argument %d of %s is no struct with a field %s: %s", i+1, l.Kernel, field.Path, failure.Message)
			}
		}
	}
	return nil
}
