package finding

import (
	"context"
	"errors"

	"kerf/internal/engine/diagnose/alter"
)

// resourceChange gives the kernel other registers or shared memory, just as its fix would.
type resourceChange struct {
	change, fix string
	apply       func(*alter.Editor) // nil if the code stays as it is
	shared      int                 // dynamic bytes
}

func (r resourceChange) start(b *bench) run {
	program := b.Lab.Original()
	if r.apply != nil {
		editor := alter.NewEditor(b.Code)
		r.apply(editor)
		if b.tradesRegisters() {
			editor.Refuse("the kernel's warps count on their number of registers")
		}
		change, err := editor.Finish()
		if err != nil {
			return failed(err)
		}
		program = b.Lab.Assemble(change.Text(0))
	}
	return func(ctx context.Context) (outcome, error) {
		before, after, err := b.compare(ctx, program, Setting{Grids: b.Shape.Grids, Shared: r.shared})
		if err != nil {
			return outcome{}, err
		}
		o := measured(r.change, before, after)
		o.fix = r.fix
		return o, nil
	}
}

// boundLaunch does what __launch_bounds__ does.
func (s *Subject) boundLaunch(e *alter.Editor, blocks int) {
	if _, fixed := e.Kernel.Directives["reqntid"]; !fixed {
		e.Direct("maxntid", s.Threads(), 1, 1)
	}
	e.Direct("maxnreg")
	e.Direct("minnctapersm", blocks)
}

// refused is an experiment that cannot be made, for this reason.
type refused string

func (r refused) start(*bench) run { return failed(errors.New(string(r))) }
