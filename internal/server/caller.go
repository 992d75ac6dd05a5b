package server

import (
	"encoding/json"
	"fmt"

	"kerf/internal/base/blame"

	"go.lsp.dev/jsonrpc2"
)

// Ask makes a call an engine.Caller: it sends the client a request, and waits for the response.
func (c *call) Ask(method string, params, reply any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	client := c.client
	client.asked++
	id := jsonrpc2.NewNumberID(client.asked)
	client.send(jsonrpc2.NewCall(id, method, encoded))
	for {
		select {
		case <-c.ctx.Done():
			return c.ctx.Err()
		case response, open := <-client.responses:
			switch {
			case !open:
				return blame.Input.Errorf("the client's input ended before it had answered %s", method)
			case response.ID() != id:
				continue // it is late, for a call that was cancelled
			case response.Err() != nil:
				return fmt.Errorf("%s: %v", method, response.Err())
			case reply == nil:
				return nil
			}
			return json.Unmarshal(response.Result(), reply)
		}
	}
}
