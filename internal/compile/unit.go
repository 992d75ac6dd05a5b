// Package compile turns sources into images that a Device can load.
package compile

import (
	"bytes"
	"fmt"
	"slices"

	"kerf/internal/compile/source"
	"kerf/internal/device"
)

// Target is what to compile for.
type Target struct {
	CC int
	// PTX asks for PTX with line numbers, for the emulator, rather than a cubin.
	PTX bool
	// DriverMajor is the newest major release of CUDA whose code will run, or 0 for any.
	DriverMajor int
}

// TargetOf returns the Target that suits a device.
func TargetOf(info device.Info) Target { return Target{info.CC, info.Emulated(), info.DriverMajor()} }

// arch is the number in sm_90a. From Hopper on, the suffix unlocks the card's own instructions.
func (t Target) arch() string {
	if t.CC >= 90 {
		return fmt.Sprint(t.CC, "a")
	}
	return fmt.Sprint(t.CC)
}

// Unit is a source as one configuration needs it. Units that differ only in
// what they ask for by name can share one program.
type Unit struct {
	Source   *source.Tree
	Compiler string // "nvrtc", "nvcc", or "" for whichever works
	Options  []string
	Defines  []Define

	Kernels []string // C++ names, such as "ns::relu<4, 2>"
	Symbols []string // of __device__ and __constant__ variables
	Fields  []Field
	// Cubin asks for machine code on any Target, and for only the sizes of parameters, which is quicker.
	Cubin bool
	// Tile is set if the Kernels are Tile kernels. The image is then a cubin on any Target.
	Tile bool
	// Registers asks that PTX for the emulator go through ptxas too, and hold each kernel's count of registers.
	Registers bool
	// Inspect asks for the Binary's Listing.
	Inspect bool
	// Host, if it is set, takes the place of all that the Unit could ask for by name.
	Host *HostCode
}

// Define is a macro.
type Define struct{ Name, Value string }

// Field is a member, such as "inner.dims[2]", of a kernel's struct parameter.
type Field struct {
	Kernel string
	Param  int
	Path   string
}

func (f Field) String() string { return fmt.Sprintf("%s#%d.%s", f.Kernel, f.Param, f.Path) }

// Binary is a compiled Unit.
type Binary struct {
	Image []byte `json:"-"`
	Hash  string // of Image
	// Stateful is set if the image has variables that a kernel or a trial can change.
	Stateful bool
	Heap     bool // it calls malloc
	// Cubin is set, if the Unit asked for it, where Image is PTX.
	Cubin   []byte `json:",omitempty"`
	Kernels map[string]Kernel
	Symbols map[string]string // mangled
	Fields  map[string]Param  // by Field.String
	Notes   []string
	Listing *Listing `json:",omitempty"`
}

// Listing is a program as both PTX and machine code, on any Target. The cubin's line tables refer to this PTX, and that to the source.
type Listing struct {
	PTX, Cubin []byte // either is nil if the source did not lead to it
	Log        string // with ptxas's report on each function
}

// ptxMark starts PTX that follows a cubin. Tools that read ELF never look that far.
const ptxMark = "\x00kerf:ptx\x00"

// JoinCubin returns a file that kerf reads as a cubin, with the PTX that the emulator and the probes need.
func JoinCubin(cubin, ptx []byte) []byte { return slices.Concat(cubin, []byte(ptxMark), ptx) }

// SplitCubin undoes JoinCubin. The PTX is nil for a plain cubin.
func SplitCubin(file []byte) (cubin, ptx []byte) {
	cubin, ptx, _ = bytes.Cut(file, []byte(ptxMark))
	return cubin, ptx
}

// CubinFile returns the machine code of a Unit that asked for it. Made for the emulator, it also runs there.
func (b *Binary) CubinFile() []byte {
	if b.Cubin == nil {
		return b.Image
	}
	return JoinCubin(b.Cubin, b.Image)
}

// Kernel is an entry point.
type Kernel struct {
	Symbol string
	Params []Param
	// Code is equal for kernels that compute alike, whatever else their images hold. It is "" where only the image is known.
	Code string
}

// Param is the type of a parameter, or of a Field.
type Param struct {
	Type   string // as C++ spells it; "" if only Size is known
	Size   int
	Offset int // of a Field
	// Underlying is Type without qualifiers, and for an enum its integer type.
	Underlying string
	// Pointee is set for a pointer: what it points to, without qualifiers or array bounds.
	Pointee string
}

// Error is a Unit that does not compile.
type Error struct {
	Message string // the first error in Log
	Log     string
	// Name is set if the source is fine but has no such kernel, symbol or field.
	Name string
	// Unknown is set if Name is a kernel that no configuration could have.
	Unknown bool
}

func (e *Error) Error() string { return e.Message }
