package conformance

import (
	"crypto/sha256"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/testkit/kerftest"
)

var update = flag.Bool("update", false, "store the digests of the GPU's outputs; needs KERF_TEST_GPU=1")

// testCase is a launch of a kernel that takes an output buffer and an input buffer.
type testCase struct {
	name, kernel string
	launch       device.Launch
	input        []byte
	outputBytes  int
	allow        []device.Hazard
	// moreArgs, if it is set, gives the arguments after the two buffers.
	moreArgs func(d device.Device, out, in device.Ptr) [][]byte
	// describe says what went into a byte of the output, and what came out.
	describe func(output []byte, offset int) string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func upload(t *testing.T, d device.Device, name string, content []byte) device.Ptr {
	p, err := d.Alloc(int64(len(content)))
	must(t, err)
	d.Label(name, p, int64(len(content)))
	must(t, d.Write(p, content))
	return p
}

// run returns the output buffer, followed by what the kernel printed.
func (c *testCase) run(t *testing.T, d device.Device, m device.Module) (output []byte, err error) {
	l := c.launch
	if l.Kernel, err = m.Kernel(c.kernel); err != nil {
		return nil, err
	}
	if checker, is := d.(device.Checker); is {
		checker.Allow(c.allow)
	}
	output = make([]byte, c.outputBytes)
	out, in := upload(t, d, "out", output), upload(t, d, "in", c.input)
	l.Args = [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(out)), binary.LittleEndian.AppendUint64(nil, uint64(in))}
	if c.moreArgs != nil {
		l.Args = append(l.Args, c.moreArgs(d, out, in)...)
	}
	printed, err := withConsole(t, d, func() error {
		if err := d.Launch(&l); err != nil {
			return err
		}
		return d.Read(output, out)
	})
	if err != nil {
		return nil, err
	}
	must(t, d.Free(out))
	must(t, d.Free(in))
	return append(output, printed...), nil
}

// runner runs cases on one device.
type runner func(c *testCase) []byte

// load returns a runner that fails the test, and returns nil, if a case does not run.
func load(t *testing.T, d device.Device, image []byte) runner {
	m, err := d.Load(image)
	must(t, err)
	return func(c *testCase) []byte {
		output, err := c.run(t, d, m)
		if err != nil {
			t.Errorf("%s, on %s: %v", c.name, d.Info().Name, err)
		}
		return output
	}
}

func emulator(t *testing.T) device.Device {
	d := cpu.Open()
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func digest(output []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(output)) }

// conform compares the emulator with the GPU if there is one, and always with the stored digests of the GPU's outputs.
func conform(t *testing.T, suite string, image []byte, cases []testCase) {
	path := filepath.Join("testdata", suite+".sum")
	if kerftest.WantGPU() {
		if record := compareWithGPU(t, image, cases); *update {
			must(t, os.WriteFile(path, []byte(record), 0o666))
			return
		}
	}
	record, err := os.ReadFile(path)
	must(t, err)
	stored := map[string]string{}
	for line := range strings.Lines(string(record)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		stored[name] = sum
	}
	emulate := load(t, emulator(t), image)
	for _, c := range cases {
		switch output := emulate(&c); {
		case output == nil:
		case stored[c.name] == "":
			t.Errorf("%s: %s has no digest of it; run this test on a GPU with -update", c.name, path)
		case stored[c.name] != digest(output):
			t.Errorf("%s: the output is not the GPU's; KERF_TEST_GPU=1 shows where", c.name)
		}
	}
}

// compareWithGPU returns the digests of the GPU's outputs.
func compareWithGPU(t *testing.T, image []byte, cases []testCase) string {
	card := kerftest.GPU(t)
	onCard, emulate := load(t, card, image), load(t, emulator(t), image)
	var record strings.Builder
	fmt.Fprintf(&record, "# SHA-256 of each output of an %s, with a driver for CUDA %s\n", card.Info().Name, card.Info().Driver)
	for _, c := range cases {
		want, got := onCard(&c), emulate(&c)
		if want == nil {
			t.FailNow() // a GPU does not recover from a fault
		}
		fmt.Fprintln(&record, digest(want), c.name)
		if got != nil {
			c.compare(t, got, want)
		}
	}
	return record.String()
}

func (c *testCase) compare(t *testing.T, got, want []byte) {
	for i := range c.outputBytes {
		if got[i] != want[i] {
			t.Errorf("%s:\nemulator: %s\nGPU:      %s", c.name, c.describe(got, i), c.describe(want, i))
			return
		}
	}
	if got, want := string(got[c.outputBytes:]), string(want[c.outputBytes:]); got != want {
		t.Errorf("%s: the emulator printed\n%s\nand the GPU\n%s", c.name, got, want)
	}
}
