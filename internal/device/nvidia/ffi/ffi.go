// Package ffi calls C libraries without cgo.
package ffi

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Library is a loaded shared library. It stays loaded until the process ends.
type Library uintptr

// Func is a C function whose arguments are integers or pointers. The zero Func
// is one that the library lacks.
type Func uintptr

// Open loads a library by path or soname.
func Open(name string) (Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Find returns the first of the names that the library has, or zero.
func (l Library) Find(names ...string) Func {
	for _, name := range names {
		if address, err := purego.Dlsym(uintptr(l), name); err == nil {
			return Func(address)
		}
	}
	return 0
}

// Require stores each named function, and fails if the library lacks one.
func (l Library) Require(funcs map[string]*Func) error {
	for name, f := range funcs {
		*f = l.Find(name)
		if *f == 0 {
			return fmt.Errorf("it has no %s", name)
		}
	}
	return nil
}

// Call returns the function's C int. Pointers must be converted to uintptr in
// the call expression itself, which keeps their targets alive and in place.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) int {
	status, _, _ := purego.SyscallN(uintptr(f), args...)
	return int(int32(status))
}

// CString returns s with a final NUL.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// CStrings returns a C array of C strings.
func CStrings(list []string) **byte {
	array := make([]*byte, len(list)+1)
	for i, s := range list {
		array[i] = CString(s)
	}
	return &array[0]
}

// Fetch reads a result that a library hands out through a size call and a copy call.
func Fetch(handle uintptr, sizeOf, copyTo Func) []byte {
	var size uint64
	if sizeOf.Call(handle, uintptr(unsafe.Pointer(&size))) != 0 || size == 0 {
		return nil
	}
	data := make([]byte, size+1) // some sizes leave out the final NUL
	if copyTo.Call(handle, uintptr(unsafe.Pointer(&data[0]))) != 0 {
		return nil
	}
	return data[:size]
}

// GoString copies a C string.
func GoString(p *byte) string { return unix.BytePtrToString(p) }

// FlushStdio empties the buffers of C's stdout and stderr.
func FlushStdio() {
	Library(purego.RTLD_DEFAULT).Find("fflush").Call(0)
}

var memcpy = sync.OnceValue(func() Func { return Library(purego.RTLD_DEFAULT).Find("memcpy") })

// Memcpy calls C's memcpy. Go's copy starts to bypass the CPU's caches at another size, which changes what a later transfer costs.
func Memcpy(dst, src []byte) {
	memcpy().Call(uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(unsafe.Pointer(unsafe.SliceData(src))), uintptr(min(len(dst), len(src))))
}
