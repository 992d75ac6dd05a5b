package device

// Viewer is a Device whose memory is the host's.
type Viewer interface {
	// View returns the bytes themselves, which are good until their allocation is freed.
	View(p Ptr, bytes int64) ([]byte, error)
}
