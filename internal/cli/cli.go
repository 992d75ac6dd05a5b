// Package cli turns flags into one call, and that call's results into output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"kerf/internal/blame"
	"kerf/internal/compile"
	"kerf/internal/rig"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
const exitInterrupted = 130

// errFailed is a kernel at fault, of which the results have said enough.
var errFailed = &blame.Error{Party: blame.Kernel}

// console is where a command writes.
type console struct {
	stdout, stderr io.Writer
	terminal       bool // of stderr
}

func (c *console) note(text string) { fmt.Fprintln(c.stderr, "note:", text) }

// Main is the whole program, in any of its processes. It returns the exit status.
func Main() int {
	compile.ServeIfWorker()
	rig.ServeIfWorker()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once
	terminal := term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	return execute(ctx, os.Args[1:], &console{os.Stdout, os.Stderr, terminal})
}

func execute(ctx context.Context, args []string, c *console) int {
	root := &cobra.Command{
		Use:           "kerf",
		Short:         "kerf compiles, checks, times and tunes CUDA kernels",
		Example:       "  kerf setup\n  kerf tune examples/relu",
		SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(runCommand(c), tuneCommand(c), setupCommand(c), doctorCommand(c))
	root.SetArgs(args)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	// Until a command's own work begins, an error is one of usage.
	begun := false
	root.PersistentPreRun = func(*cobra.Command, []string) { begun = true }
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(c.stderr, "kerf: interrupted")
		return exitInterrupted
	case !begun:
		fmt.Fprintf(c.stderr, "kerf: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return int(blame.Input)
	case !errors.Is(err, errFailed):
		fmt.Fprintln(c.stderr, "kerf:", err)
	}
	return int(blame.Of(err))
}
