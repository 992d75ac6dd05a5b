package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"kerf/internal/testkit/procfs"
	"kerf/internal/testkit/soak"
)

func (d desk) serve(args ...string) process {
	d.Helper()
	elsewhere := d
	elsewhere.dir = d.TempDir()
	p := elsewhere.start("kerf", append([]string{"serve"}, args...)...)
	d.await(p, "serving ")
	return p
}

// served runs a command that must go through the server. Without one it would say why not.
func (d desk) served(status int, want string, args ...string) string {
	d.Helper()
	said := d.expect(status, want, append([]string{"run", "--verbose"}, args...)...)
	if strings.Contains(said, "not using the server") {
		d.Fatal(said)
	}
	return said
}

func TestServerStartsEachRequestFresh(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	server := d.serve()
	d.write("step.h", "#define STEP 1")
	d.write("k.cu", `#include "step.h"
__device__ int launches;
extern "C" __global__ void kernel(unsigned* A, int* B, int* C) {
  printf("%d %u %d %d\n", launches += STEP, A[0]++, B[0]++, C[0] += STEP);
}`)
	bare := small("k.cu", "-r", "--format", "quickrun")
	alone := d.expect(0, "1 4068328815 0 1\n", append([]string{"run", "--no-server"}, bare...)...)
	for range 2 {
		if said := d.served(0, "", bare...); said != alone {
			t.Errorf("the server said %q, and kerf alone %q", said, alone)
		}
	}
	if _, err := os.Stat(d.path("output.cubin")); err != nil {
		t.Error(err)
	}

	// Edits that keep the size, and the time of the last change too.
	d.write("c.bin", "\x02"+strings.Repeat("\x00", 15))
	before, _ := os.Stat(d.path("c.bin"))
	time.Sleep(50 * time.Millisecond)
	d.write("step.h", "#define STEP 2")
	d.served(0, "2 4068328815 0 2\n", append(bare, "--reference-c", "c.bin")...)
	d.write("c.bin", "\x03"+strings.Repeat("\x00", 15))
	os.Chtimes(d.path("c.bin"), before.ModTime(), before.ModTime())
	time.Sleep(50 * time.Millisecond)
	d.served(1, "First difference at index 0: 2 vs 3", append(bare, "--reference-c", "c.bin")...)

	// A buffer that one spec let change is whole again when the next takes it as an input.
	const spec = "source = 'k.cu'\nlaunch = [{kernel = 'kernel', grid = 1, block = 1, args = ['a', 'b', 'c']}]\n" +
		"[buffers]\na = {type = 'u32', size = 1, fill = 5, role = 'state'}\nb = {type = 'i32', size = 1, fill = 0, role = 'state'}\nc = {type = 'i32', size = 1, fill = 0, expect = '2'}"
	d.write("k.toml", spec)
	d.served(0, "2 5 0 2\n", "k.toml")
	d.write("k.toml", strings.Replace(spec, "role = 'state'", "role = 'in'", 1))
	d.served(1, "the input a[0] was modified (1 of 1 element): got 6, expected 5", "k.toml")

	d.served(2, "none.cu: no such file", "none.cu")
	if len(procfs.Workers(server.Process.Pid, "trial")) != 1 {
		t.Error("the server has no worker of its own")
	}
	d.expect(2, "a server is already running", "serve")
	d.expect(0, "", "serve", "--stop")
	server.Wait()
	if !server.ProcessState.Success() {
		t.Errorf("%v: %s", server.ProcessState, server.said)
	}
	d.expect(0, "no server is running", "serve", "--stop")
}

func TestServerReplacesWorkersThatDiedIdle(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	server := d.serve()
	greet := func(word string) {
		d.write("k.cu", `extern "C" __global__ void kernel(int* A, int* B, int* C) { printf("`+word+`"); } // `+fmt.Sprint(time.Now())) // which no cache holds
		d.served(0, word, small("k.cu")...)
	}
	greet("before")
	workers := procfs.Workers(server.Process.Pid, "")
	if len(workers) < 2 {
		t.Fatalf("it has %d workers", len(workers))
	}
	for _, pid := range workers {
		syscall.Kill(pid, syscall.SIGKILL)
	}
	// Its last thread is the one to close a worker's pipes.
	lingers := func(pid int) bool {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		return procfs.Alive(pid) || len(threads) > 1
	}
	eventually(t, "the workers are gone", func() bool { return !slices.ContainsFunc(workers, lingers) })
	greet("after")
}

func TestServerIsBypassed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	server := d.serve()
	d.write("k.cu", `extern "C" __global__ void kernel() { printf("ran\n"); }`)
	args := append([]string{"run", "--verbose"}, small("k.cu")...)
	for variable, reason := range map[string]string{
		"CUDA_MODULE_LOADING=EAGER":               "it has other CUDA_*",
		"NV_COMPUTE_PROFILER_PERFWORKS_DIR=/none": "a profiler",
	} {
		if said := d.with(variable).expect(0, "not using the server: "+reason, args...); !strings.Contains(said, "ran\n") {
			t.Error(said)
		}
	}

	path, _ := exec.LookPath("kerf")
	program, _ := os.ReadFile(path)
	at := strings.Index(string(program), "Go\x00\x00") + 4 // the build ID
	program[at] ^= 1
	syscall.ForkLock.Lock() // or another test's child could hold the file open for writing
	os.WriteFile(d.path("kerf"), program, 0o777)
	syscall.ForkLock.Unlock()
	d.await(d.start(d.path("kerf"), args...), "not using the server: it is another version")

	// One that was killed leaves its socket, which stops neither a command nor the next server.
	server.Process.Kill()
	server.Wait()
	d.expect(0, "ran\n", args...)
	if d.serve("--idle", "300ms").Wait() != nil {
		t.Error("an idle server should exit by itself")
	}
}

