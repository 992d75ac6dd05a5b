package device

// Exported is a card's memory, as another process can open it.
type Exported struct {
	// Handle is a CUipcMemHandle in hexadecimal. It stands for a whole allocation.
	Handle string `json:"handle"`
	Offset int64  `json:"offset"`
}

// Sharer is a Device whose memory other processes can reach, and that can reach theirs.
type Sharer interface {
	// Export takes an address that Alloc gave. The result is good until that is freed.
	Export(allocation Ptr) (Exported, error)
	// CopyExported returns when the copy is done, so that the owner may free its memory.
	CopyExported(dst Ptr, src Exported, bytes int64) error
	// ExpectCompanions says how many other processes on the card only wait for this one, and so are no disturbance.
	ExpectCompanions(processes int)
}
