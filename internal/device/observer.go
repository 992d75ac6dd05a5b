package device

// Observer is a Device that can tell which memory a launch uses.
type Observer interface {
	// Observe runs a launch, and ends it early after so many accesses by warps, or a like amount of looping.
	// An access outside a labelled buffer is recorded and then wraps around, so that one run shows how large each must be.
	Observe(l *Launch, mostAccesses int64) (*Observation, error)
}

// Observation is the memory that a launch used.
type Observation struct {
	Buffers map[string]*Usage // by label; those that it left alone are absent
	// SharedBytes is how far it reached into dynamic shared memory.
	SharedBytes int64
	Accesses    int64
	// Unfinished is set if it was ended early.
	Unfinished bool
}

// Usage is how a launch used one buffer, in bytes.
type Usage struct {
	// Start and End bound the accesses, from the buffer's first byte. WrittenEnd bounds the writes.
	Start, End, WrittenEnd int64
	// Read counts the bytes that were loaded before anything wrote them, and Written those that were stored or updated.
	Read, Written int64
	// Atomic is set if an atomic operation met the buffer's initial content.
	Atomic bool
}
