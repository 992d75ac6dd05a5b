// Package nvrtc binds NVIDIA's run-time compiler.
package nvrtc

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	"kerf/internal/device/nvidia/ffi"

	"golang.org/x/sys/unix"
)

// Compiler is a loaded libnvrtc.
type Compiler struct {
	Major, Minor int

	create, destroy, compile, addName, loweredName ffi.Func
	logSize, log, ptxSize, ptx, cubinSize, cubin   ffi.Func
	tileSize, tile                                 ffi.Func // zero before 13.3
}

var opened sync.Map // by path

// Open loads the library at path, once.
func Open(path string) (*Compiler, error) {
	if c, known := opened.Load(path); known {
		return c.(*Compiler), nil
	}
	// NVRTC loads its builtins library by soname, which the loader finds outside the
	// system's folders only if it is loaded already.
	builtins, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "libnvrtc-builtins.so.*.*"))
	for _, library := range builtins {
		_, _ = ffi.Open(library) // if this one was needed, the compile's log says so
	}
	if err := observeFiles(path); err != nil {
		return nil, fmt.Errorf("loading NVRTC: %w", err)
	}
	lib, err := ffi.Open(path)
	if err != nil {
		return nil, fmt.Errorf("loading NVRTC: %w", err)
	}
	var c Compiler
	var version ffi.Func
	err = lib.Require(map[string]*ffi.Func{
		"nvrtcVersion": &version, "nvrtcCreateProgram": &c.create, "nvrtcDestroyProgram": &c.destroy,
		"nvrtcCompileProgram": &c.compile, "nvrtcAddNameExpression": &c.addName, "nvrtcGetLoweredName": &c.loweredName,
		"nvrtcGetProgramLogSize": &c.logSize, "nvrtcGetProgramLog": &c.log,
		"nvrtcGetPTXSize": &c.ptxSize, "nvrtcGetPTX": &c.ptx, "nvrtcGetCUBINSize": &c.cubinSize, "nvrtcGetCUBIN": &c.cubin,
	})
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", path, err)
	}
	c.tileSize, c.tile = lib.Find("nvrtcGetTileIRSize"), lib.Find("nvrtcGetTileIR")
	var major, minor int32
	version.Call(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	c.Major, c.Minor = int(major), int(minor)
	opened.Store(path, &c)
	return &c, nil
}

// AtLeast reports whether the compiler is of this release or a later one.
func (c *Compiler) AtLeast(major, minor int) bool {
	return c.Major > major || c.Major == major && c.Minor >= minor
}

// Program is one translation unit.
type Program struct {
	Name    string
	Source  string
	Headers map[string]string // found before any file of that name
	Options []string
	Names   []string // C++ expressions whose mangled names are wanted
}

// Output is the result of a compile. After a failure only Log is set.
type Output struct {
	OK      bool
	Log     string
	PTX     []byte
	Cubin   []byte // nil for a virtual architecture
	TileIR  []byte // nil without -enable-tile
	Lowered map[string]string
}

// Compile compiles p.
func (c *Compiler) Compile(p Program) Output {
	// As with nvJitLink, one program's calls stay on one thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var names, texts []string
	for name, text := range p.Headers {
		names, texts = append(names, name), append(texts, text)
	}
	var program uintptr
	status := c.create.Call(uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(ffi.CString(p.Source))), uintptr(unsafe.Pointer(ffi.CString(p.Name))),
		uintptr(len(names)), uintptr(unsafe.Pointer(ffi.CStrings(texts))), uintptr(unsafe.Pointer(ffi.CStrings(names))))
	if status != 0 {
		return Output{Log: fmt.Sprintf("error: nvrtcCreateProgram failed with status %d", status)}
	}
	defer c.destroy.Call(uintptr(unsafe.Pointer(&program)))
	for _, name := range p.Names {
		c.addName.Call(program, uintptr(unsafe.Pointer(ffi.CString(name))))
	}
	options := p.Options
	if c.AtLeast(12, 9) {
		// Its own cache would load the driver into every compile worker.
		options = append([]string{"--no-cache"}, options...)
	}
	status = c.compile.Call(program, uintptr(len(options)), uintptr(unsafe.Pointer(ffi.CStrings(options))))
	out := Output{OK: status == 0, Log: unix.ByteSliceToString(ffi.Fetch(program, c.logSize, c.log))}
	if !out.OK {
		if out.Log == "" {
			out.Log = fmt.Sprintf("error: NVRTC failed with status %d", status)
		}
		return out
	}
	out.PTX = bytes.TrimRight(ffi.Fetch(program, c.ptxSize, c.ptx), "\x00")
	out.Cubin = ffi.Fetch(program, c.cubinSize, c.cubin)
	if c.tile != 0 {
		out.TileIR = ffi.Fetch(program, c.tileSize, c.tile)
	}
	out.Lowered = make(map[string]string, len(p.Names))
	for _, name := range p.Names {
		var lowered *byte
		c.loweredName.Call(program, uintptr(unsafe.Pointer(ffi.CString(name))), uintptr(unsafe.Pointer(&lowered)))
		out.Lowered[name] = ffi.GoString(lowered)
	}
	return out
}
