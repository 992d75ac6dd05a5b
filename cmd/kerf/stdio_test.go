package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"
)

type object = map[string]any

// client speaks to `kerf serve --stdio` with nothing but JSON, as one in another language would.
type client struct {
	desk
	to     io.WriteCloser
	from   *bufio.Reader
	server *exec.Cmd
	lastID int
}

// message is a response or an event.
type message struct {
	ID     *int
	Result any
	Error  *struct {
		Code    int
		Message string
		Data    any
	}
	Params struct {
		Request int
		Kind    string
		Data    any
	}
}

// newClient starts the server in a folder of its own, so that only a request's dir can lead to the test's.
func newClient(t *testing.T) *client {
	c := &client{desk: newDesk(t), server: exec.Command("kerf", "serve", "--stdio")}
	c.server.Dir, c.server.Env, c.server.Stderr = t.TempDir(), append(os.Environ(), c.variables...), t.Output()
	c.to, _ = c.server.StdinPipe()
	stdout, _ := c.server.StdoutPipe()
	c.from = bufio.NewReader(stdout)
	if err := c.server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.to.Close()
		if rest, _ := io.ReadAll(c.from); len(rest) > 0 {
			t.Errorf("after the last response: %s", rest)
		}
		if err := c.server.Wait(); err != nil {
			t.Errorf("at the end of its input: %v", err)
		}
		if left, _ := os.ReadDir(c.server.Dir); len(left) > 0 {
			t.Errorf("the server wrote %v into its own folder", left)
		}
	})
	return c
}

func (c *client) send(method string, params object) (id int) {
	c.lastID++
	json.NewEncoder(c.to).Encode(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
	return c.lastID
}

func (c *client) receive() (m message) {
	c.Helper()
	line, err := c.from.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &m)
	}
	if err != nil {
		c.Fatalf("%v: %s", err, line)
	}
	return m
}

// call sends a request in the test's folder. It returns the response, and the kinds of the events before it.
func (c *client) call(method string, params object) (m message, kinds string) {
	c.Helper()
	params = maps.Clone(params)
	params["dir"] = c.dir
	id := c.send(method, params)
	for m = c.receive(); m.ID == nil; m = c.receive() {
		if m.Params.Request != id {
			c.Fatalf("an event of request %d came during %d", m.Params.Request, id)
		} else if m.Params.Kind != "note" {
			kinds += m.Params.Kind + " "
		}
	}
	return m, strings.TrimSpace(kinds)
}

// holds checks pairs of a path in value, as the scripts' json takes it, and what is there.
func (c *client) holds(value any, pairs ...string) {
	c.Helper()
	document, _ := json.Marshal(value)
	for pair := range slices.Chunk(pairs, 2) {
		if err := checkField(string(document), pair[0], regexp.QuoteMeta(pair[1]), false); err != nil {
			c.Errorf("%v, want %q, in %s", err, pair[1], document)
		}
	}
}

func (c *client) succeeds(method string, params object, pairs ...string) (kinds string) {
	c.Helper()
	m, kinds := c.call(method, params)
	if m.Error != nil {
		c.Fatalf("%s: %+v", method, *m.Error)
	}
	c.holds(m.Result, pairs...)
	return kinds
}

func (c *client) fails(method string, params object, code int, pairs ...string) (text string) {
	c.Helper()
	m, _ := c.call(method, params)
	if m.Error == nil || m.Error.Code != code {
		c.Fatalf("%s gave %v and %+v, want the error %d", method, m.Result, m.Error, code)
	}
	c.holds(m.Error.Data, pairs...)
	return m.Error.Message
}

const (
	givenSource = `#include "scale.h"
__global__ void scale(float* y, const float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i * STRIDE % 4096 + i * STRIDE / 4096] = factor() * x[i * STRIDE % 4096 + i * STRIDE / 4096];
}`
	givenSpec = `source = "k.cu"
[params]
STRIDE = [32, 1]
BLOCK = [64, 128]
[buffers]
x = { type = "f32", size = 4096, fill = "uniform(1, 2)" }
y = { type = "f32", size = 4096, expect = "2 * x[i]" }
[[launch]]
kernel = "scale"
grid = "4096 // BLOCK"
block = "BLOCK"
args = ["y", "x"]`
)

