// Package quickrun makes a spec of a bare kernel: a file that follows QuickRunCUDA's convention.
package quickrun

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/spec"
)

const (
	// DefaultFile is the kernel's file if none is named.
	DefaultFile = "default_kernel.cu"
	// CubinFile is where each run leaves the kernel's machine code.
	CubinFile = "output.cubin"
)

// IsKernelFile tells a kernel's file from a spec by its name.
func IsKernelFile(path string) bool {
	return slices.Contains([]string{".cu", ".cuh", ".cpp", ".ptx", ".cubin"}, filepath.Ext(path))
}

// Kernel is a kernel file with no spec: kernel, and init if asked for, take three arrays of 32-bit words and three integers.
type Kernel struct {
	Path   string `json:"path"`
	Header string `json:"header"` // goes ahead of the source

	Lengths  [3]int64  `json:"lengths"` // of A, B and C
	Random   [2]bool   `json:"random"`  // for A and B; otherwise they are zero
	Seed     uint32    `json:"seed"`
	Mask     uint32    `json:"mask"`
	Integers [3]uint32 `json:"integers"`

	Threads    int64 `json:"threads"`
	Blocks     int64 `json:"blocks"`
	Persistent bool  `json:"persistent"` // a block for each SM
	Shared     int64 `json:"shared"`
	Carveout   int64 `json:"carveout"`
	Init       bool  `json:"init"`

	Load      string  `json:"load"`      // a raw file that fills C
	Reference string  `json:"reference"` // a raw file that C must equal
	Tolerance float64 `json:"tolerance"` // above 0, C holds floats
	Routine
}

// Routine says how a Kernel is launched: init, one launch, then Runs more.
// All of them print, and the check comes after the last.
type Routine struct {
	Runs  int   `json:"runs"` // or spec.Adaptive, in which case the check comes before the timing
	Flush Flush `json:"flush"`
	Apart bool  `json:"apart"` // each run has its own time

	Dump       string `json:"dump"` // a file for C
	DumpFormat string `json:"dump_format"`
}

// Defaults returns the Kernel of a command line with no flags.
func Defaults() Kernel {
	const words = 64 << 20
	return Kernel{
		Path: DefaultFile, Lengths: [3]int64{words, words, words}, Seed: 1234, Mask: math.MaxUint32,
		Threads: 32, Blocks: 1, Carveout: device.DriverCarveout, Routine: Routine{DumpFormat: DumpRaw},
	}
}

// UnmarshalJSON gives the fields that are left out their Defaults.
func (k *Kernel) UnmarshalJSON(data []byte) error {
	type plain Kernel
	*k = Defaults()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*plain)(k))
}

// BlocksOn is the size of the grid on a device.
func (k Kernel) BlocksOn(dev device.Info) int64 {
	if k.Persistent {
		return int64(dev.SMs)
	}
	return k.Blocks
}

// check refuses what the fields' types allow and the convention does not.
func (k Kernel) check() error {
	switch {
	case k.Flush < NeverFlush || k.Flush > FlushEveryRun:
		return blame.Input.Errorf("--l2flush %d: it takes 0, 1 or 2", k.Flush)
	case !slices.Contains([]string{DumpRaw, DumpInts, DumpFloats}, k.DumpFormat):
		return blame.Input.Errorf("--dump-c-format %s: it takes raw, int_csv or float_csv", k.DumpFormat)
	case !(k.Tolerance >= 0):
		return blame.Input.Errorf("--compare-tolerance %v: it must be 0 or more", float32(k.Tolerance))
	case k.Runs < spec.Adaptive:
		return blame.Input.Errorf("-T %d: it takes a number of runs, or auto", k.Runs)
	case k.Apart && k.Runs == spec.Adaptive:
		return blame.Input.Errorf("--timesPerRun needs a number of runs, not -T auto")
	}
	return nil
}

// digest identifies a Kernel in result files, so its text is fixed, whatever the fields come to be called.
func (k Kernel) digest() string {
	const text = "spec.Bare{Path:%q, Header:%q, Lengths:[3]int64{%d, %d, %d}, Random:[2]bool{%t, %t}, Seed:%#x, Mask:%#x, " +
		"Integers:[3]uint32{%#x, %#x, %#x}, Threads:%d, Blocks:%d, Persistent:%t, Shared:%d, Carveout:%d, Init:%t, " +
		"Load:%q, Reference:%q, Tolerance:%#v, Routine:spec.Routine{Runs:%d, Flush:%d, Apart:%t, Dump:%q, DumpFormat:%q}}"
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, text,
		k.Path, k.Header, k.Lengths[0], k.Lengths[1], k.Lengths[2], k.Random[0], k.Random[1], k.Seed, k.Mask,
		k.Integers[0], k.Integers[1], k.Integers[2], k.Threads, k.Blocks, k.Persistent, k.Shared, k.Carveout, k.Init,
		k.Load, k.Reference, k.Tolerance, k.Runs, k.Flush, k.Apart, k.Dump, k.DumpFormat)))
}

// Flush says when the L2 cache is emptied.
type Flush int

const (
	NeverFlush Flush = iota
	FlushAtStart
	FlushEveryRun
)

// The formats of a dump.
const (
	DumpRaw    = "raw"
	DumpInts   = "int_csv"
	DumpFloats = "float_csv"
)
