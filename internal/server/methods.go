package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"kerf/internal/engine"
	"kerf/internal/engine/event"

	"go.lsp.dev/jsonrpc2"
)

// Method answers one kind of request. It may return a result along with an error.
type Method func(ctx context.Context, params []byte, listen event.Listener) (result json.RawMessage, err error)

// Methods lists an Engine's by name.
func Methods(e *engine.Engine) map[string]Method {
	return map[string]Method{
		"run": bind(e.Run), "tune": bind(e.Tune), "diagnose": bind(e.Diagnose), "memory": bind(e.Memory), "compare": bind(e.Compare),
		"merge": bind(e.Merge), "report": bind(e.Report), "export": bind(e.Export), "build": bind(e.Build), "init": bind(e.Init),
		"setup": bind(e.Setup), "doctor": bind(e.Doctor), "warm": bind(e.Warm), "capture": bind(e.Capture),
		"signature": bind(e.Signature), "load": bind(e.Load), "call": bind(e.Call), "bind": bind(e.Bind), "time": bind(e.Time), "show": bind(e.Show),
	}
}

func bind[Request, Reply any](method func(context.Context, Request, event.Listener) (*Reply, error)) Method {
	return func(ctx context.Context, params []byte, listen event.Listener) (json.RawMessage, error) {
		var request Request
		if err := decodeParams(params, &request); err != nil {
			return nil, err
		}
		reply, err := method(ctx, request, listen)
		if reply == nil {
			return nil, err
		}
		result, encodeErr := json.Marshal(reply)
		return result, cmp.Or(err, encodeErr)
	}
}

// decodeParams refuses a field that it does not know, since that would be an option with no effect.
func decodeParams(params []byte, into any) error {
	if len(params) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(params))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, "params: "+strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// wireError gives a Method's error its code and its data. It passes nil through.
func wireError(err error, result json.RawMessage) error {
	if _, ready := errors.AsType[*jsonrpc2.Error](err); ready || err == nil {
		return err
	}
	described := engine.Describe(err)
	wire := jsonrpc2.NewError(jsonrpc2.Code(described.Party), described.Message)
	if errors.Is(err, context.Canceled) {
		wire.Code = codeCancelled
	} else if errors.Is(err, engine.ErrOtherDriverVariables) {
		wire.Code = codeDeclined
	}
	wire.Data, _ = json.Marshal(errorData{described, result}) // both parts are valid JSON
	return wire
}
