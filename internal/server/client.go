package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"kerf/internal/base/blame"
	"kerf/internal/base/profiler"
	"kerf/internal/base/workspace"
	"kerf/internal/engine"
	"kerf/internal/engine/event"
	"kerf/internal/result"

	"go.lsp.dev/jsonrpc2"
)

// ErrNone means that no server took the request, so nothing has happened yet.
var ErrNone = errors.New("no server is running")

const otherVersion = "it is another version of kerf"

// Declined is an ErrNone from a server that is there.
type Declined struct{ Reason string }

func (d *Declined) Error() string { return d.Reason }
func (d *Declined) Unwrap() error { return ErrNone }

func dial() (*net.UnixConn, error) {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: SocketPath()})
	if err != nil {
		return nil, ErrNone
	}
	if !sameUser(socket) {
		socket.Close()
		return nil, &Declined{SocketPath() + " is another user's"}
	}
	return socket, nil
}

var initializeID, requestID = jsonrpc2.NewNumberID(1), jsonrpc2.NewNumberID(2)

// Run is the Engine's Run in this user's server, if there is one of this build. The request gets this process's Workspace.
func Run(ctx context.Context, request engine.RunRequest, listen event.Listener) (*engine.Reply, error) {
	socket, err := dial()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if profiler.Attached() {
		return nil, &Declined{"a profiler or debugger is watching"}
	}
	if request.Workspace, err = workspace.OfProcess(); err != nil {
		return nil, &Declined{"the current folder has no path"}
	}
	params, err := json.Marshal(request)
	if err != nil || bytes.Contains(params, []byte(`\ufffd`)) {
		return nil, &Declined{"a flag, a variable or the folder has a value that JSON cannot hold"}
	}
	hello, _ := json.Marshal(initializeParams{Protocol, build()})
	// Both go at once, which saves a round trip. If the write fails, the server has declined already or has just left.
	both := append(jsonrpc2.AppendCall(nil, initializeID, methodInitialize, hello), '\n')
	_, _ = socket.Write(append(jsonrpc2.AppendCall(both, requestID, "run", params), '\n'))
	// encoding/json takes half a millisecond to learn these types, which it may as well do while the server works.
	_, _ = json.Marshal([]any{eventParams{}, event.Started{}, event.Planned{}, event.Tried{Result: &result.Result{}}, event.Solved{}, engine.Reply{}})

	stream := newLineStream(socket, socket)
	defer context.AfterFunc(ctx, func() {
		target, _ := json.Marshal(cancelParams{plainID(requestID)})
		_, _ = stream.Write(context.Background(), jsonrpc2.NewNotification(methodCancel, target)) // a server that has left needs none
	})()
	return awaitReply(stream, listen)
}

func awaitReply(stream lineStream, listen event.Listener) (*engine.Reply, error) {
	greeted, begun := false, false
	for {
		message, _, err := stream.Read(context.Background())
		switch {
		case err != nil && begun:
			return nil, fmt.Errorf("the server went away in the middle of the command: %w", err)
		case err != nil && (greeted || err == io.EOF):
			return nil, ErrNone
		case err != nil:
			return nil, &Declined{otherVersion}
		}
		switch message := message.(type) {
		case *jsonrpc2.Notification:
			begun = true
			if err := passOn(message.Params(), listen); err != nil {
				return nil, fmt.Errorf("reading the server's event: %w", err)
			}
		case *jsonrpc2.Response:
			greeted = true
			if message.ID() == requestID || message.Err() != nil {
				return replyIn(message)
			}
		}
	}
}

func passOn(params []byte, listen event.Listener) error {
	var p eventParams
	if err := json.Unmarshal(params, &p); err != nil {
		return err
	}
	e, err := event.Decode(p.Kind, p.Data)
	if e != nil && err == nil {
		listen(e)
	}
	return err
}

// replyIn undoes wireError.
func replyIn(response *jsonrpc2.Response) (reply *engine.Reply, err error) {
	encoded := response.Result()
	if wire, failed := errors.AsType[*jsonrpc2.Error](response.Err()); failed {
		data := errorData{Error: &blame.Error{Party: blame.Environment, Message: wire.Message}}
		_ = json.Unmarshal(wire.Data, &data) // JSON-RPC's own errors have no data
		switch wire.Code {
		case codeDeclined:
			return nil, &Declined{cmp.Or(data.Cause, data.Message)}
		case codeCancelled:
			err = context.Canceled
		default:
			err = data.Error
		}
		encoded = jsonrpc2.RawMessage(data.Result)
	}
	if len(encoded) == 0 {
		return nil, err
	}
	if decodeErr := json.Unmarshal(encoded, &reply); decodeErr != nil {
		return nil, fmt.Errorf("reading the server's reply: %w", decodeErr)
	}
	return reply, err
}

// Stop ends the server, of whichever build, and returns when it has let go of the GPU.
func Stop() error {
	said, err := sendAndWait(append(jsonrpc2.AppendCall(nil, requestID, methodShutdown, nil), '\n'))
	if err == nil && !bytes.HasPrefix(said, []byte("{")) {
		_, err = sendAndWait([]byte(earlyStop))
	}
	return err
}

// sendAndWait returns all that the server says until it closes the connection.
func sendAndWait(message []byte) ([]byte, error) {
	socket, err := dial()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if _, err := socket.Write(message); err != nil {
		return nil, err
	}
	said, _ := io.ReadAll(socket) // any end of it is the server's
	return said, nil
}