func givenFiles(factor int) map[string]string {
	return map[string]string{"p/k.toml": givenSpec, "p/k.cu": givenSource, "p/scale.h": fmt.Sprintf("__device__ float factor() { return %d; }", factor)}
}

func TestStdioRunsTunesAndDiagnosesText(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.send("initialize", object{"protocol": 1})
	c.holds(c.receive().Result, "protocol", "1", "formats.bundle", "1")

	request := object{"spec": "p/k.toml", "files": givenFiles(2)}
	if kinds := c.succeeds("run", request, "passed", "true", "results.*.status", "ok"); kinds != "started planned tried solved" {
		t.Errorf("a run's events: %s", kinds)
	}
	c.succeeds("run", object{"spec": "p/k.toml", "files": givenFiles(3), "set": []string{"BLOCK=128"}},
		"passed", "false", "results.0.status", "wrong", "results.0.params.BLOCK", "128")
	// On a card this launch is too short to have a finding.
	c.succeeds("diagnose", object{"spec": "p/k.toml", "files": givenFiles(2), "device": "cpu"},
		"results.0.findings.0.kind", "uncoalesced", "results.0.findings.0.file", "p/k.cu", "results.0.findings.0.line", "4")

	request["out"], request["umask"] = "r.jsonl", 0o077
	if kinds := c.succeeds("tune", request, "passed", "true", "results.*.status", "ok ok ok ok"); kinds != "started planned tried tried tried tried solved totals" {
		t.Errorf("a tuning's events: %s", kinds)
	}
	if kinds := c.succeeds("tune", request, "results.len", "4"); kinds != "started planned solved totals" {
		t.Errorf("resuming gave the events %s", kinds)
	}
	if info, err := os.Stat(c.path("r.jsonl")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the result file: %v, %v", info, err)
	}
	request["files"] = givenFiles(3)
	if said := c.fails("tune", request, 2, "party", "input"); !strings.Contains(said, "no longer hold") {
		t.Errorf("after an edit of a given header: %s", said)
	}
	c.succeeds("report", object{"inputs": []string{"r.jsonl"}, "out": "r.html"}, "results", "4")
}

func TestStdioTextTakesThePlaceOfAFile(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for path, text := range givenFiles(3) {
		c.put(path, text)
	}
	header := map[string]string{"p/scale.h": givenFiles(2)["p/scale.h"]}
	backends := []string{"nvrtc"}
	if kerftest.NVCC(t) != "" {
		backends = append(backends, "nvcc")
	}
	for _, backend := range backends {
		c.succeeds("run", object{"spec": "p", "files": header, "backend": backend}, "results.0.status", "ok")
	}
	c.succeeds("run", object{"spec": "p"}, "results.0.status", "wrong")

	// A header that only the compiler finds is read from the disk, which must not pass for the given text.
	c.put("p/k.cu", strings.Replace(givenSource, `#include "scale.h"`, "#define NAME \"scale.h\"\n#include NAME", 1))
	if said := c.fails("run", object{"spec": "p", "files": header}, 2); !strings.Contains(said, "scale.h: the compiler read this from the disk") {
		t.Error(said)
	}
}

func TestStdioRequestsBringTheirEnvironment(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	env := map[string]string{}
	for _, variable := range c.server.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	env["KERF_CACHE"] = "cache"
	bare := object{"path": "k.cu", "lengths": []int{1, 1, 1}, "threads": 1, "dump": "c.txt", "dump_format": "int_csv"}
	request := object{"kernel": bare, "env": env, "files": object{"k.cu": `extern "C" __global__ void kernel(int*, int*, int* C) { *C = 7; printf("\xff"); }`}}
	c.succeeds("run", request, "passed", "true")
	dump, _ := os.ReadFile(c.path("c.txt"))
	if cached, _ := os.ReadDir(c.path("cache/binaries")); len(cached) == 0 || !strings.HasPrefix(string(dump), "7") {
		t.Errorf("the request's cache holds %v, and its dump %q", cached, dump)
	}
	env["CUDA_MODULE_LOADING"] = "EAGER"
	c.fails("run", request, -32000, "cause", "it has other CUDA_* or LD_* variables")
}

