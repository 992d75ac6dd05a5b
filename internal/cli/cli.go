// Package cli turns flags into one call, and that call's results into output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/result/report"
	"kerf/internal/trial/executor"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
const exitInterrupted = 130

// quickRunName is a name under which kerf is that program.
const quickRunName = "QuickRunCUDA"

// exitStatus ends a command that has said all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// console is where a command runs and writes.
type console struct {
	args           []string // the program's name first
	stdout, stderr io.Writer
	errors         io.Writer // stderr, unless the caller cannot see that
	terminal       bool      // of stderr
	colour         bool      // of stdout
	labs           *labs
	output         *checkedOutput // behind stdout
	// abort ends the command with this error.
	abort context.CancelCauseFunc
	// served is set in a server, and piped if that is QuickRunCUDA's.
	served, piped bool
}

func (c *console) note(text string) { fmt.Fprintln(c.stderr, "note:", text) }

func (c *console) text(all, verbose bool) report.Text {
	return report.Text{To: c.stdout, All: all, Verbose: verbose, Colour: c.colour}
}

// Main is the whole program, in any of its processes. It returns the exit status.
func Main() int {
	compile.ServeIfWorker()
	executor.ServeIfWorker()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once
	isTerminal := func(file *os.File) bool { return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" }
	c := &console{stdout: os.Stdout, stderr: os.Stderr, errors: os.Stderr, terminal: isTerminal(os.Stderr), labs: &labs{}}
	c.colour = isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""
	defer c.labs.close(c)
	return execute(ctx, os.Args, c)
}

// commandLine supplies the run that QuickRunCUDA's command lines lack.
func commandLine(args []string) []string {
	program, args := filepath.Base(args[0]), args[1:]
	if program == quickRunName {
		return slices.Concat([]string{"run", "--format", quickRunFormat}, args)
	}
	for i, arg := range args {
		if args[0] != "run" && (arg == "--format="+quickRunFormat || i > 0 && args[i-1] == "--format" && arg == quickRunFormat) {
			return slices.Concat([]string{"run"}, args)
		}
	}
	return args
}

// addHelpExamples gives those commands one that the library adds.
func addHelpExamples(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  kerf help tune"
		case "completion":
			command.Example = "  source <(kerf completion bash)"
			for _, shell := range command.Commands() {
				shell.Example = "  kerf completion " + shell.Name() + " > kerf." + shell.Name()
			}
		}
	}
}

func init() { cobra.EnableCommandSorting = false }

func execute(ctx context.Context, args []string, c *console) int {
	c.args, c.output = args, &checkedOutput{to: c.stdout}
	c.stdout = c.output
	work, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c.abort = abort
	root := &cobra.Command{
		Use:           "kerf",
		Short:         "kerf compiles, checks, times and tunes CUDA kernels",
		Example:       "  kerf setup\n  kerf init --example relu\n  kerf tune relu",
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	for _, command := range []func(*console) *cobra.Command{
		initCommand, runCommand, tuneCommand, diagnoseCommand, memoryCommand, compareCommand,
		mergeCommand, reportCommand, exportCommand, buildCommand, serveCommand, setupCommand, doctorCommand, versionCommand,
	} {
		root.AddCommand(command(c))
	}
	root.SetArgs(commandLine(args))
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	addHelpExamples(root)
	// Until a command's own work begins, an error is one of usage.
	begun := false
	root.PersistentPreRun = func(*cobra.Command, []string) { begun = true }
	command, err := root.ExecuteContextC(work)
	if work.Err() != nil && ctx.Err() == nil {
		err = context.Cause(work)
	}
	status, said := errors.AsType[exitStatus](err)
	if said || err == nil {
		err = c.output.err
	}
	switch {
	case err == nil:
		return int(status)
	case ctx.Err() != nil:
		fmt.Fprintln(c.errors, "kerf: interrupted")
		return exitInterrupted
	case !begun && c.output.err == nil:
		fmt.Fprintf(c.errors, "kerf: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return int(blame.Input)
	}
	fmt.Fprintln(c.errors, "kerf:", err)
	return int(blame.Of(err))
}
