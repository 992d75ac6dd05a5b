package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"kerf/internal/device/profiler"
)

// ErrNone means that no server took the command, so nothing has happened yet.
var ErrNone = errors.New("no server is running")

// Declined is an ErrNone from a server that is there.
type Declined struct{ Reason string }

func (d *Declined) Error() string { return d.Reason }
func (d *Declined) Unwrap() error { return ErrNone }

func dial() (*net.UnixConn, error) {
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: SocketPath()})
	if err != nil {
		return nil, ErrNone
	}
	if !sameUser(connection) {
		connection.Close()
		return nil, &Declined{SocketPath() + " is another user's"}
	}
	return connection, nil
}

// Forward runs a command in the server, and returns its exit status.
func Forward(ctx context.Context, call Call, stdout, stderr io.Writer) (status int, err error) {
	connection, err := dial()
	if err != nil {
		return 0, err
	}
	defer connection.Close()
	if profiler.Attached() {
		return 0, &Declined{"a profiler or debugger is watching"}
	}
	frames := appendFrame(nil, frameBuild, build())
	frames = appendFrame(frames, frameArgs, joinList(call.Args))
	frames = appendFrame(frames, frameEnv, joinList(call.Env))
	frames = appendFrame(frames, frameDir, call.Dir)
	frames = appendFrame(frames, frameUmask, strconv.Itoa(call.Umask))
	// If this fails the server has declined already, or has just left.
	frames = appendFrame(frames, frameColour, strconv.FormatBool(call.Colour))
	_, _ = connection.Write(appendFrame(frames, frameTerminal, strconv.FormatBool(call.Terminal)))
	// Half a disconnect cancels the command, and still lets it say so.
	defer context.AfterFunc(ctx, func() { _ = connection.CloseWrite() })()

	accepted := false
	for from := bufio.NewReader(connection); ; {
		kind, data, err := readFrame(from)
		switch {
		case err != nil && !accepted:
			return 0, ErrNone
		case err != nil:
			return 0, fmt.Errorf("the server went away in the middle of the command: %w", err)
		case kind == frameDecline:
			return 0, &Declined{data}
		case kind == frameAccept:
			accepted = true
		case kind == frameStdout:
			_, err = io.WriteString(stdout, data)
		case kind == frameStderr:
			_, _ = io.WriteString(stderr, data)
		case kind == frameExit:
			return strconv.Atoi(data)
		}
		if err != nil {
			return 0, err
		}
	}
}

// Stop ends the server, of whichever build, and returns when it has let go of the GPU.
func Stop() error {
	connection, err := dial()
	if err != nil {
		return err
	}
	defer connection.Close()
	if _, err := connection.Write(appendFrame(nil, frameStop, "")); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, connection) // any end of it is the server's
	return nil
}
