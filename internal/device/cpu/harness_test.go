package cpu_test

import (
	"encoding/binary"
	"strconv"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/testkit/kerftest"
)

// words is the length of the buffers "out" and "in", which every test kernel takes. in[i] is i.
const words = 1024

// harness is a module on an emulator, with its two buffers.
type harness struct {
	device.Device
	t       *testing.T
	image   []byte
	module  device.Module
	out, in device.Ptr
	// beforeLaunch, if it is set, runs once the buffers have been reset.
	beforeLaunch func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compile gives source the macro KERNEL(name), without moving its lines.
func compile(t *testing.T, source string, options ...string) *harness {
	t.Helper()
	const prelude = "#define KERNEL(name) extern \"C\" __global__ void name(int* out, int* in)\n#define T threadIdx.x\n#line 1\n"
	includes, rest := "", source
	for strings.HasPrefix(rest, "#include") {
		line, after, _ := strings.Cut(rest, "\n")
		includes, rest = includes+line+"\n", after
	}
	return load(t, kerftest.PTX(t, includes+prelude+strings.Repeat("\n", strings.Count(includes, "\n"))+rest, options...))
}

func load(t *testing.T, image []byte) *harness {
	t.Helper()
	r := &harness{Device: cpu.Open(), t: t, image: image}
	t.Cleanup(func() { must(t, r.Close()) })
	var err error
	r.module, err = r.Load(image)
	must(t, err)
	r.out, r.in = r.buffer("out"), r.buffer("in")
	return r
}

// padding is on both sides of a buffer, as in a trial.
const padding = 256

func (r *harness) buffer(name string) device.Ptr {
	p, err := r.Alloc(4*words + 2*padding)
	must(r.t, err)
	r.Label(name, p+padding, 4*words)
	return p + padding
}

func line(size int) device.Dim3 { return device.Dim3{size, 1, 1} }

// launch fills in the kernel and its arguments, and resets the buffers first.
func (r *harness) launch(name string, l device.Launch) (err error) {
	var ramp []byte
	for i := range uint32(words) {
		ramp = binary.LittleEndian.AppendUint32(ramp, i)
	}
	must(r.t, r.Write(r.in, ramp))
	must(r.t, r.Zero(r.out, 4*words))
	if l.Kernel, err = r.module.Kernel(name); err != nil {
		return err
	}
	for _, p := range []device.Ptr{r.out, r.in} {
		l.Args = append(l.Args, binary.LittleEndian.AppendUint64(nil, uint64(p)))
	}
	if r.beforeLaunch != nil {
		r.beforeLaunch()
	}
	return r.Launch(&l)
}

func (r *harness) run(name string, blocks, threads int) error {
	return r.launch(name, device.Launch{Grid: line(blocks), Block: line(threads)})
}

// expect checks the first count words of out.
func (r *harness) expect(t *testing.T, count int, want func(i int) int) {
	t.Helper()
	bytes := make([]byte, 4*count)
	must(t, r.Read(bytes, r.out))
	for i := range count {
		if got := int32(binary.LittleEndian.Uint32(bytes[4*i:])); got != int32(want(i)) {
			t.Fatalf("out[%d] = %d, want %d", i, got, want(i))
		}
	}
}

func expectError(t *testing.T, err error, cause device.Cause, parts ...string) {
	t.Helper()
	if !device.Is(err, cause) {
		t.Fatalf("got %v, want an error of cause %d with %q", err, cause, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

// lineOf is the line of source on which text first appears, as "test.cu:7".
func lineOf(t *testing.T, source, text string) string {
	t.Helper()
	before, _, found := strings.Cut(source, text)
	if !found {
		t.Fatalf("the source lacks %q", text)
	}
	return "test.cu:" + strconv.Itoa(1+strings.Count(before, "\n"))
}
