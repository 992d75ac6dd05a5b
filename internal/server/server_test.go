package server

import (
	"context"
	"strings"
	"sync"
	"testing"

	"kerf/internal/engine"
	"kerf/internal/engine/event"

	"go.lsp.dev/jsonrpc2"
)

func FuzzSplit(f *testing.F) {
	f.Add("-f k.cu\t-H '#define N 4' ''")
	f.Fuzz(func(t *testing.T, command string) {
		strip := strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "", "\v", "", "\f", "", "'", "").Replace
		if words, err := Split(command); err == nil && strip(strings.Join(words, "")) != strip(command) {
			t.Errorf("%q became %q", command, words)
		}
	})
}

// Whatever a client sends, the server answers in whole JSON-RPC messages and ends with its input.
func FuzzMessages(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocol":1}}` + "\n" + `{"jsonrpc":"2.0","id":"a","method":"run","params":{"spec":"k"}}`)
	f.Add(`{"jsonrpc":"2.0","method":"cancel","params":{"request":1}}` + "\n[]\n{")
	f.Fuzz(func(t *testing.T, input string) {
		echo := bind(func(_ context.Context, r engine.RunRequest, _ event.Listener) (*engine.RunRequest, error) {
			return &r, nil
		})
		var said lockedBuffer
		New(t.Context(), map[string]Method{"run": echo}, new(fragile)).ServeStream(strings.NewReader(input), &said)
		for line := range strings.Lines(said.String()) {
			if _, err := jsonrpc2.DecodeMessage([]byte(line)); err != nil {
				t.Errorf("%q was answered with %q: %v", input, line, err)
			}
		}
	})
}

type lockedBuffer struct {
	mutex sync.Mutex
	text  []byte
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.text = append(b.text, data...)
	return len(data), nil
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return string(b.text)
}
