package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestServerWritesUnderTheCallersUmask(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.serve()
	d.write("k.cu", `extern "C" __global__ void kernel(int* A, int* B, int* C) { *C = 1; }`)
	for umask, want := range map[string]os.FileMode{"077": 0o600, "002": 0o664} {
		p := d.start("sh", "-c", "umask "+umask+"; kerf run --verbose k.cu -A1 -B1 -C1 -t1 --dump-c c.bin --out r.jsonl")
		if err := p.Wait(); err != nil || strings.Contains(p.said.String(), "not using the server") {
			t.Fatal(err, p.said)
		}
		for _, name := range []string{"c.bin", "r.jsonl", "output.cubin"} {
			info, err := os.Stat(d.path(name))
			if err != nil {
				t.Fatal(err)
			}
			if info.Mode() != want {
				t.Errorf("under umask %s, %s has mode %v", umask, name, info.Mode())
			}
			os.Remove(d.path(name))
		}
	}
}

func TestWatchFollowsAnArrayInAnArchive(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	archive, err := os.ReadFile(filepath.Join("testdata", "arrays", "w.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	d.write("w.safetensors", string(archive))
	d.write("k.cu", `__global__ void k(const float* x) { printf("x is %g\n", x[7]); }`)
	d.write("k.toml", "source = 'k.cu'\nlaunch = [{kernel = 'k', grid = 1, block = 1, args = ['x']}]\nbuffers = {x = {type = 'f32', file = 'w.safetensors:x'}}")
	p := d.start("kerf", "run", "k.toml", "--watch")
	d.await(p, "x is 7\n")
	const seven, eight = "\x00\x00\xe0\x40", "\x00\x00\x00\x41"
	d.write("w.safetensors", strings.ReplaceAll(string(archive), seven, eight))
	d.await(p, "x is 8\n")
}
