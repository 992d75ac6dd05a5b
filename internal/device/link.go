package device

// Link is the ways in which data travels between the host and a Device. Both devices have one.
type Link interface {
	// Connect must come before the rest.
	Connect() error
	// AllocHost fails as Unsupported if there is no such memory here, or not that much of it.
	AllocHost(kind HostKind, bytes int64) (HostBlock, error)
	FreeHost(block HostBlock) error
	// CopyIn and CopyOut keep their place among the Device's other work. After an asynchronous one, only Sync says that it is done.
	CopyIn(dst Ptr, src []byte, async bool) error
	CopyOut(dst []byte, src Ptr, async bool) error
	// Hint queues word of who will use these bytes of a Hinted block next.
	Hint(block HostBlock, p Ptr, bytes int64, toDevice bool) error
	// Hold keeps later work from starting until release is called. Nothing may wait for the Device meanwhile.
	Hold() (release func(), err error)
}

// HostKind is a kind of memory that the CPU can touch.
type HostKind int

const (
	// Pageable memory is ordinary, and needs no AllocHost.
	Pageable HostKind = iota
	Pinned
	// Mapped memory is pinned, and kernels reach it over the bus.
	Mapped
	// Managed memory migrates to whoever touches it.
	Managed
	// Hinted memory is managed, starts on the host, and needs a Hint before each change of hands.
	Hinted
)

// Shared reports whether kernels can touch the memory too.
func (k HostKind) Shared() bool { return k >= Mapped }

// Migrates reports whether the memory is managed.
func (k HostKind) Migrates() bool { return k >= Managed }

// HostBlock is memory from AllocHost.
type HostBlock struct {
	Kind  HostKind
	Bytes []byte
	At    Ptr // for kernels, if Kind is Shared
}
