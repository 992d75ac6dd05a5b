package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/engine"
	"kerf/internal/engine/event"
	"kerf/internal/result"
)

// fragile panics at the command "boom", and again at the next Rest. Its answers count its resets.
type fragile struct {
	resets   int
	restless bool
}

func (f *fragile) answer(_ context.Context, command string) []byte {
	if command == "boom" {
		f.restless = true
		panic("index out of range")
	}
	return fmt.Append(nil, "resets: ", f.resets)
}

func (f *fragile) run(ctx context.Context, r engine.RunRequest, _ event.Listener) (*engine.Reply, error) {
	return &engine.Reply{Report: &result.Report{Advice: string(f.answer(ctx, r.Spec))}}, nil
}

func (f *fragile) Rest() {
	if f.restless {
		f.restless = false
		panic("nil map")
	}
}

func (f *fragile) Reset() { f.resets++ }

func expectRecovery(t *testing.T, ask func(command string) string) {
	if got := ask("boom"); !strings.Contains(got, "kerf: a bug in kerf ended this command: index out of range") {
		t.Errorf("after a panic: %q", got)
	}
	if got := ask("next"); got != "resets: 2" {
		t.Errorf("the next command: %q", got)
	}
}

// serveInBackground runs a server until the test ends.
func serveInBackground(t *testing.T, serve func(context.Context)) {
	var serving sync.WaitGroup
	serving.Go(func() { serve(t.Context()) })
	t.Cleanup(serving.Wait)
}

func TestSocketSurvivesAPanic(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KERF_SOCKET", filepath.Join(t.TempDir(), "s"))
	socket, err := Listen()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(socket.Close)
	f := new(fragile)
	serveInBackground(t, func(ctx context.Context) {
		New(ctx, map[string]Method{"run": bind(f.run)}, f).ServeSocket(socket, time.Hour)
	})
	expectRecovery(t, func(command string) string {
		reply, err := Run(t.Context(), engine.RunRequest{Target: engine.Target{Spec: command}}, event.Ignore)
		if err == nil {
			return reply.Advice
		} else if blame.Of(err) != blame.Environment {
			t.Errorf("%s: %v is blamed on party %d", command, err, blame.Of(err))
		}
		return "kerf: " + err.Error()
	})
}

func TestPipesSurviveAPanic(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "p")
	pipes, err := OpenPipes(prefix)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pipes.Close)
	f := new(fragile)
	serveInBackground(t, func(ctx context.Context) { pipes.Serve(ctx, f.answer, f) })
	expectRecovery(t, func(command string) string {
		if err := os.WriteFile(prefix+"_cmd", []byte(command), 0); err != nil {
			t.Fatal(err)
		}
		answer, _ := os.ReadFile(prefix + "_resp")
		return string(answer)
	})
}
