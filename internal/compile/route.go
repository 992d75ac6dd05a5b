package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/compile/devicecode"
	"kerf/internal/compile/library"
	"kerf/internal/compile/source"
)

// batchBuild is the compiling of one batch.
type batchBuild struct {
	*program
	compiler   *Compiler
	first      Unit     // of the batch, for errors in its names
	names      []string // the expressions whose mangled names are wanted
	wanted     []string // the kernels and symbols
	precompile bool
	lookups    *Lookups
}

// compileCUDA takes the quickest route that is sure to be right: NVRTC on the whole
// source, then NVRTC without the host code, then nvcc on the whole source.
func (b *batchBuild) compileCUDA() (*output, error) {
	tree := b.unit.Source
	if b.unit.Compiler == "nvcc" {
		if b.nvcc.Path == "" {
			return nil, blame.Environment.Errorf("the compiler is to be nvcc, and %s has none: %s", b.kit.Root, b.howToGetNVCC())
		}
		out, err := b.call(b.nvcc)
		return out, signed(err, "nvcc")
	}
	var failure *Error
	if !b.needsHostCompiler() {
		whole := b.main
		if b.minimal && !namesRuntime(b.names...) {
			whole.Program.Options = append(slices.Clone(whole.Program.Options), "-minimal")
		}
		out, err := b.call(whole)
		if !errors.As(err, &failure) || !nvccMayAccept(tree, failure) {
			return out, signed(err, "NVRTC")
		}
	}
	if tree.HasTile() {
		return b.fallBack(failure, "NVRTC", "it holds host code")
	}
	a := b.analysis()
	b.lookups.merge(a.lookups)
	if errors.Is(a.err, devicecode.ErrNoHeader) {
		message := shortenPaths(a.err.Error(), tree)
		return b.fallBack(&Error{Message: message, Log: message}, "kerf", "it includes a header that only nvcc finds ("+missingHeaderIn(message)+")")
	} else if a.err != nil {
		return b.fallBack(nil, "", shortenPaths(a.err.Error(), tree))
	}
	code, err := a.Extract(b.wanted)
	if err != nil {
		return b.fallBack(nil, "", shortenPaths(err.Error(), tree))
	}
	out, err := b.call(b.deviceCodeRequest(a, code))
	const speaker = "NVRTC, with the host code set aside"
	if err == nil {
		out.filled = code.Filled
		if !b.compiler.target.PTX && wideSharedAddress().Match(out.PTX) {
			out.notes = append(out.notes, fmt.Sprintf("NVRTC %s addresses shared memory with 64 bits and nvcc with 32, so %s may be faster or slower in your own build: --backend nvcc times that",
				b.kit.Version(), tree.Path))
		}
	}
	if !errors.As(err, &failure) || isFinal(failure) || needsTorchOptions(b.unit, err) || isSlipInTorchSource(tree, code, failure) {
		return out, signed(err, speaker)
	}
	firstLine, _, _ := strings.Cut(failure.Message, "\n")
	return b.fallBack(failure, speaker, "NVRTC could not compile its kernels ("+firstLine+")")
}

// wideSharedAddress matches the one known way in which NVRTC's code differs from nvcc's. NVRTC 13.3 no longer has it.
var wideSharedAddress = lazy.Regexp(`\.shared\S*\s[^;\n]*\[%rd`)

// needsHostCompiler saves a compile that is sure to fail. It analyses only a source that shows signs of host code.
func (b *batchBuild) needsHostCompiler() bool {
	tree := b.unit.Source
	nvrtcHas := func(header string) bool {
		return constantHeaders()[header] != "" || b.compiler.kit.Header(header) != ""
	}
	hasSigns := tree.HostCode || slices.ContainsFunc(tree.Outside, func(i source.Include) bool { return library.Of(i.Name) != nil && !nvrtcHas(i.Name) })
	if !hasSigns || tree.HasTile() || b.analysis().err != nil {
		return false
	}
	return b.analysis().NeedsHostCompiler(func(header string) bool {
		l := library.Of(header)
		return nvrtcHas(header) || l.ForDevice || l.Name == library.CUTLASS.Name || tree.Owns(header) && l != library.PyTorch
	})
}

