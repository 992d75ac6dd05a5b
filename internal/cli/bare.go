package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/engine"
	"kerf/internal/result"
	"kerf/internal/server"
	"kerf/internal/spec"
	"kerf/internal/spec/quickrun"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// bareFlags are QuickRunCUDA's, with its names and defaults.
type bareFlags struct {
	quickrun.Kernel
	meter                   result.Meter
	clock                   int
	tolerance               float32
	reuse, serving, helpAll bool
	pipes                   string
	set                     *pflag.FlagSet
}

// declare adds the flags, which the help leaves out unless --help-all or wanted asks for them.
func (f *bareFlags) declare(command *cobra.Command, wanted func() bool) {
	f.set = f.flagSet()
	command.Flags().BoolVar(&f.helpAll, "help-all", false, "also show the flags of a bare kernel")
	command.Flags().AddFlagSet(f.set)
	showHelp := command.HelpFunc()
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		f.set.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !f.helpAll && !wanted() })
		showHelp(command, args)
	})
}

func never() bool { return false }

func (f *bareFlags) flagSet() *pflag.FlagSet {
	f.Kernel = quickrun.Defaults()
	s := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.SortFlags = false
	s.StringVarP(&f.Path, "kernel-filename", "f", "", "the kernel's `FILE`, as the positional argument (default "+quickrun.DefaultFile+")")
	s.StringVarP(&f.Header, "header", "H", "", "`TEXT` to put ahead of the source")
	s.BoolVar(&f.reuse, "reuse-cubin", false, "run "+quickrun.CubinFile+", which each compile writes")

	s.Int64VarP(&f.Threads, "threadsPerBlock", "t", f.Threads, "threads in a block")
	s.Int64VarP(&f.Blocks, "blocksPerGrid", "b", f.Blocks, "blocks in the grid")
	s.BoolVarP(&f.Persistent, "persistentBlocks", "p", false, "launch a block for each SM")
	s.Int64VarP(&f.Shared, "sharedMemoryBlockBytes", "s", 0, "bytes of dynamic shared memory")
	s.Int64VarP(&f.Carveout, "sharedMemoryCarveoutBytes", "o", f.Carveout, "shared-memory carveout: up to 100 a percentage, above that bytes, -1 the driver's choice")
	s.BoolVarP(&f.Init, "runInitKernel", "i", false, "launch init first")
	for i := range f.Integers {
		s.VarP((*word)(&f.Integers[i]), fmt.Sprint("kernel-int-arg", i), fmt.Sprint(i), fmt.Sprint("the 32 bits of integer argument ", i))
	}

	for i, name := range []string{"A", "B", "C"} {
		s.Int64VarP(&f.Lengths[i], "arrayDwords"+name, name, f.Lengths[i], "32-bit words in "+name)
	}
	s.BoolVarP(&f.Random[0], "randomA", "r", false, "fill A with random words, not zeros")
	s.BoolVar(&f.Random[1], "randomB", false, "fill B with random words, not zeros")
	s.Var((*word)(&f.Mask), "randomMask", "the bits that a random word keeps")
	s.Var((*word)(&f.Seed), "randomSeed", "the seed of the random words")

	s.VarP((*runs)(&f.Runs), "timedRuns", "T", "launches to time after the first, or auto for kerf's own timing")
	s.IntVar((*int)(&f.Flush), "l2flush", 0, "flush L2: 0 never, 1 at the start, 2 before every run")
	s.BoolVar(&f.Apart, "timesPerRun", false, "list each run's time")
	s.Float32VarP(&f.meter.PerRun, "perfMultiplier", "P", 0, "work in a run, to report per second")
	s.Float32VarP(&f.meter.PerThread, "perfMultiplierPerThread", "N", 0, "the same for each thread, in place of -P")
	s.StringVarP(&f.meter.Unit, "perfMultiplier-unit", "U", "ops/s", "the `UNIT` of that rate")
	s.Float32VarP(&f.meter.Limit, "perfSpeedOfLight", "L", 0, "the rate that counts as 100%")

	s.StringVar(&f.Load, "load-c", "", "fill C from a raw `FILE`")
	s.StringVar(&f.Dump, "dump-c", "", "write C to `FILE` after the last launch")
	s.StringVar(&f.DumpFormat, "dump-c-format", f.DumpFormat, "raw, int_csv or float_csv")
	s.StringVar(&f.Reference, "reference-c", "", "compare C with a raw `FILE`")
	s.Float32Var(&f.tolerance, "compare-tolerance", 0, "compare as floats, which may differ by this much")

	s.IntVar(&f.clock, "clock-speed", 0, "lock the GPU's clock at `MHZ` and leave it so; 1 unlocks it; needs root")
	s.BoolVar(&f.serving, "server", false, "take commands from QuickRunCUDA's named pipes")
	s.StringVar(&f.pipes, "pipes", server.DefaultPipes, "with --server, use `PREFIX`_cmd and PREFIX_resp")
	return s
}

