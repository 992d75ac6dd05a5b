package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/engine"
	"kerf/internal/result"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// programFlags are those of the commands that take a whole program.
type programFlags struct {
	engine.Program
	forced bool
	set    *pflag.FlagSet
}

func (f *programFlags) declare(command *cobra.Command) {
	f.set = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.set.SortFlags = false
	f.set.BoolVar(&f.forced, "program", false, "take the files for a program's sources, even if one has a kernel named kernel")
	f.set.StringArrayVar(&f.NVCC, "nvcc", nil, "build a program with these `OPTIONS`; the usual ones, such as -O3 and -lcublas, need no flag before them")
	f.set.StringVar(&f.Kernel, "kernel", "", "take only a program's launches whose kernel's name has a match for `REGEX`")
	f.set.IntVar(&f.Skip, "skip", 0, "pass over the first `N` of those")
	f.set.IntVar(&f.Count, "count", 0, "then take `N` of them (default: all)")
	f.set.Int64Var(&f.DiskMB, "disk", 0, fmt.Sprintf("keep at most `MB` megabytes of a program's data (default %d)", engine.DefaultDiskMB))
	command.Flags().AddFlagSet(f.set)
}

// nvccOption matches the options of nvcc's that cannot be taken for flags of kerf's. Its group is set if the value is the next word.
var nvccOption = lazy.Regexp(`^(?:-O\d|-[gG]|-l\w[\w+.,-]*|-L(?:\.\.?|\.?\.?/\S*)|--?(?:use_fast_math|expt-[\w-]+|extended-lambda)|-arch=.+|--?(?:std|gencode|rdc|maxrregcount|default-stream|X(?:compiler|ptxas|linker))=.+|` +
	`(-l|-arch|--?(?:std|gencode|rdc|maxrregcount|default-stream|X(?:compiler|ptxas|linker))))$`)

// wrapNVCCOptions puts --nvcc before each of those, on the line of a command that takes a program.
func wrapNVCCOptions(root *cobra.Command, args []string) (wrapped []string) {
	command, _, err := root.Find(args[:min(len(args), 1)])
	if err != nil || command.Flags().Lookup("nvcc") == nil || command.Flags().Lookup("program") == nil {
		return args
	}
	flags := command.Flags()
	for i := 0; i < len(args); i++ {
		word, hasNext := args[i], i+1 < len(args)
		flag := flags.Lookup(strings.TrimPrefix(word, "--"))
		if len(word) == 2 && word[0] == '-' {
			flag = flags.ShorthandLookup(word[1:])
		}
		switch m := nvccOption().FindStringSubmatch(word); {
		case word == "--":
			return append(wrapped, args[i:]...)
		case flag != nil && word[0] == '-' && flag.NoOptDefVal == "" && hasNext:
			i++
			wrapped = append(wrapped, word, args[i])
		case m != nil && m[1] != "" && hasNext:
			i++
			wrapped = append(wrapped, "--nvcc="+word+" "+args[i])
		case m != nil:
			wrapped = append(wrapped, "--nvcc="+word)
		default:
			wrapped = append(wrapped, word)
		}
	}
	return wrapped
}

// read returns the program that the arguments name, or nil if they name a spec or a bare kernel.
func (f *programFlags) read(command *cobra.Command, args []string, hasBareFlags bool) *engine.Program {
	p, dash := f.Program, command.ArgsLenAtDash()
	if dash > 0 {
		p.Sources, p.Arguments = args[:dash], args[dash:]
	} else if len(args) > 0 && (engine.IsSource(args[0]) || dash < 0 && !isExecutable(args[0])) {
		// After --, only the first word can be a source.
		p.Sources = args
		if dash == 0 {
			p.Sources, p.Arguments = args[:1], args[1:]
		}
	} else {
		p.Arguments = args
	}
	switch {
	case len(args) == 0:
		return nil
	case len(p.Sources) == 0:
		return f.readCommand(p)
	case f.forced:
		return &p
	case hasBareFlags || !engine.IsSource(p.Sources[0]):
		return nil
	}
	// A bare kernel is one file, and takes no arguments.
	isProgram := func(path string) bool {
		main, bareKernel := engine.SourceHas(workspace.Workspace{}, path)
		return main && !bareKernel || len(args) > 1 && (main || !workspace.Workspace{}.Exists(path))
	}
	if len(p.Arguments) == 0 && !slices.ContainsFunc(p.Sources, isProgram) {
		return nil
	}
	return &p
}

