package job

import (
	"kerf/internal/compile"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/trial"
)

// QuickRun is the Convention of a bare kernel. It takes as many of the six arguments as it declares, whatever their types.
type QuickRun struct {
	Header   string
	Exercise trial.QuickRun
}

func (q QuickRun) header() string   { return q.Header }
func (QuickRun) needsCubin() bool   { return true }
func (QuickRun) choosesBlock() bool { return false }

// complete runs init in every trial, since what it prints is part of the output.
func (q QuickRun) complete(j *trial.Job) { j.Exercise, j.Opening, j.Setup = q.Exercise, j.Setup, nil }

func (QuickRun) arguments(b *binder, l spec.LaunchPlan, binary *compile.Binary) (args []trial.Arg) {
	params := binary.Kernels[l.Kernel].Params
	if len(l.Args) < len(params) {
		b.fail(l.ArgsPos, "%s takes %d arguments, but gets only %d: three arrays and three integers", l.Kernel, len(params), len(l.Args))
		return nil
	}
	for i, param := range params {
		args = append(args, b.raw(param, l.Args[i]))
	}
	return args
}

// raw passes an argument's bits whatever the parameter is, with zeros if that is wider.
func (b *binder) raw(param compile.Param, plan spec.ArgPlan) trial.Arg {
	arg := trial.Arg{Bytes: make([]byte, max(param.Size, pointerBytes))}
	own := compile.Param{Size: pointerBytes}
	if t, typed := dtype.Named(plan.Type); typed {
		own.Size = t.Size
	}
	b.value(&arg, "", own, plan)
	return arg
}
