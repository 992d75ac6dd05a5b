// Package jitlink binds nvJitLink, which assembles PTX without a driver.
package jitlink

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"kerf/internal/device/nvidia/ffi"

	"golang.org/x/sys/unix"
)

const inputPTX = 2

// Linker is a loaded libnvJitLink.
type Linker struct {
	create, destroy, add, complete, logSize, log, infoSize, info, cubinSize, cubin ffi.Func
}

// Open loads the library at path.
func Open(path string) (*Linker, error) {
	lib, err := ffi.Open(path)
	if err != nil {
		return nil, fmt.Errorf("loading nvJitLink: %w", err)
	}
	var l Linker
	for name, f := range map[string]*ffi.Func{
		"Create": &l.create, "Destroy": &l.destroy, "AddData": &l.add, "Complete": &l.complete,
		"GetErrorLogSize": &l.logSize, "GetErrorLog": &l.log, "GetInfoLogSize": &l.infoSize, "GetInfoLog": &l.info,
		"GetLinkedCubinSize": &l.cubinSize, "GetLinkedCubin": &l.cubin,
	} {
		// Early 12.x releases export only the versioned names.
		*f = lib.Find("nvJitLink"+name, "__nvJitLink"+name+"_12_0")
		if *f == 0 {
			return nil, fmt.Errorf("loading %s: it has no nvJitLink%s", path, name)
		}
	}
	return &l, nil
}

// Assemble returns the cubin for ptx and the assembler's report, or nil and the error log.
func (l *Linker) Assemble(name string, ptx []byte, options []string) (cubin []byte, log string) {
	// The library keeps state for each thread, and crashes if a link changes threads.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var handle uintptr
	status := l.create.Call(uintptr(unsafe.Pointer(&handle)), uintptr(len(options)), uintptr(unsafe.Pointer(ffi.CStrings(options))))
	if handle != 0 {
		defer l.destroy.Call(uintptr(unsafe.Pointer(&handle)))
	}
	if status == 0 {
		text := append(slices.Clone(ptx), 0)
		status = l.add.Call(handle, inputPTX, uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), uintptr(unsafe.Pointer(ffi.CString(name))))
	}
	if status == 0 {
		status = l.complete.Call(handle)
	}
	if status == 0 {
		return ffi.Fetch(handle, l.cubinSize, l.cubin), unix.ByteSliceToString(ffi.Fetch(handle, l.infoSize, l.info))
	}
	if handle != 0 {
		log = unix.ByteSliceToString(ffi.Fetch(handle, l.logSize, l.log))
	}
	if log == "" {
		log = fmt.Sprintf("error: nvJitLink failed with status %d", status)
	}
	return nil, log
}
