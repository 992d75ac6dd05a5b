package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"kerf/internal/base/suggest"
	"kerf/internal/engine"
	"kerf/internal/engine/event"

	"go.lsp.dev/jsonrpc2"
)

// lineStream is the library's stream of one message a line. Reading lines apart from decoding them tells a bad message from a broken pipe.
type lineStream interface {
	jsonrpc2.Stream
	ReadFrame(context.Context) ([]byte, int64, error)
}

func newLineStream(from io.Reader, to io.Writer) lineStream {
	return jsonrpc2.NewNDJSONStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(from), to}).(lineStream)
}

// connection is one client of a Server.
type connection struct {
	server *Server
	stream lineStream
	// ctx ends when the client has left, which cancels its calls.
	ctx   context.Context
	leave context.CancelFunc

	mutex      sync.Mutex
	calls      map[*call]bool
	unanswered sync.WaitGroup

	// asked counts the server's own requests, whose responses come in order. Only the running call uses either.
	asked     int64
	responses chan *jsonrpc2.Response
}

func (s *Server) connect(from io.Reader, to io.Writer) *connection {
	c := &connection{server: s, stream: newLineStream(from, to), calls: map[*call]bool{}, responses: make(chan *jsonrpc2.Response, 2)}
	c.ctx, c.leave = context.WithCancel(s.ctx)
	return c
}

// read takes messages until the input ends, or until the client turns out not to suit the server.
func (c *connection) read() {
	defer close(c.responses)
	for {
		line, _, err := c.stream.ReadFrame(context.Background())
		if err != nil {
			return
		} else if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		message, err := jsonrpc2.DecodeMessage(bytes.Clone(line))
		switch message := message.(type) {
		case *jsonrpc2.Call:
			if !c.take(message) {
				return
			}
		case *jsonrpc2.Notification:
			_, _ = c.control(message.Method(), message.Params()) // a notification gets no response
		case *jsonrpc2.Response:
			select {
			case c.responses <- message:
			default: // nothing asked for it
			}
		case nil:
			c.respond(jsonrpc2.ID{}, nil, unreadable(line, err))
		}
	}
}

func unreadable(line []byte, err error) error {
	if json.Valid(line) {
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "each line must hold one JSON-RPC 2.0 request: "+err.Error())
	}
	return jsonrpc2.NewError(jsonrpc2.ParseError, "each line must hold one whole JSON object")
}

// take answers a request or queues it. It returns false if the client's later requests must not run.
func (c *connection) take(request *jsonrpc2.Call) bool {
	method := c.server.methods[request.Method()]
	if method == nil {
		result, err := c.control(request.Method(), request.Params())
		encoded, _ := json.Marshal(result) // every result of control has a JSON form
		c.respond(request.ID(), encoded, err)
		if request.Method() == methodShutdown {
			c.server.stop()
		}
		refusal, _ := errors.AsType[*jsonrpc2.Error](err)
		return refusal == nil || refusal.Code != codeDeclined
	}
	queued := &call{client: c, id: request.ID(), method: method, params: request.Params()}
	queued.ctx, queued.cancel = context.WithCancel(c.ctx)
	c.mutex.Lock()
	c.calls[queued] = true
	c.mutex.Unlock()
	c.unanswered.Add(1)
	c.server.enqueue(queued)
	return true
}

// control handles the methods that are not the Engine's.
func (c *connection) control(method string, params []byte) (any, error) {
	switch method {
	case methodInitialize:
		return c.initialize(params)
	case methodCancel:
		return nil, c.cancel(params)
	case methodShutdown:
		return nil, nil // the response goes first
	}
	return nil, jsonrpc2.NewError(jsonrpc2.MethodNotFound, fmt.Sprintf("there is no method %q%s", method, suggest.Hint(method, c.server.methodNames())))
}

func (s *Server) methodNames() []string { return slices.Sorted(maps.Keys(s.methods)) }

func (c *connection) initialize(params []byte) (any, error) {
	// A later client may send more fields, and must still learn the version.
	var client initializeParams
	switch err := json.Unmarshal(params, &client); {
	case err != nil && len(params) > 0:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "params: "+err.Error())
	case client.Protocol > Protocol:
		return nil, jsonrpc2.NewError(codeDeclined, fmt.Sprintf("the client needs protocol %d, and this kerf speaks up to %d", client.Protocol, Protocol))
	case client.Build != "" && client.Build != build():
		return nil, jsonrpc2.NewError(codeDeclined, otherVersion)
	}
	return initializeResult{Protocol, engine.Version(), c.server.methodNames()}, nil
}

// cancel passes over a request that has been answered.
func (c *connection) cancel(params []byte) error {
	var target struct {
		Request json.RawMessage `json:"request"`
	}
	if err := decodeParams(params, &target); err != nil {
		return err
	}
	var id jsonrpc2.ID
	var number int64
	var text string
	if json.Unmarshal(target.Request, &number) == nil {
		id = jsonrpc2.NewNumberID(number)
	} else if json.Unmarshal(target.Request, &text) == nil {
		id = jsonrpc2.NewStringID(text)
	} else {
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, "params: request must be the id of a request")
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for open := range c.calls {
		if open.id == id {
			open.cancel()
		}
	}
	return nil
}

func (c *connection) notify(about *call, e event.Event) {
	data, err := json.Marshal(e)
	if err != nil {
		return // the response holds the same values, and says what is wrong with them
	}
	params, _ := json.Marshal(eventParams{plainID(about.id), e.Kind(), data})
	c.send(jsonrpc2.NewNotification(methodEvent, params))
}

// finish gives a queued call its one response.
func (c *connection) finish(done *call, result []byte, err error) {
	c.mutex.Lock()
	delete(c.calls, done)
	c.mutex.Unlock()
	c.respond(done.id, result, wireError(err, result))
	done.cancel()
	c.unanswered.Done()
}

func (c *connection) respond(id jsonrpc2.ID, result []byte, err error) {
	if err != nil {
		result = nil
	}
	c.send(jsonrpc2.NewResponse(id, result, err))
}

func (c *connection) send(message jsonrpc2.Message) {
	if _, err := c.stream.Write(context.Background(), message); err != nil {
		c.leave()
	}
}
