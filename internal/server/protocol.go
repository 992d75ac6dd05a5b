// Package server offers an Engine to other processes: as JSON-RPC over stdio or a private socket,
// and through QuickRunCUDA's two named pipes. docs/protocol.md describes the messages.
package server

import (
	"encoding/json"

	"kerf/internal/base/blame"
	"kerf/internal/engine"

	"go.lsp.dev/jsonrpc2"
)

// Protocol is the newest version of the protocol.
const Protocol = 1

// The codes of errors, besides JSON-RPC's own and the three exit statuses.
const (
	codeCancelled jsonrpc2.Code = -32800
	// codeDeclined means that nothing was done, and that another kerf could do the work.
	codeDeclined jsonrpc2.Code = -32000
)

// The methods that a server answers at once, even while a command is running.
const (
	methodInitialize = "initialize"
	methodCancel     = "cancel"
	methodShutdown   = "shutdown"
)

// methodEvent is the notification that carries an event to the client.
const methodEvent = "event"

type initializeParams struct {
	Protocol int `json:"protocol"`
	// Build, if set, must be the server's own.
	Build string `json:"build,omitempty"`
}

type initializeResult struct {
	Protocol int `json:"protocol"`
	engine.Release
	Methods []string `json:"methods"`
}

type cancelParams struct {
	Request any `json:"request"` // its id
}

type eventParams struct {
	Request any             `json:"request"` // its id
	Kind    string          `json:"kind"`
	Data    json.RawMessage `json:"data"`
}

// errorData is the data of a command's error.
type errorData struct {
	*blame.Error
	// Result is what the command had found by then.
	Result json.RawMessage `json:"result,omitempty"`
}

// plainID is an id as JSON has it.
func plainID(id jsonrpc2.ID) any {
	if text, isText := id.StringValue(); isText {
		return text
	}
	number, _ := id.Number()
	return number
}

// earlyStop is the whole message by which a release without JSON-RPC stops a server, and is stopped.
const earlyStop = "\x01\x00\x00\x00\x00"
