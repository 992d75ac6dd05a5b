// Package driver binds the CUDA driver API, from release 12.0 on. Calls that
// need a context must come from the thread that made it current.
package driver

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"kerf/internal/device/nvidia/ffi"
)

// ErrNotInstalled means that the dynamic loader did not find libcuda.
var ErrNotInstalled = errors.New("no NVIDIA driver is installed (libcuda.so.1 was not found)")

// Statuses that callers tell apart.
const (
	InvalidValue = 1
	OutOfMemory  = 2
	StubLibrary  = 34
	NoDevice     = 100
	NotFound     = 500
)

// Error is a failed call.
type Error struct {
	Call   string
	Status int
}

func (e *Error) Error() string { return e.Call + ": " + e.Text() }

// Text is the driver's own description of the status.
func (e *Error) Text() string {
	var name, text *byte
	getErrorName.f.Call(uintptr(e.Status), uintptr(unsafe.Pointer(&name)))
	getErrorString.f.Call(uintptr(e.Status), uintptr(unsafe.Pointer(&text)))
	if name == nil {
		return fmt.Sprintf("CUDA error %d", e.Status)
	}
	return fmt.Sprintf("%s (%s)", ffi.GoString(text), ffi.GoString(name))
}

// entry is one function of the library.
type entry struct {
	name     string
	f        ffi.Func
	optional bool
}

var entries []*entry

func declare(name string) *entry {
	entries = append(entries, &entry{name: name})
	return entries[len(entries)-1]
}

// declareOptional is for a function that release 12.0 lacks, or that few commands need. Its f may be zero.
func declareOptional(name string) *entry {
	e := declare(name)
	e.optional = true
	return e
}

//go:uintptrescapes
func (e *entry) call(args ...uintptr) error {
	if e.f == 0 {
		return fmt.Errorf("the NVIDIA driver has no %s", e.name)
	} else if status := e.f.Call(args...); status != 0 {
		return &Error{strings.TrimSuffix(e.name, "_v2"), status}
	}
	return nil
}

var (
	initialise     = declare("cuInit")
	getVersion     = declare("cuDriverGetVersion")
	getErrorName   = declare("cuGetErrorName")
	getErrorString = declare("cuGetErrorString")
)

var load = sync.OnceValue(func() error {
	lib, err := ffi.Open("libcuda.so.1")
	if err != nil {
		if strings.Contains(err.Error(), "libcuda.so.1: cannot open shared object file: No such file") {
			return ErrNotInstalled
		}
		return fmt.Errorf("loading the NVIDIA driver: %w", err)
	}
	for _, e := range entries {
		e.f = lib.Find(e.name)
		if e.f == 0 && !e.optional {
			return fmt.Errorf("the NVIDIA driver has no %s: kerf needs one for CUDA 12.0 or later (release 525)", e.name)
		}
	}
	return nil
})

// Version returns the newest CUDA release that the driver supports. It does not start the driver.
func Version() (major, minor int, err error) {
	if err := load(); err != nil {
		return 0, 0, err
	}
	var v int32
	err = getVersion.call(uintptr(unsafe.Pointer(&v)))
	return int(v / 1000), int(v % 1000 / 10), err
}

// Init starts the driver. It must come before everything but Version.
func Init() error {
	if err := load(); err != nil {
		return err
	}
	return initialise.call(0)
}