func TestServerIsPrivateAndKeepsItsDenials(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	socket := d.path("socket")
	d = d.with("KERF_SOCKET="+socket, "CUDA_VISIBLE_DEVICES=")
	d.serve()
	if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket: %v, %v", info.Mode(), err)
	}
	d.write("k.cu", `extern "C" __global__ void kernel() {}`)
	d.with("KERF_DENY=").served(3, "KERF_DENY denies clocks", small("k.cu", "--clock-speed", "1", "--device", "cpu")...)
}

func TestADisconnectCancels(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	server := d.serve()
	d.write("stall.cu", stall)
	d.write("k.cu", `extern "C" __global__ void kernel() { printf("ran\n"); }`)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		d.served(0, "ran\n", small("k.cu")...)
		os.Remove(d.path("output.cubin"))
		worker := procfs.Workers(server.Process.Pid, "trial")[0]
		client := d.start("kerf", append([]string{"run"}, small("stall.cu")...)...)
		eventually(t, "it has compiled", func() bool { _, err := os.Stat(d.path("output.cubin")); return err == nil })
		time.Sleep(100 * time.Millisecond)
		client.Process.Signal(signal)
		client.Wait()
		eventually(t, "the worker is gone", func() bool { return !procfs.Alive(worker) })
		if said := client.said.String(); strings.Contains(said, "outlasted") || signal == syscall.SIGINT && client.ProcessState.ExitCode() != 130 {
			t.Errorf("%v: %v: %s", signal, client.ProcessState, said)
		}
	}
	d.served(0, "ran\n", small("k.cu")...)
}

func TestMixedRequestsLeaveMemoryFlat(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	socket := d.serve()
	pipes, throughPipes := d.servePipes()
	throughSocket := func(args ...string) (string, error) {
		p := d.start("QuickRunCUDA", args...)
		p.Wait()
		return p.said.String(), nil
	}
	for _, c := range []struct {
		server process
		ask    soak.Ask
		count  int
	}{{pipes, throughPipes, 600}, {socket, throughSocket, 200}} {
		var held []int64
		err := soak.Run(c.ask, d.dir, c.count, small(), func(int) {
			server, trial, _ := soak.Resident(c.server.Process.Pid)
			held = append(held, server+trial)
		})
		if err != nil || slices.Min(held) == 0 || held[2] > held[0]+24<<20 {
			t.Errorf("%v; the server and its trial worker held %d bytes", err, held)
		}
	}
}

// Release 8534d7e frames its messages in binary. Each release must stop the other's server, and run its own command beside it.
func TestServerMeetsTheEarlierProtocol(t *testing.T) {
	t.Parallel()
	const stop, command, decline = "\x01\x00\x00\x00\x00", "\x00\x03\x00\x00\x00abc", "\x02\x02\x00\x00\x00no"
	d := newDesk(t)
	socket := d.path("socket")
	d = d.with("KERF_SOCKET=" + socket)
	server := d.serve()
	for _, message := range []string{command, stop} {
		connection, err := net.Dial("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		io.WriteString(connection, message)
		if said, _ := io.ReadAll(connection); len(said) > 0 {
			t.Errorf("%q was answered with %q", message, said)
		}
		connection.Close()
	}
	if err := server.Wait(); err != nil {
		t.Error(err)
	}

	earlier, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer earlier.Close()
	var stopped atomic.Bool
	go func() {
		for connection, err := earlier.Accept(); err == nil; connection, err = earlier.Accept() {
			head := make([]byte, len(stop))
			io.ReadFull(connection, head)
			if string(head) == stop {
				stopped.Store(true)
			} else {
				io.WriteString(connection, decline)
			}
			connection.Close()
		}
	}()
	d.write("k.cu", `extern "C" __global__ void kernel() { printf("ran\n"); }`)
	if said := d.expect(0, "ran\n", append([]string{"run", "--verbose"}, small("k.cu")...)...); !strings.Contains(said, "it is another version") {
		t.Error(said)
	}
	d.expect(0, "", "serve", "--stop")
	if !stopped.Load() {
		t.Error("the earlier server was not stopped")
	}
}

func TestServerKeepsBytesThatAreNotText(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.serve()
	d.write("k.cu", `extern "C" __global__ void kernel() { printf("%c%c\n", 0xff, 'a'); }`)
	d.served(0, "\xffa\n", small("k.cu", "--format", "quickrun")...)
	d.write("\xe9.cu", `extern "C" __global__ void kernel() { printf("ran\n"); }`)
	d.expect(0, "ran\n", append([]string{"run"}, small("\xe9.cu")...)...)
}
