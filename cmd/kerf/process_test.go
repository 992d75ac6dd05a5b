package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// eventually waits, far longer than should ever be needed.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}

// desk is a folder and an environment to run the real program in.
type desk struct {
	*testing.T
	dir       string
	variables []string
}

func newDesk(t *testing.T) desk { return desk{t, t.TempDir(), environment(t)} }

func (d desk) with(variables ...string) desk {
	d.variables = slices.Concat(d.variables, variables)
	return d
}

func (d desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d desk) write(name, text string) {
	d.Helper()
	if err := os.WriteFile(d.path(name), []byte(text), 0o666); err != nil {
		d.Fatal(err)
	}
}

// transcript is a process's stdout and stderr so far.
type transcript struct {
	sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(data []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.Lock()
	defer s.Unlock()
	return s.text.String()
}

type process struct {
	*exec.Cmd
	said *transcript
}

// start runs a command until it ends, or the test does.
func (d desk) start(program string, args ...string) process {
	d.Helper()
	p := process{exec.Command(program, args...), &transcript{}}
	p.Dir, p.Env, p.Stdout, p.Stderr = d.dir, append(os.Environ(), d.variables...), p.said, p.said
	if err := p.Start(); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() {
		p.Process.Signal(syscall.SIGTERM)
		p.Wait()
	})
	return p
}

// expect runs kerf, which must end with this status and say this.
func (d desk) expect(status int, want string, args ...string) string {
	d.Helper()
	p := d.start("kerf", args...)
	p.Wait()
	if p.ProcessState.ExitCode() != status || !strings.Contains(p.said.String(), want) {
		d.Fatalf("kerf %q: %v, want status %d and %q in:\n%s", args, p.ProcessState, status, want, p.said)
	}
	return p.said.String()
}

func (d desk) await(p process, want string) {
	d.Helper()
	defer func() {
		if d.Failed() {
			d.Log(p.said)
		}
	}()
	eventually(d.T, "it says "+want, func() bool { return strings.Contains(p.said.String(), want) })
}

// small keeps a bare kernel's arrays small, and gives it one thread.
func small(args ...string) []string {
	return append([]string{"-A", "4", "-B", "4", "-C", "4", "-t", "1"}, args...)
}

// stall is a bare kernel that runs for eight seconds, on either device.
const stall = `__device__ long long now() {
  long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}
extern "C" __global__ void kernel() {
  for (const long long end = now() + 8000000000; now() < end;) {}
  printf("outlasted\n");
}`
