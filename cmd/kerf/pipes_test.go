package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"kerf/internal/testkit/soak"
)

func (d desk) servePipes() (process, soak.Ask) {
	d.Helper()
	p := d.start("QuickRunCUDA", "--server", "--pipes", d.path("p"))
	eventually(d.T, "the pipes are there", func() bool {
		info, err := os.Stat(d.path("p_resp"))
		return err == nil && info.Mode() == os.ModeNamedPipe|0o600
	})
	return p, soak.ThroughPipes(d.path("p"))
}

func TestPipes(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	// As a killed QuickRunCUDA leaves them.
	for _, name := range []string{"p_cmd", "p_resp"} {
		syscall.Mkfifo(d.path(name), 0o666)
		os.Chmod(d.path(name), 0o666)
	}
	server, ask := d.servePipes()
	if info, _ := os.Stat(d.path("p_cmd")); info.Mode().Perm() != 0o600 {
		t.Errorf("the command pipe has mode %v", info.Mode())
	}
	d.write("stall.cu", stall)
	d.write("k.cu", `extern "C" __global__ void kernel(void*, void*, void*, int n) { for (int i = 0; i < n; i++) printf("%d%100s\n", VALUE, ""); }`)
	expect := func(want string, args ...string) {
		t.Helper()
		if got, err := ask(small(args...)...); err != nil || strings.ReplaceAll(got, " ", "") != want {
			t.Fatalf("got %.200q, %v; want %.200q", got, err, want)
		}
	}
	expect("7\n", "k.cu", "-0", "1", "-H", "#define VALUE 7")
	expect("", "k.cu", "--reuse-cubin")
	d.expect(2, "another server is reading", "run", "--server", "--pipes", d.path("p"))

	// A command and an answer that are both larger than a pipe.
	expect(strings.Repeat("8\n", 12000), "k.cu", "-0", "12000", "-H", "/*"+strings.Repeat("long ", 30000)+"*/ enum { VALUE = 8 };")

	// Clients that leave: before the answer, in the middle of it, and while the kernel runs.
	soak.Send(d.path("p"), strings.Join(small("k.cu -0 2000 --reuse-cubin --dump-c first"), " "))
	eventually(t, "the first has run", func() bool { _, err := os.Stat(d.path("first")); return err == nil })
	expect("8\n", "k.cu", "-0", "1", "--reuse-cubin")
	soak.Send(d.path("p"), strings.Join(small("k.cu -0 12000 --reuse-cubin"), " "))
	answers, _ := os.Open(d.path("p_resp"))
	answers.Read(make([]byte, 10))
	answers.Close()
	time.Sleep(100 * time.Millisecond) // as long as another client takes to start
	expect("8\n", "k.cu", "-0", "1", "--reuse-cubin")
	os.Remove(d.path("output.cubin"))
	soak.Send(d.path("p"), strings.Join(small("stall.cu --dump-c outlasted"), " "))
	eventually(t, "it has compiled", func() bool { _, err := os.Stat(d.path("output.cubin")); return err == nil })
	expect("9\n", "k.cu", "-0", "1", "-H", "#define VALUE 9")
	if _, err := os.Stat(d.path("outlasted")); err == nil {
		t.Error("the abandoned kernel ran to its end")
	}

	soak.Send(d.path("p"), "k.cu -H 'unclosed")
	if got, _ := os.ReadFile(d.path("p_resp")); !strings.Contains(string(got), "not closed") {
		t.Errorf("got %q", got)
	}
	soak.Send(d.path("p"), "exit")
	server.Wait()
	if _, err := os.Lstat(d.path("p_cmd")); err == nil || !server.ProcessState.Success() {
		t.Errorf("after exit: %v, and the pipe: %v\n%s", server.ProcessState, err, server.said)
	}
}

func TestPipesThatAreNotOursAreRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	refused := func(prefix, why string) {
		t.Helper()
		d.expect(3, why, "run", "--server", "--pipes", d.path(prefix))
	}
	syscall.Mkfifo(d.path("target"), 0o600)
	os.Symlink("target", d.path("link_resp"))
	refused("link", "link_resp, because it is a link")
	d.write("plain_cmd", "kept")
	refused("plain", "it is not a named pipe")
	if text, _ := os.ReadFile(d.path("plain_cmd")); string(text) != "kept" {
		t.Error("the refused file was touched")
	}
	syscall.Mkfifo(d.path("other_cmd"), 0o666)
	if os.Chown(d.path("other_cmd"), os.Geteuid()+1, -1) == nil { // only root can set this up
		refused("other", "another user owns it")
	}
}
