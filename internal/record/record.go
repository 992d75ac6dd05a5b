// Package record describes what host code asks of a device. A Runtime sees those requests in a running process,
// and tells an Observer, which makes a launcher's steps or a program's launches of them.
package record

import (
	"kerf/internal/device"
	"kerf/internal/record/remote"

	"github.com/ianlancetaylor/demangle"
)

// Runtime answers the calls of host code: standin in place of CUDA's runtime, or cupti beside it.
type Runtime interface {
	// Answer may be called for several threads at once. An error ends the process.
	Answer(c *remote.Call) (result uint64, err error)
}

// Observer is told of one request at a time, while the host code waits. An error ends the process.
type Observer interface {
	Allocated(a Allocation)
	Freed(start uint64)
	Encoded(m EncodedMap)
	// Moved is a memset or a copy whose target is on the device.
	Moved(m Move) error
	// ReadingBack is a copy from the device to the host. If replace is set, the host gets fill in every byte.
	ReadingBack() (fill byte, replace bool)
	// Launching comes before a kernel runs. Unless launched is nil, it is called once the kernel has finished without a fault.
	Launching(l *Launch, memory Memory) (launched func() error, err error)
	// Unseen names a call, such as cuGraphLaunch, that gives the device work which the Runtime cannot describe.
	Unseen(function string) error
	// Failed is given a *device.Error that the host code gets to hear of: a call that was refused, or a kernel's fault.
	Failed(err error) error
}

// Memory is the device's, as the host code sees it.
type Memory interface {
	// Read waits for earlier work, and gives the bytes to take in parts, which take must not keep.
	Read(start uint64, bytes int64, take func(part []byte) error) error
}

// Residence says where an Allocation lives.
type Residence int

const (
	OnDevice Residence = iota
	Pinned
	Managed
)

// Allocation is memory that a kernel can reach.
type Allocation struct {
	Start     uint64
	Bytes     int64
	Residence Residence
}

// Module is the device code of one source.
type Module struct {
	Cubin, PTX []byte // either may be nil
	// Variables lists the __device__ and __constant__ variables whose addresses are known, with at least those that the host has used.
	Variables []device.Variable
}

// VariableAt returns the one of Variables that an address lies in. The Module may be nil.
func (m *Module) VariableAt(address uint64) (v device.Variable, offset int64, found bool) {
	if m == nil {
		return v, 0, false
	}
	for _, v := range m.Variables {
		if offset := int64(address - uint64(v.At)); offset >= 0 && offset < v.Bytes {
			return v, offset, true
		}
	}
	return v, 0, false
}

// Launch is one call of a kernel.
type Launch struct {
	// Module is the same pointer for all of its kernels, or nil if their code was not seen.
	Module *Module
	Symbol string
	Stream uint64
	// Launch has no Kernel.
	device.Launch
}

// Name is the kernel's, as its source has it.
func (l *Launch) Name() string { return demangle.Filter(l.Symbol, demangle.NoParams) }

// EncodedMap is a tensor map, with the 128 bytes that the host code was given for it.
type EncodedMap struct {
	device.TensorMap
	Bytes []byte
}
