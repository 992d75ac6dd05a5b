package job

import "kerf/internal/compile/reads"

// Code is where the machine code of one spec's Jobs comes from: Sources, or a Bundled.
type Code interface {
	// Compilers names those behind the Jobs so far, such as "CUDA 13.0".
	Compilers() string
	// Reads returns what the compilers looked at for the Jobs so far, or nil if it still has only known entries.
	Reads(known int) reads.Set
	// MayFindHeaders reports whether a compiler may read headers for this Job that kerf has not found by itself.
	MayFindHeaders(d *Pending) bool

	// find gives each launch its part.
	find(d *Pending) error
	// submit gives each part that lacks one the promise of a Binary.
	submit(jobs []*Pending)
	toolbox() Toolbox
	// recorder is needed only for a spec with calls.
	recorder() Recorder
}