func TestStdioErrorsKeepTheirPlace(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	files := givenFiles(2)
	files["p/k.toml"] = strings.Replace(givenSpec, "block =", "blok =", 1)
	said := c.fails("tune", object{"spec": "p/k.toml", "files": files}, 2, "party", "input", "file", "p/k.toml", "line", "11", "result.results.len", "0")
	if said != "p/k.toml:11: [[launch]] has no key blok: did you mean block?" {
		t.Error(said)
	}
	c.fails("run", object{"spec": "p/k.toml", "files": object{"p/k.toml": givenSpec}}, 2, "file", "p/k.toml", "line", "1", "cause", "no such file or directory")
	c.fails("run", object{}, 2, "message", "the request names no spec")
	c.fails("tune", object{"spec": "k.toml", "shard": object{"index": 2, "count": 2}}, 2, "party", "input")

	for want, said := range map[string]string{
		`unknown field "sets"`:   c.fails("run", object{"sets": []string{}}, -32602),
		`unknown field "thread`:  c.fails("run", object{"kernel": object{"thread": 1}}, -32602),
		"number of seconds":      c.fails("run", object{"timeout_s": "1m"}, -32602),
		"did you mean diagnose?": c.fails("diagnos", object{}, -32601),
	} {
		if !strings.Contains(said, want) {
			t.Errorf("got %q, want %q", said, want)
		}
	}
	for line, code := range map[string]int{"{\"jsonrpc\":\n": -32700, "\r\n[]\r\n": -32600} {
		io.WriteString(c.to, line)
		if m := c.receive(); m.Error == nil || m.Error.Code != code {
			t.Errorf("%q gave %+v, want the error %d", line, m.Error, code)
		}
	}
}

func TestStdioCancelsATuning(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	// The first configuration ends at once, and the second runs for eight seconds.
	files := object{
		"k.cu":   strings.Replace(stall, "kernel() {", "kernel(int slow) { if (!slow) return;", 1),
		"k.toml": "source = 'k.cu'\nparams.SLOW = [0, 1]\nlaunch = [{kernel = 'kernel', grid = 1, block = 1, args = ['SLOW']}]",
	}
	request := object{"dir": c.dir, "spec": "k.toml", "files": files, "out": "r.jsonl"}
	running, queued := c.send("tune", request), c.send("tune", request)
	for c.receive().Params.Kind != "tried" {
	}
	for _, id := range []int{queued, running} {
		json.NewEncoder(c.to).Encode(object{"jsonrpc": "2.0", "method": "cancel", "params": object{"request": id}})
		m := c.receive()
		if m.ID == nil || *m.ID != id || m.Error == nil || m.Error.Code != -32800 {
			t.Fatalf("after cancelling %d: %+v", id, m)
		} else if id == running {
			c.holds(m.Error.Data, "result.results.*.params.SLOW", "0", "result.error", "interrupted")
		}
	}
	c.succeeds("run", object{"spec": "k.toml", "files": files}, "passed", "true")
	c.succeeds("merge", object{"inputs": []string{"r.jsonl"}}, "results.len", "1")
}

func TestStdioAnswersTheManualsRequests(t *testing.T) {
	t.Parallel()
	page, _ := os.ReadFile("../../docs/protocol.md")
	requests := regexp.MustCompile("(?s)```jsonl\n(.*?)\n```").FindSubmatch(page)[1]
	d := newDesk(t)
	if err := os.CopyFS(d.path("examples/relu"), os.DirFS("../../examples/relu")); err != nil {
		t.Fatal(err)
	}
	server := exec.Command("kerf", "serve", "--stdio")
	server.Dir, server.Env, server.Stdin = d.dir, append(os.Environ(), d.variables...), bytes.NewReader(requests)
	said, err := server.Output()
	if err != nil || bytes.Count(said, []byte(`"passed":true`)) != 2 {
		t.Errorf("%v: %s", err, said)
	}

	var hello struct{ Result struct{ Methods []string } }
	json.NewDecoder(bytes.NewReader(said)).Decode(&hello)
	for _, method := range hello.Result.Methods {
		if !bytes.Contains(page, []byte("| `"+method+"` |")) {
			t.Errorf("the manual lacks the method %s", method)
		}
	}
}
