package device

// Transferer allocates host memory, and moves data between it and a Device. The GPU and the emulator both implement it.
type Transferer interface {
	// BeginTransfers must be called before the other methods.
	BeginTransfers() error
	// AllocHost fails as Unsupported if the machine has no memory of this kind, or too little.
	AllocHost(kind HostKind, bytes int64) (HostBlock, error)
	FreeHost(block HostBlock) error
	// CopyIn and CopyOut run in order with the Device's other work. An asynchronous copy is done only after Sync.
	CopyIn(dst Ptr, src []byte, async bool) error
	CopyOut(dst []byte, src Ptr, async bool) error
	// Prefetch asks the driver to move these bytes of a Prefetched block to the device or to the host.
	Prefetch(block HostBlock, p Ptr, bytes int64, toDevice bool) error
	// Pause keeps later work from starting until resume is called. Waiting for the Device before then is a deadlock.
	Pause() (resume func(), err error)
}

// HostKind is a kind of memory that the CPU can access.
type HostKind int

const (
	// Pageable memory is ordinary, and needs no AllocHost.
	Pageable HostKind = iota
	// Pinned memory is page-locked, so the card can copy it without the CPU.
	Pinned
	// Mapped memory is pinned, and kernels access it over the bus.
	Mapped
	// Managed memory migrates to the processor that accesses it.
	Managed
	// Prefetched memory is managed and starts on the host. It needs a Prefetch each time the other processor is to use it.
	Prefetched
)

// DeviceAccessible reports whether kernels can access the memory too.
func (k HostKind) DeviceAccessible() bool { return k >= Mapped }

// IsManaged reports whether the memory is Managed or Prefetched.
func (k HostKind) IsManaged() bool { return k >= Managed }

// HostBlock is memory from AllocHost.
type HostBlock struct {
	Kind  HostKind
	Bytes []byte
	At    Ptr // the address for kernels, if Kind is DeviceAccessible
}
