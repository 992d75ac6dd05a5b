package cli

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/tune"
	"kerf/internal/result/report"
	"kerf/internal/server"
	"kerf/internal/spec"

	"github.com/spf13/pflag"
)

const (
	defaultKernel = "default_kernel.cu"
	cubinFile     = "output.cubin"
	defaultWords  = 64 << 20
)

// bareFlags are QuickRunCUDA's, with its names and defaults.
type bareFlags struct {
	spec.Bare
	report.Meter
	flush, clock   int
	tolerance      float32
	reuse, serving bool
	pipes          string
}

func (f *bareFlags) flagSet() *pflag.FlagSet {
	s := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.SortFlags = false
	s.StringVarP(&f.Path, "kernel-filename", "f", "", "the kernel's `FILE`, as the positional argument (default "+defaultKernel+")")
	s.StringVarP(&f.Header, "header", "H", "", "`TEXT` to put ahead of the source")
	s.BoolVar(&f.reuse, "reuse-cubin", false, "run "+cubinFile+", which each compile writes")

	s.Int64VarP(&f.Threads, "threadsPerBlock", "t", 32, "threads in a block")
	s.Int64VarP(&f.Blocks, "blocksPerGrid", "b", 1, "blocks in the grid")
	s.BoolVarP(&f.Persistent, "persistentBlocks", "p", false, "launch a block for each SM")
	s.Int64VarP(&f.Shared, "sharedMemoryBlockBytes", "s", 0, "bytes of dynamic shared memory")
	s.Int64VarP(&f.Carveout, "sharedMemoryCarveoutBytes", "o", device.DriverCarveout, "shared-memory carveout: up to 100 a percentage, above that bytes, -1 the driver's choice")
	s.BoolVarP(&f.Init, "runInitKernel", "i", false, "launch init first")
	for i := range f.Integers {
		s.VarP((*word)(&f.Integers[i]), fmt.Sprint("kernel-int-arg", i), fmt.Sprint(i), fmt.Sprint("the 32 bits of integer argument ", i))
	}

	for i, name := range []string{"A", "B", "C"} {
		s.Int64VarP(&f.Lengths[i], "arrayDwords"+name, name, defaultWords, "32-bit words in "+name)
	}
	s.BoolVarP(&f.Random[0], "randomA", "r", false, "fill A with random words, not zeros")
	s.BoolVar(&f.Random[1], "randomB", false, "fill B with random words, not zeros")
	f.Mask, f.Seed = math.MaxUint32, 1234
	s.Var((*word)(&f.Mask), "randomMask", "the bits that a random word keeps")
	s.Var((*word)(&f.Seed), "randomSeed", "the seed of the random words")

	s.VarP((*runs)(&f.Runs), "timedRuns", "T", "launches to time after the first, or auto for kerf's own timing")
	s.IntVar(&f.flush, "l2flush", 0, "flush L2: 0 never, 1 at the start, 2 before every run")
	s.BoolVar(&f.Apart, "timesPerRun", false, "list each run's time")
	s.Float32VarP(&f.PerRun, "perfMultiplier", "P", 0, "work in a run, to report per second")
	s.Float32VarP(&f.PerThread, "perfMultiplierPerThread", "N", 0, "the same for each thread, in place of -P")
	s.StringVarP(&f.Unit, "perfMultiplier-unit", "U", "ops/s", "the `UNIT` of that rate")
	s.Float32VarP(&f.Limit, "perfSpeedOfLight", "L", 0, "the rate that counts as 100%")

	s.StringVar(&f.Load, "load-c", "", "fill C from a raw `FILE`")
	s.StringVar(&f.Dump, "dump-c", "", "write C to `FILE` after the last launch")
	s.StringVar(&f.DumpFormat, "dump-c-format", spec.DumpRaw, "raw, int_csv or float_csv")
	s.StringVar(&f.Reference, "reference-c", "", "compare C with a raw `FILE`")
	s.Float32Var(&f.tolerance, "compare-tolerance", 0, "compare as floats, which may differ by this much")

	s.IntVar(&f.clock, "clock-speed", 0, "lock the GPU's clock at `MHZ` and leave it so; 1 unlocks it; needs root")
	s.BoolVar(&f.serving, "server", false, "take commands from QuickRunCUDA's named pipes")
	s.StringVar(&f.pipes, "pipes", server.DefaultPipes, "with --server, use `PREFIX`_cmd and PREFIX_resp")
	return s
}

