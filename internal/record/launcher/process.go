package launcher

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/worker"
	"kerf/internal/record"
	"kerf/internal/record/remote"
	"kerf/internal/record/standin"
	"kerf/internal/result"
	"kerf/internal/trial/job"

	"github.com/ianlancetaylor/demangle"
)

// hostProcess is one run of a launcher.
type hostProcess struct {
	*Recorder
	*steps
	env      environment
	runtime  record.Runtime
	library  string // the launcher's file
	finished bool
}

// run returns what was recorded even after an error, unless the process never started.
func (r *Recorder) run(ctx context.Context, l *job.Launcher, env environment, readBackFill byte) (*steps, error) {
	scratch, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	s := &hostProcess{Recorder: r, steps: newSteps(l, r.Device, env.margin(), readBackFill), env: env, library: filepath.Join(scratch.Path(), "launcher.so")}
	s.runtime = env.runtime(scratch.Path(), s.steps)
	if err := os.WriteFile(s.library, l.Library.Image, 0o700); err != nil {
		return nil, err
	}
	server, err := remote.Listen(scratch.Path(), s.answer)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var output worker.Tail
	command := r.Workspace.Command(limited, r.host)
	command.Env = slices.Concat(command.Env, env.variables(), []string{server.Variable()})
	command.Stdout, command.Stderr, command.WaitDelay = &output, &output, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	startErr := command.Run()
	err = server.Close()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case command.ProcessState == nil:
		return nil, blame.Environment.Errorf("starting the host code: %v (KERF_CACHE moves that file)", startErr)
	case err != nil:
		return s.steps, s.explain(err)
	case s.finished:
		return s.steps, nil
	case limited.Err() != nil:
		return s.steps, s.failure(result.Timeout, "the host code was still running after %v (--timeout allows more)", r.Timeout)
	}
	return s.steps, s.explainEnd(command.ProcessState, output.String())
}

func (s *hostProcess) answer(c *remote.Call) (uint64, error) {
	switch c.Name {
	case "kerf_start":
		return 0, s.start(c)
	case "kerf_next_step":
		return 0, s.nextStep()
	}
	return s.runtime.Answer(c)
}

// start loads the libraries, allocates the buffers and calls the launcher.
func (s *hostProcess) start(c *remote.Call) error {
	for _, path := range append(s.env.load(), s.library) {
		if err := c.Load(path); err != nil {
			return s.explainUndefined(err.Error(), blame.Environment.Errorf("loading the host code: %v", err))
		}
	}
	words := slices.Clone(s.launcher.Words)
	for _, b := range s.launcher.Buffers {
		malloc := c.Symbol("", "cudaMalloc")
		if status := int32(c.Invoke(malloc, c.Results(), uint64(max(b.Bytes, 1)))); status != 0 {
			return s.failure(result.LaunchError, "there is no room for %s while the host code is recorded (CUDA error %d)", b.Name, status)
		}
		words = append(words, c.Words(c.Results(), 1)[0])
		s.adopt(b, words[len(words)-1])
	}
	array := c.Invoke(c.Symbol("", "malloc"), uint64(8*len(words)+8))
	c.Put(array, words)
	c.Invoke(c.Symbol("", job.LauncherEntry), array, c.Args[0])
	s.finished = c.Err() == nil
	return nil
}

func (s *hostProcess) explain(err error) error {
	if missing, is := errors.AsType[*standin.Missing](err); is {
		return s.explainMissing(missing.Function)
	}
	return err
}

var undefinedSymbol = lazy.Regexp(`undefined symbol: (\w+)`)

// explainUndefined returns otherwise unless the text is the dynamic loader's complaint about a function.
func (s *hostProcess) explainUndefined(text string, otherwise error) error {
	if m := undefinedSymbol().FindStringSubmatch(text); m != nil {
		return s.explainMissing(m[1])
	}
	return otherwise
}

func (s *hostProcess) explainMissing(symbol string) error {
	library := standin.LibraryOf(symbol)
	switch {
	case library != "" && s.Device.Emulated():
		return s.failure(result.Unsupported, "%v", &standin.Missing{Function: symbol})
	case library != "" && !strings.HasPrefix(library, "cuda"):
		return s.failure(result.CompileError, "the host code calls %s: give the spec link = [%q]", symbol, library)
	}
	return s.failure(result.CompileError, "the host code needs %s, which its source does not define: include the file that does, or name its library in link", demangle.Filter(symbol))
}

func (s *hostProcess) explainEnd(state *os.ProcessState, output string) error {
	if output != "" {
		output = ", after it printed:\n" + output
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		hint := ""
		if status.Signal() == syscall.SIGSEGV {
			hint = " (the buffers are the device's, and the host cannot read them)"
		}
		return s.failure(result.Fault, "the host code crashed: %v%s%s", status.Signal(), hint, output)
	}
	return s.explainUndefined(output, s.failure(result.LaunchError, "the host code exited with status %d%s", state.ExitCode(), output))
}
