package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/engine"
	"kerf/internal/server"

	"github.com/spf13/cobra"
)

func serveCommand(c *console) *cobra.Command {
	const usualIdle = engine.Duration(30 * time.Minute)
	var device string
	var idle engine.Duration
	var stop, stdio bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Stay resident, so that `kerf run` skips the driver's start-up",
		Long: "Keep the device, the compiler and the buffers warm behind a private socket. While this runs, `kerf run` uses it by itself.\n" +
			"With --stdio, take JSON-RPC requests from one program instead.",
		Example: "  kerf serve --idle 2h &\n  kerf run kernel.cu -T 10\n  kerf serve --stop",
		Args: func(command *cobra.Command, args []string) error {
			if stdio && (stop || idle != 0 || device != "") {
				return errors.New("--stdio takes no other flag: each request names its device, and the end of the input ends the server")
			}
			return cobra.NoArgs(command, args)
		},
		RunE: func(command *cobra.Command, _ []string) error {
			switch {
			case stop:
				return c.stopServer()
			case stdio:
				return c.serveStdio(command.Context())
			}
			return c.serveSocket(command.Context(), device, cmp.Or(idle, usualIdle))
		},
	}
	flags := command.Flags()
	flags.StringVar(&device, "device", "", "the device to start with; others start when a command asks for them")
	flags.Var(duration{&idle, usualIdle}, "idle", "exit after this long without a command")
	flags.BoolVar(&stop, "stop", false, "end the server that is running")
	flags.BoolVar(&stdio, "stdio", false, "speak JSON-RPC on stdin and stdout, one message a line")
	return command
}

func (c *console) stopServer() error {
	err := server.Stop()
	if errors.Is(err, server.ErrNone) {
		c.note(err.Error())
		return nil
	}
	return err
}

// engineWorkers are those of a console's Engine.
type engineWorkers struct{ *console }

func (w engineWorkers) Rest()  { w.engine.Rest(w.showNotes) }
func (w engineWorkers) Reset() { w.engine.Close(w.showNotes) }

func (c *console) newServer(ctx context.Context) *server.Server {
	c.engine.AnticipateEdits()
	return server.New(ctx, server.Methods(c.engine), engineWorkers{c})
}

func (c *console) serveStdio(ctx context.Context) error {
	protocol, err := server.TakeStdout()
	if err != nil {
		return err
	}
	s := c.newServer(ctx)
	s.StopWhenUnread(protocol)
	s.ServeStream(os.Stdin, protocol)
	return nil
}

func (c *console) serveSocket(ctx context.Context, device string, idle engine.Duration) error {
	socket, err := server.Listen()
	if err != nil {
		return err
	}
	defer socket.Close()
	defer c.engine.Close(c.showNotes) // first, so that `kerf serve --stop` returns when the GPU is free
	s := c.newServer(ctx)
	warm, err := c.engine.Warm(ctx, engine.WarmRequest{Device: device}, c.showNotes)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.stderr, "serving %s on %s, until idle for %v\n", warm.Device.Name, server.SocketPath(), idle)
	s.ServeSocket(socket, time.Duration(idle))
	return nil
}

// servePipes is QuickRunCUDA's --server.
func (c *console) servePipes(ctx context.Context, f *runFlags) error {
	prefix, err := filepath.Abs(f.bare.pipes)
	if err != nil {
		return err
	}
	pipes, err := server.OpenPipes(prefix)
	if err != nil {
		return err
	}
	defer pipes.Close()
	c.engine.AnticipateEdits()
	warm, err := c.engine.Warm(ctx, engine.WarmRequest{Device: f.Device, CompileTimeout: f.CompileTimeout, ClockMHz: f.bare.clock}, c.showNotes)
	if err != nil {
		return err
	}
	inherited := []string{quickRunName, "--device", warm.Name}
	if f.CompileTimeout != 0 {
		inherited = append(inherited, "--compile-timeout", f.CompileTimeout.String())
	}
	if f.Timeout != 0 {
		inherited = append(inherited, "--timeout", f.Timeout.String())
	}
	err = pipes.Serve(ctx, func(ctx context.Context, command string) []byte {
		var answer bytes.Buffer
		if words, err := server.Split(command); err != nil {
			fmt.Fprintln(&answer, "kerf:", err)
		} else {
			execute(ctx, slices.Concat(inherited, words), &console{engine: c.engine, stdout: &checkedOutput{to: &answer}, stderr: c.stderr, errors: &answer, piped: true})
		}
		return answer.Bytes()
	}, engineWorkers{c})
	if err != nil || ctx.Err() != nil {
		return err
	}
	return outfile.Write(workspace.Workspace{}, "returning.txt", []byte("returning 0\n")) // QuickRunCUDA's sign of a clean end
}
