// Package cli turns flags into a request to the engine, and that request's events and reply into output.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"kerf/internal/base/blame"
	"kerf/internal/engine"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
const exitInterrupted = 130

// quickRunName is a name under which kerf is that program.
const quickRunName = "QuickRunCUDA"

// errNotPassed ends a command whose output has said what is wrong with the kernel.
var errNotPassed = errors.New("the kernel did not pass")

// Main is the whole program, in any of its processes. It returns the exit status.
func Main() int {
	engine.ServeIfWorker()
	limitGarbage()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once
	isTerminal := func(file *os.File) bool { return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" }
	c := &console{
		engine: &engine.Engine{}, stdout: &checkedOutput{to: os.Stdout}, stderr: os.Stderr, errors: os.Stderr,
		terminal: isTerminal(os.Stderr), colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "",
	}
	defer c.engine.Close(c.showNotes)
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
	root := &cobra.Command{
		Use:           "kerf",
		Short:         "kerf compiles, checks, times and tunes CUDA kernels",
		Example:       "  kerf setup\n  kerf init --example relu\n  kerf tune relu",
		Version:       engine.Version().Version,
		SilenceErrors: true, SilenceUsage: true,
	}
	commands := []func(*console) *cobra.Command{
		initCommand, runCommand, tuneCommand, diagnoseCommand, captureCommand, memoryCommand, compareCommand,
		mergeCommand, reportCommand, exportCommand, buildCommand, serveCommand, setupCommand, doctorCommand, versionCommand,
	}
	words := commandLine(args)
	if len(words) > 0 && words[0] == "run" {
		commands = []func(*console) *cobra.Command{runCommand} // declaring the others' flags takes 0.4 ms, which a server's client would notice
	}
	for _, command := range commands {
		root.AddCommand(command(c))
	}
	root.SetArgs(wrapNVCCOptions(root, words))
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	addHelpExamples(root)
	// Until a command's own work begins, an error is one of usage.
	begun := false
	root.PersistentPreRun = func(*cobra.Command, []string) { begun = true }
	command, err := root.ExecuteContextC(ctx)
	if err == nil || err == errNotPassed {
		err = cmp.Or(c.stdout.err, err)
	}
	switch {
	case err == nil:
		return 0
	case err == errNotPassed:
		return int(blame.Kernel)
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		fmt.Fprintln(c.errors, "kerf: interrupted")
		return exitInterrupted
	case !begun && c.stdout.err == nil:
		fmt.Fprintf(c.errors, "kerf: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return int(blame.Input)
	}
	fmt.Fprintln(c.errors, "kerf:", err)
	return int(blame.Of(err))
}
