// Package standin is a CUDA runtime whose functions run in kerf. Host code that is linked to it needs no GPU:
// its kernels run on the emulator, or are only recorded. Every call finishes before it returns, whatever its stream.
package standin

import (
	"errors"
	"fmt"
	"maps"
	"sync"

	"kerf/internal/device"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

// Machine does what the host code asks of the device.
type Machine interface {
	record.Memory
	// Allocate returns memory, which t's process can reach too unless it is OnDevice.
	Allocate(t *remote.Thread, bytes int64, residence record.Residence) (uint64, error)
	Free(t *remote.Thread, a record.Allocation) error
	// Variable returns the address of a variable. That of a Managed one is good in t's process too.
	Variable(t *remote.Thread, m *record.Module, name string, bytes int64, residence record.Residence) (uint64, error)
	Move(m record.Move) error
	// Launch returns what the kernel printed.
	Launch(l *record.Launch) (printed string, err error)
}

// Runtime is a record.Runtime.
type Runtime struct {
	info     device.Info
	version  int // of CUDA, as 13000
	machine  Machine
	observer record.Observer

	mutex       sync.Mutex
	allocations record.Allocations // with the variables
	mirrors     []mirror
	modules     []*module
	kernels     map[uint64]*kernel   // by the address of the host's stub
	variables   map[uint64]*variable // by the address of the host's copy
	handles     uint64               // counts streams, events and the handles of libraries
	limits      map[int]uint64
	texts       map[string]uint64
	lastErrors  map[*remote.Thread]status
	asserted    bool
}

// New returns a Runtime that describes itself as this device, under this release of CUDA.
func New(info device.Info, version int, machine Machine, observer record.Observer) *Runtime {
	return &Runtime{
		info: info, version: version, machine: machine, observer: observer, kernels: map[uint64]*kernel{}, variables: map[uint64]*variable{},
		limits: defaultLimits(), texts: map[string]uint64{}, lastErrors: map[*remote.Thread]status{},
	}
}

// function does one call. A *failure is for the host code to handle, and any other error ends it.
type function func(r *Runtime, c *call) error

// call is a Call with its result, which is 0 unless the function sets it.
type call struct {
	*remote.Call
	result uint64
}

var functions = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for _, some := range []map[string]function{deviceFunctions, errorFunctions, memoryFunctions, copyFunctions, kernelFunctions, streamFunctions, driverFunctions, libraryFunctions()} {
		maps.Copy(all, some)
	}
	return all
})

// Missing is the error of a function that the stand-in lacks.
type Missing struct{ Function string }

func (m *Missing) Error() string {
	return fmt.Sprintf("the host code calls %s, which the emulator's CUDA runtime does not have; run this on a GPU", m.Function)
}

func (r *Runtime) Answer(c *remote.Call) (uint64, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f := functions()[c.Name]
	if f == nil {
		return 0, &Missing{c.Name}
	} else if r.asserted && errorFunctions[c.Name] == nil {
		return uint64(assertFailed), nil
	}
	answered := &call{Call: c}
	err := f(r, answered)
	if device.Is(err, device.OutOfMemory) {
		err = fail(outOfMemory, "%v", err)
	}
	failed, is := errors.AsType[*failure](err)
	if !is {
		return answered.result, err
	}
	r.lastErrors[c.Thread] = failed.status
	return uint64(failed.status), r.observer.Failed(device.Errorf(device.Refused, "%s: %s", failed.subject(c.Name), failed.reason))
}

func succeed(*Runtime, *call) error { return nil }

// newHandle answers a function that makes a stream, an event or the like in its first argument.
func newHandle(r *Runtime, c *call) error {
	const firstHandle = 0x100 // the lowest numbers name the default streams
	r.handles++
	c.Put(c.Args[0], firstHandle+r.handles)
	return nil
}

// giving answers a function that puts a constant where one of its arguments points.
func giving(arg int, value any) function {
	return func(_ *Runtime, c *call) error {
		c.Put(c.Args[arg], value)
		return nil
	}
}

// text returns a C string that lasts as long as the process.
func (r *Runtime) text(t *remote.Thread, text string) uint64 {
	if r.texts[text] == 0 {
		r.texts[text] = t.Invoke(t.Symbol("", "malloc"), uint64(len(text)+1))
		t.Write(r.texts[text], []byte(text+"\x00"))
	}
	return r.texts[text]
}

// printIn writes to the process's own stdout or stderr, so that the text keeps its place among what the host code prints.
func printIn(t *remote.Thread, stream, text string) {
	if text == "" {
		return
	}
	file, data := t.Words(t.Symbol("", stream), 1)[0], t.Invoke(t.Symbol("", "malloc"), uint64(len(text)))
	t.Write(data, []byte(text))
	t.Invoke(t.Symbol("", "fwrite"), data, 1, uint64(len(text)), file)
	t.Invoke(t.Symbol("", "free"), data)
}