// fallBack gives the whole source to nvcc. failure is nil if NVRTC has not had its say.
func (b *batchBuild) fallBack(failure *Error, speaker, why string) (*output, error) {
	path := b.unit.Source.Path
	giveUp := func(obstacle string) error {
		if failure == nil {
			return &Error{Message: fmt.Sprintf("%s needs nvcc, because %s; %s", path, why, obstacle)}
		}
		return signed(failure, speaker+"; "+obstacle)
	}
	switch {
	case b.unit.Compiler == "nvrtc":
		return nil, giveUp("the compiler is set to nvrtc")
	case b.nvcc.Path == "":
		return nil, giveUp("there is no nvcc to try the whole file with: " + b.howToGetNVCC())
	}
	out, err := b.call(b.nvcc)
	if err == nil {
		out.notes = append(out.notes, fmt.Sprintf("nvcc compiled all of %s, because %s", path, why))
		return out, nil
	}
	if second, failed := errors.AsType[*Error](err); failed {
		// A library that nvcc lacks says less than NVRTC's error does.
		if name := missingHeaderIn(second.Log); library.Of(name) != nil && (failure == nil || missingHeaderIn(failure.Log) != name) {
			return nil, giveUp("nvcc cannot compile the whole file, since " + describeMissing(name))
		}
	} else if failure != nil && blame.Of(err) == blame.Environment && !b.unit.Source.HasTile() {
		return nil, giveUp(err.Error())
	}
	return nil, signed(err, "nvcc")
}

func (b *batchBuild) howToGetNVCC() string {
	if b.kit.Root != b.compiler.kit.Root {
		return "install that release's nvcc beside its tileiras"
	}
	return "run `kerf setup --nvcc`"
}

// signed adds to a compiler's error which compiler it came from, and how to get a library that it lacks.
func signed(err error, speaker string) error {
	failure, is := errors.AsType[*Error](err)
	if !is || failure.Log == "" || failure.Unknown {
		return err
	}
	own := *failure
	if name := missingHeaderIn(failure.Log); library.Of(name) != nil && library.Of(name) != library.Standard {
		own.Message += "\n" + describeMissing(name)
	}
	own.Message += "\n(reported by " + speaker + ")"
	return &own
}

var missingHeader = lazy.Regexp(`(?:cannot|could not) open source file "([^"]+)"`)

// missingHeaderIn reads either compiler's log.
func missingHeaderIn(log string) string {
	return cmp.Or(append(firstGroups(missingHeader(), log), firstGroups(notFound(), log)...)...)
}

func describeMissing(header string) string {
	l := library.Of(header)
	return fmt.Sprintf("%s belongs to %s, which was not found: %s", header, l.Name, l.Advice())
}

// sharedComplaint matches what either compiler would say of a configuration.
var sharedComplaint = lazy.Regexp(`static assertion failed|uses too much|redefines the parameter|division by zero|size of an array must be`)

// gnuExtension matches a line in an error that uses one: a statement in an expression, ?:, typeof, or a member of no elements.
var gnuExtension = lazy.Regexp(`expected an expression\n.*(\(\s*\{|\?\s*:)|"typeof" is undefined|greater than zero\n.*\w\[0\];`)

// isFinal reports whether nvcc would fail in the same way, whatever NVRTC lacks.
func isFinal(failure *Error) bool {
	firstLine, _, _ := strings.Cut(failure.Message, "\n")
	return failure.Log == "" || failure.Unknown || sharedComplaint().MatchString(firstLine) && !strings.Contains(firstLine, "/include/") &&
		!gnuExtension().MatchString(failure.Message)
}

// nvrtcLimit matches signs that an error comes from what NVRTC lacks: the host's headers and options, and host code.
var nvrtcLimit = lazy.Regexp(`JIT mode|NVRTC|more than one instance(?s:.*)declared implicitly|unrecognized option|not a valid option|\bstd\b|\bmain\b|\bu?int64_t\b|long long|dynamic initialization|/include/|^kerf/|` +
	`"(_|cu[a-z]*[A-Z]|CU)\w*" is undefined|"\w*(_t|_MAX|_MIN)" is undefined|` +
	`"(f?printf|puts|exit|abort|s?rand|std(out|err)|FILE|str[a-z]+|mem[a-z]+|calloc|ato[ifl]|time|getenv|EXIT_\w+|M_\w+|INFINITY|NAN|uint|ushort|ulong)" is undefined`)

// nvccMayAccept reports whether a source that NVRTC refused as a whole may be valid all the same.
// A plain mistake in a file of kernels is not worth nvcc's time.
func nvccMayAccept(tree *source.Tree, failure *Error) bool {
	if failure.Log == "" || failure.Unknown {
		return false
	}
	if name := missingHeaderIn(failure.Log); name != "" {
		return true
	}
	if tree.HostCode || tree.Mentions("__CUDACC_RTC__") || tree.Mentions("__NVCC__") {
		return true
	}
	return !isFinal(failure) && (nvrtcLimit().MatchString(failure.Message) || gnuExtension().MatchString(failure.Message))
}