var ownDescriptor = regexp.MustCompile(`^(?:/dev/fd|/proc/self/fd)/(\d+)$`)

// spec checks what the flags' types cannot.
func (f *bareFlags) spec(args []string) (*spec.Spec, error) {
	b := f.Bare
	switch {
	case f.reuse:
		b.Path = cubinFile
	case len(args) > 0:
		b.Path = args[0]
	case b.Path == "":
		b.Path = defaultKernel
	}
	b.Flush, b.Tolerance = spec.Flush(f.flush), float64(f.tolerance)
	switch {
	case b.Flush < spec.NeverFlush || b.Flush > spec.FlushEveryRun:
		return nil, blame.Input.Errorf("--l2flush %d: it takes 0, 1 or 2", f.flush)
	case !slices.Contains([]string{spec.DumpRaw, spec.DumpInts, spec.DumpFloats}, b.DumpFormat):
		return nil, blame.Input.Errorf("--dump-c-format %s: it takes raw, int_csv or float_csv", b.DumpFormat)
	case !(b.Tolerance >= 0):
		return nil, blame.Input.Errorf("--compare-tolerance %v: it must be 0 or more", f.tolerance)
	case b.Apart && b.Runs == spec.Adaptive:
		return nil, blame.Input.Errorf("--timesPerRun needs a number of runs, not -T auto")
	}
	// A worker writes the dump, and has other descriptors than this process.
	b.Dump = strings.NewReplacer("/dev/stdout", "/dev/fd/1", "/dev/stderr", "/dev/fd/2").Replace(b.Dump)
	b.Dump = ownDescriptor.ReplaceAllString(b.Dump, fmt.Sprintf("/proc/%d/fd/$1", os.Getpid()))
	return b.Spec(), nil
}

func (c *console) bareRequest(f *runFlags, args []string, reads readsFunc) (tune.Request, error) {
	request := f.plainRequest(reads)
	s, err := f.spec(args)
	if err != nil {
		return request, err
	}
	if reads != nil {
		reads(s.Path, f.Load, f.Reference)
	}
	if err := f.refuseOverwrites(s.Path); err != nil {
		return request, err
	}
	s.UseCompiler(string(f.backend))
	request.Spec, request.Reads = s, c.protect("--out", f.out, reads)
	if !outfile.Same(f.Dump, f.Load) {
		request.Reads = c.protect("--dump-c", f.Dump, request.Reads)
	}
	if filepath.Ext(s.Path) != ".cubin" {
		inUse := []string{s.Path, f.Load, f.Reference, f.out}
		next := request.Reads
		request.Reads = func(paths ...string) {
			inUse = append(inUse, paths...)
			if next != nil {
				next(paths...)
			}
		}
		request.Compiled = func(cubin []byte) { keepCubin(c, cubin, inUse) }
	}
	return request, nil
}

// refuseOverwrites holds the files that the flags name against each other. A raw dump may update the file that C was loaded from.
func (f *runFlags) refuseOverwrites(kernel string) error {
	if outfile.Same(f.Dump, f.out) {
		return blame.Input.Errorf("--dump-c and --out both name %s: give each a file of its own", f.out)
	}
	inputs := []string{kernel, f.Reference}
	if f.DumpFormat != spec.DumpRaw {
		inputs = append(inputs, f.Load)
	}
	return refuseOverwrite("--dump-c", f.Dump, inputs...)
}

// keepCubin writes output.cubin, unless it is as it should be, or is one of the files in use.
func keepCubin(c *console, cubin []byte, inUse []string) {
	if isPlainFile(cubinFile) {
		if old, _ := os.ReadFile(cubinFile); bytes.Equal(old, cubin) {
			return
		}
	}
	if slices.ContainsFunc(inUse, func(path string) bool { return outfile.Same(path, cubinFile) }) {
		c.note("--reuse-cubin will not find this kernel: this command uses " + cubinFile + " for something else")
	} else if err := outfile.WriteUnsynced(cubinFile, cubin); err != nil {
		c.note(fmt.Sprintf("--reuse-cubin will not find this kernel: %v", err))
	}
}

func setClock(c *console, l *lab, mhz int) error {
	switch {
	case mhz == 0:
	case c.piped:
		c.note("--clock-speed counts only when the server is started")
	case l.Device.Emulated():
		c.note("--clock-speed does nothing on the emulator")
	default:
		if err := gpu.SetClock(l.Device, mhz); err != nil {
			return fmt.Errorf("--clock-speed %d: %w", mhz, err)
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
