package job

import (
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/compile"
	"kerf/internal/spec"
	"kerf/internal/trial"
)

// Convention is how a spec's kernels are compiled and called: Declared, Strict or QuickRun.
type Convention interface {
	// header is text that goes ahead of each source.
	header() string
	// needsCubin reports whether the machine code is wanted even for the emulator.
	needsCubin() bool
	// choosesBlock reports whether a launch's block is the user's own choice, and not a default.
	choosesBlock() bool
	// arguments binds a launch's arguments to its kernel's parameters, or else fails the binder.
	arguments(b *binder, l spec.LaunchPlan, binary *compile.Binary) []trial.Arg
	// complete gives a Job its Exercise.
	complete(j *trial.Job)
}

// Declared is the Convention of a spec file: each argument is held to the kernel's own signature.
type Declared struct{}

func (Declared) header() string        { return "" }
func (Declared) needsCubin() bool      { return false }
func (Declared) choosesBlock() bool    { return true }
func (Declared) complete(j *trial.Job) { j.Exercise = trial.Timed{} }

func (Declared) arguments(b *binder, l spec.LaunchPlan, binary *compile.Binary) (args []trial.Arg) {
	params := binary.Kernels[l.Kernel].Params
	if len(l.Args) != len(params) {
		b.fail(l.ArgsPos, "%s takes %s%s, but args has %d", l.Kernel, human.Of(len(params), "argument"), signature(params), len(l.Args))
		return nil
	}
	for i := range params {
		args = append(args, b.argument(binary, compile.Field{Kernel: l.Kernel, Param: i}, l.Args[i]))
	}
	return args
}

func signature(params []compile.Param) string {
	if len(params) == 0 {
		return ""
	}
	types := make([]string, len(params))
	for i, p := range params {
		types[i] = spell(p)
	}
	return " (" + strings.Join(types, ", ") + ")"
}
