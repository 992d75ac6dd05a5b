package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

// trialFlags are those of every command that runs trials.
type trialFlags struct {
	engine.TrialOptions
	json, verbose bool
}

func (f *trialFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Device, "device", "", "cuda, cuda:N or cpu (default: the first GPU, or else cpu)")
	flags.StringVar(&f.Arch, "arch", "", "check on the emulator, as a card of this `ARCHITECTURE` such as sm_75; for a program, nvcc's -arch too")
	flags.Func("allow", "have the emulator pass over these `MISTAKES`: "+strings.Join(engine.HazardNames(), ", "), func(names string) error {
		for name := range strings.SplitSeq(names, ",") {
			f.Allow = append(f.Allow, engine.Hazard(strings.TrimSpace(name)))
		}
		return nil
	})
	declareCodeFlags(command, &f.CodeOptions)
	flags.StringVar(&f.Best, "best", "", "use the winners in this result `FILE`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.StringVar(&f.Out, "out", "", "write each result to `FILE` as it comes")
	flags.BoolVar(&f.Fresh, "fresh", false, "discard the results that the --out file holds")
	flags.Var(duration{&f.Timeout, engine.DefaultTimeout}, "timeout", "the limit of each trial")
	declareCompileTimeout(command, &f.CodeOptions)
	flags.BoolVar(&f.verbose, "verbose", false, "show the compiler's whole log, and why a server is not used")
}

// declareCodeFlags adds the flags that decide what is compiled.
func declareCodeFlags(command *cobra.Command, o *engine.CodeOptions) {
	flags := command.Flags()
	flags.StringArrayVar(&o.Set, "set", nil, "pin a parameter or a problem size, as `NAME=VALUE`; repeatable")
	declareIncludeAndDefine(command, &o.Include, &o.Define)
	flags.StringVar(&o.Space, "space", "", "take tile shapes and latencies from a search-space `FILE` of NVIDIA's Tile autotuner")
	flags.Var((*backend)(&o.Backend), "backend", "compile with nvrtc or nvcc (default: the spec's compiler, or whichever works)")
}

func declareIncludeAndDefine(command *cobra.Command, include, define *[]string) {
	command.Flags().StringArrayVarP(include, "include", "I", nil, "look for headers in `FOLDER` too; repeatable")
	command.Flags().StringArrayVarP(define, "define", "D", nil, "define a macro, as `NAME[=VALUE]`; repeatable")
}

func declareCompileTimeout(command *cobra.Command, o *engine.CodeOptions) {
	command.Flags().Var(duration{&o.CompileTimeout, engine.DefaultCompileTimeout}, "compile-timeout", "the limit of each compile")
}

// duration is a flag for a positive time. A bare number is seconds. Its value stays 0 unless the flag is given.
type duration struct {
	value *engine.Duration
	usual engine.Duration // for the help
}

func (d duration) Type() string   { return "DURATION" }
func (d duration) String() string { return cmp.Or(*d.value, d.usual).String() }

func (d duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return errors.New("write a positive time, such as 500ms, 10s or 2m")
	}
	*d.value = engine.Duration(value)
	return nil
}

// backend is a compiler's name, or "".
type backend string

func (b *backend) Type() string   { return "NAME" }
func (b *backend) String() string { return string(*b) }

func (b *backend) Set(text string) error {
	if text != "nvrtc" && text != "nvcc" {
		return errors.New("write nvrtc or nvcc")
	}
	*b = backend(text)
	return nil
}
