package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/compile/toolkit"
	"kerf/internal/server"

	"github.com/spf13/cobra"
)

func serveCommand(c *console) *cobra.Command {
	f, idle, stop := defaultTrialFlags(), duration(30*time.Minute), false
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Stay resident, so that `kerf run` skips the driver's start-up",
		Long:    "Keep the device, the compiler and the buffers warm behind a private socket. While this runs, `kerf run` uses it by itself.",
		Example: "  kerf serve --idle 2h &\n  kerf run kernel.cu -T 10\n  kerf serve --stop",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if stop {
				return stopServer(c)
			}
			socket, err := server.Listen()
			if err != nil {
				return err
			}
			defer socket.Close()
			defer c.labs.close(c)
			l, err := c.warm(command.Context(), &f)
			if err != nil {
				return err
			}
			fmt.Fprintf(c.stderr, "serving %s on %s, until idle for %v\n", l.Device.Name, server.SocketPath(), &idle)
			socket.Serve(command.Context(), time.Duration(idle), resident{c, l.kit.Identity(), needOf(l.Device)})
			return nil
		},
	}
	command.Flags().StringVar(&f.device, "device", "", "the device to start with; others start when a command asks for them")
	command.Flags().Var(&idle, "idle", "exit after this long without a command")
	command.Flags().BoolVar(&stop, "stop", false, "end the server that is running")
	return command
}

func stopServer(c *console) error {
	err := server.Stop()
	if errors.Is(err, server.ErrNone) {
		c.note(err.Error())
		return nil
	}
	return err
}

// warm starts the device, and a compile worker with its compiler loaded.
func (c *console) warm(ctx context.Context, f *trialFlags) (*lab, error) {
	c.labs.pool.Anticipate = true
	l, err := c.labs.get(ctx, c, f)
	if err != nil {
		return nil, err
	}
	l.Compiler.Warm(ctx)
	return l, l.rig.Ready(ctx)
}

// resident runs other processes' commands with this one's labs.
type resident struct {
	*console
	toolkit string
	need    toolkit.Need
}

func (r resident) Decline() string {
	if kit, err := toolkit.Find(r.need); err != nil || kit.Identity() != r.toolkit {
		return "it has another toolkit"
	}
	return ""
}

func (r resident) Run(ctx context.Context, call server.Call, stdout, stderr io.Writer) int {
	return execute(ctx, call.Args, &console{stdout: stdout, stderr: stderr, errors: stderr, terminal: call.Terminal, colour: call.Colour, labs: r.labs, served: true})
}

func (r resident) Rest() { r.labs.rest(r.console) }

// Reset ends every worker. The next command starts its own.
func (r resident) Reset() {
	r.labs.close(r.console)
	*r.labs = labs{}
	r.labs.pool.Anticipate = true
}

// forward runs the whole command in the server, if there is one that would give the same results.
func (c *console) forward(ctx context.Context, verbose bool) (served bool, err error) {
	dir, err := os.Getwd()
	ownsFile := func(arg string) bool {
		return slices.ContainsFunc([]string{"/dev/std", "/dev/fd/", "/dev/tty", "/proc/self/"}, func(own string) bool { return strings.Contains(arg, own) })
	}
	if c.served || err != nil || slices.ContainsFunc(c.args, ownsFile) {
		return false, nil
	}
	status, err := server.Forward(ctx, server.Call{Args: c.args, Dir: dir, Env: os.Environ(), Umask: outfile.Umask(), Terminal: c.terminal, Colour: c.colour}, c.stdout, c.stderr)
	if declined, ok := errors.AsType[*server.Declined](err); ok && verbose {
		c.note("not using the server: " + declined.Reason)
	}
	if errors.Is(err, server.ErrNone) {
		return false, nil
	} else if err == nil {
		err = exitStatus(status)
	}
	return true, err
}

// servePipes is QuickRunCUDA's --server.
func (c *console) servePipes(ctx context.Context, f *runFlags) error {
	if c.served {
		return blame.Input.Errorf("--server cannot be a server's command")
	}
	prefix, err := filepath.Abs(f.pipes)
	if err != nil {
		return err
	}
	pipes, err := server.OpenPipes(prefix)
	if err != nil {
		return err
	}
	defer pipes.Close()
	l, err := c.warm(ctx, &f.trialFlags)
	if err == nil {
		err = setClock(c, l, f.clock)
	}
	if err != nil {
		return err
	}
	inherited := []string{quickRunName, "--device", l.rig.Choice.String(), "--compile-timeout", f.compileTimeout.String()}
	if f.timeout != forever {
		inherited = append(inherited, "--timeout", f.timeout.String())
	}
	err = pipes.Serve(ctx, func(ctx context.Context, command string) []byte {
		var answer bytes.Buffer
		if words, err := server.Split(command); err != nil {
			fmt.Fprintln(&answer, "kerf:", err)
		} else {
			execute(ctx, slices.Concat(inherited, words), &console{stdout: &answer, stderr: c.stderr, errors: &answer, labs: c.labs, served: true, piped: true})
		}
		return answer.Bytes()
	}, resident{console: c})
	if err != nil || ctx.Err() != nil {
		return err
	}
	return outfile.Write("returning.txt", []byte("returning 0\n")) // QuickRunCUDA's sign of a clean end
}
