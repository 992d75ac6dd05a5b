// Package device defines the interfaces that the GPU and the emulator both implement, so that a trial can run on either.
package device

// Ptr is an address in a device's global memory.
type Ptr uint64

// Device runs kernels. Work is done in the order given and may still be under
// way when a call returns, so a fault can surface in any later call. A Device
// belongs to the goroutine that opened it.
type Device interface {
	Info() Info

	// FreeMemory reports how many bytes Alloc can still hand out.
	FreeMemory() (int64, error)
	// Alloc returns memory of undefined content, aligned to 256 bytes.
	Alloc(bytes int64) (Ptr, error)
	Free(p Ptr) error
	// Label names the part of an allocation that kernels may access; the rest is
	// padding. The emulator reports an access to the padding as a fault. Write,
	// Read, Copy and Zero may use the whole allocation.
	Label(name string, p Ptr, bytes int64)

	Write(dst Ptr, src []byte) error
	// Read waits for earlier work.
	Read(dst []byte, src Ptr) error
	Copy(dst, src Ptr, bytes int64) error
	Zero(dst Ptr, bytes int64) error
	// Fill repeats a pattern of 1, 2 or 4 bytes.
	Fill(dst Rows, pattern []byte) error
	// CopyRows reads rows of dst's size, which lie pitch bytes apart.
	CopyRows(dst Rows, src Ptr, pitch int64) error

	// Load takes a cubin or PTX text. Each load has its own, fresh variables.
	Load(image []byte) (Module, error)
	// EncodeTensorMap returns the 128 bytes of a CUtensorMap.
	EncodeTensorMap(m TensorMap) ([]byte, error)
	Launch(l *Launch) error
	// Sync waits for all work.
	Sync() error
	// Printed returns what finished kernels have printed since the last call.
	Printed() string

	Close() error
}

// Rows is Count rows of Width bytes, which start Pitch bytes apart.
type Rows struct {
	Start               Ptr
	Width, Count, Pitch int64
}

// Extent is the number of bytes from the first row's start to the last one's end.
func (r Rows) Extent() int64 { return (r.Count-1)*r.Pitch + r.Width }

// Lender is a Device whose memory can be the caller's own.
type Lender interface {
	// Lend makes data the content of an allocation, whatever its size was, until it is freed.
	Lend(p Ptr, data []byte)
}

// Module is a loaded image. Names are the mangled ones.
type Module interface {
	Kernel(name string) (Kernel, error)
	// Variable finds a __device__ or __constant__ variable, to read or write it.
	Variable(name string) (p Ptr, bytes int64, err error)
	// ListVariables lists the user's variables. It includes at least those that the kernels returned by Kernel can write.
	ListVariables() ([]Variable, error)
	Unload() error
}

// Variable is a __device__ or __constant__ variable of a Module.
type Variable struct {
	Name  string
	At    Ptr
	Bytes int64
}

// Kernel is an entry point of a Module.
type Kernel interface {
	Resources() Resources
	// BlocksPerSM is how many blocks of l fit on one SM at once; l.Grid is ignored.
	BlocksPerSM(l *Launch) (int, error)
}

// Resources is what a kernel needs whatever its launch.
type Resources struct {
	Registers   int // per thread; 0 where no machine code exists
	SharedBytes int // static, per block
	LocalBytes  int // per thread
	MaxThreads  int // per block, given registers and __launch_bounds__
}

// Dim3 is a size in x, y and z.
type Dim3 [3]int

// Count is the product of the three sizes.
func (d Dim3) Count() int { return d[0] * d[1] * d[2] }

// DriverCarveout leaves the split between L1 and shared memory to the driver.
const DriverCarveout = -1

// Launch is one call of a kernel.
type Launch struct {
	Kernel      Kernel
	Grid, Block Dim3
	Cluster     Dim3 // zero for none
	SharedBytes int  // dynamic
	Carveout    int  // percent, or DriverCarveout
	Cooperative bool
	Attributes  []Attribute // that change only how it is scheduled
	// Args holds each parameter's bytes. Those past the kernel's last are ignored.
	Args [][]byte
}

// Attribute is a CUlaunchAttribute that holds one number.
type Attribute struct{ ID, Value int }