var ownDescriptor = lazy.Regexp(`^(?:/dev/fd|/proc/self/fd)/(\d+)$`)

// kernel takes the file from the first argument, if there is one.
func (f *bareFlags) kernel(args []string) *quickrun.Kernel {
	k := f.Kernel
	switch {
	case f.reuse:
		k.Path = quickrun.CubinFile
	case len(args) > 0:
		k.Path = args[0]
	case k.Path == "":
		k.Path = quickrun.DefaultFile
	}
	k.Tolerance = float64(f.tolerance)
	// A worker writes the dump, and has other descriptors than this process.
	k.Dump = strings.NewReplacer("/dev/stdout", "/dev/fd/1", "/dev/stderr", "/dev/fd/2").Replace(k.Dump)
	k.Dump = ownDescriptor().ReplaceAllString(k.Dump, fmt.Sprintf("/proc/%d/fd/$1", os.Getpid()))
	return &k
}

// given names one of the flags that is on the command line, or is "".
func (f *bareFlags) given() (name string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = "--" + flag.Name
		}
	})
	return name
}

// target tells a spec from a bare kernel, and refuses these flags beside a spec.
func (f *bareFlags) target(command *cobra.Command, args []string) (engine.Target, error) {
	var isBare bool
	if len(args) > 0 {
		isBare = quickrun.IsKernelFile(args[0])
	} else {
		isBare = f.given() != "" || workspace.Workspace{}.Exists(quickrun.DefaultFile)
	}
	switch {
	case len(args) > 1 || len(args) == 0 && !isBare:
		return engine.Target{}, blame.Input.Errorf("%s takes one spec or kernel file, and was given %d", command.CommandPath(), len(args))
	case isBare:
		return engine.Target{Kernel: f.kernel(args)}, nil
	case f.given() != "":
		return engine.Target{}, blame.Input.Errorf("%s is for a .cu file; a spec has keys for that", f.given())
	}
	return engine.Target{Spec: args[0]}, nil
}

// refuseThoseOfRun is for a command that takes these flags, but none that does more than describe the launch.
func (f *bareFlags) refuseThoseOfRun(more ...string) error {
	for _, name := range append(more, "server", "clock-speed", "dump-c") {
		if f.set.Changed(name) {
			return blame.Input.Errorf("--%s is for kerf run", name)
		}
	}
	return nil
}

// word is 32 bits, written with or without a sign.
type word uint32

func (w *word) Type() string   { return "int" }
func (w *word) String() string { return fmt.Sprint(uint32(*w)) }

func (w *word) Set(text string) error {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil || n < math.MinInt32 || n > math.MaxUint32 {
		return errors.New("it takes an integer that fits in 32 bits")
	}
	*w = word(n)
	return nil
}

// runs is a count, or spec.Adaptive.
type runs int

func (r *runs) Type() string   { return "N" }
func (r *runs) String() string { return fmt.Sprint(int(*r)) }

func (r *runs) Set(text string) error {
	n, err := strconv.ParseInt(text, 0, 32)
	*r = runs(max(n, 0))
	if text == "auto" {
		*r = spec.Adaptive
	} else if err != nil {
		return errors.New("it takes a number of runs, or auto")
	}
	return nil
}