// readCommand leaves a folder, a spec, a bundle and a kernel's file their own meanings.
func (f *programFlags) readCommand(p engine.Program) *engine.Program {
	name, here := p.Arguments[0], workspace.Workspace{}
	_, notOnPath := here.LookPath(name)
	switch {
	case here.IsFolder(name) || slices.Contains([]string{".toml", ".json", ".kerf", ".ptx", ".cubin"}, filepath.Ext(name)):
		return nil
	case isExecutable(name) && notOnPath != nil && !strings.Contains(name, "/"):
		p.Arguments = append([]string{"./" + name}, p.Arguments[1:]...)
	case here.Exists(name) && !isExecutable(name) && len(p.Arguments) == 1 && !f.forced:
		return nil
	}
	return &p
}

// isExecutable looks at the content too, since some file systems mark every file as executable.
func isExecutable(path string) bool {
	if !(workspace.Workspace{}).IsPlainFile(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	_, _ = io.ReadFull(file, start) // a shorter file is neither
	return filepath.Ext(path) != ".cubin" && (string(start) == "\x7fELF" || string(start[:2]) == "#!")
}

// target tells a program from a spec and a bare kernel, and refuses the flags that are for another of the three.
func (f *programFlags) target(c *console, command *cobra.Command, args []string, bare *bareFlags) (engine.Target, error) {
	if p := f.read(command, args, bare.given() != ""); p != nil && bare.given() != "" {
		return engine.Target{}, blame.Input.Errorf("%s is for a bare kernel, and this is a program: its own arguments go after --", bare.given())
	} else if p != nil {
		return engine.Target{Program: p}, nil
	}
	target, err := bare.target(command, args)
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && err == nil {
			err = blame.Input.Errorf("--%s is for a whole program: a .cu file with main and no kernel named kernel, or an executable after --", flag.Name)
		}
	})
	if err == nil && target.Kernel != nil && len(args) > 0 && !c.piped {
		if main, _ := engine.SourceHas(workspace.Workspace{}, target.Kernel.Path); main {
			c.note(target.Kernel.Path + " runs as a bare kernel, and its main does not: --program runs that instead")
		}
	}
	return target, err
}

// connectPrograms lets a program use kerf's own streams, but not stdout if that is to hold JSON.
func (c *console) connectPrograms(asJSON bool) {
	stdout := c.stdout.to
	if asJSON {
		stdout = c.stderr
	}
	c.engine.ConnectPrograms(os.Stdin, stdout, c.stderr)
}

// showProgram prints the table of a program's launches, and any diagnoses.
func (c *console) showProgram(d *display, reply *engine.Reply, lines, verbose bool) {
	d.progress.Clear()
	// An error, which says the same, follows for what is unsupported.
	if reply.Program == nil || reply.Program.Status == result.Unsupported && len(reply.Results) == 0 {
		return
	}
	text := c.text(lines, verbose)
	fmt.Fprintln(c.stdout, d.started.Title)
	text.Program(reply.Program, reply.Results)
	text.ProgramDiagnoses(reply.Results)
}

func captureCommand(c *console) *cobra.Command {
	var f trialFlags
	var whole programFlags
	command := &cobra.Command{
		Use:   "capture FILE.cu... [-- ARGUMENTS] | -- COMMAND",
		Short: "Write a spec, with its data, for each distinct launch of a program",
		Long: "Run a whole program once, and write a spec for each distinct launch. Its right answer is what that launch left,\n" +
			"so you can edit the kernel or add [params], and `kerf tune` checks every attempt against the original.",
		Example: "  kerf capture examples/program/program.cu --out blur\n  kerf capture --kernel layernorm --out specs -- ./train",
		RunE: func(command *cobra.Command, args []string) error {
			whole.forced = true
			p := whole.read(command, args, false)
			if p == nil {
				return c.conclude(f.json, nil, blame.Input.Errorf("kerf capture takes a program: its sources, or an executable after --"))
			}
			c.connectPrograms(f.json)
			d := c.newDisplay(f.json)
			reply, err := c.engine.Capture(command.Context(), engine.CaptureRequest{TrialOptions: f.TrialOptions, Program: *p}, d.listen)
			if !f.json {
				c.showProgram(d, reply, false, f.verbose)
			}
			return c.conclude(f.json, reply, err)
		},
	}
	f.declare(command)
	whole.declare(command)
	flags := command.Flags()
	flags.Lookup("out").Usage = "write the specs and their data into this new `FOLDER`"
	for _, name := range []string{"set", "space", "backend", "best", "fresh", "program"} {
		flags.Lookup(name).Hidden = true
	}
	return command
}
