// Package hostmem allocates host memory that Go's garbage collector neither scans nor frees.
package hostmem

import (
	"fmt"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Available is the machine's available memory in bytes, or math.MaxInt64 if that is unknown.
func Available() int64 {
	text, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(text), "MemAvailable:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return math.MaxInt64
	}
	return kibibytes << 10
}

// Arena hands out whole pages. It keeps them from one use to the next, since touching new ones is slow.
type Arena struct{ pages []byte }

// Part asks an Arena for this many bytes, to be stored in *Slice.
type Part struct {
	Slice *[]byte
	Bytes int64
}

// PageAdvice is the size of page to ask for with madvise. The system may ignore it.
type PageAdvice int

const (
	NormalPages PageAdvice = unix.MADV_NORMAL
	HugePages   PageAdvice = unix.MADV_HUGEPAGE
)

// Allocate sets each part's slice. The slices from earlier calls must no longer be used.
func (a *Arena) Allocate(parts []Part, advice PageAdvice) error {
	page := int64(os.Getpagesize())
	starts := []int64{0}
	for i, part := range parts {
		starts = append(starts, (starts[i]+part.Bytes+page-1)/page*page)
	}
	if total := starts[len(parts)]; total > a.Size() {
		a.Free()
		var err error
		if a.pages, err = unix.Mmap(-1, 0, int(total), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
			return fmt.Errorf("taking %d bytes of the host's memory: %w", total, err)
		}
		_ = unix.Madvise(a.pages, int(advice))
	}
	for i, part := range parts {
		*part.Slice = a.pages[starts[i]:][:part.Bytes]
	}
	return nil
}

// Size is how many bytes the Arena holds.
func (a *Arena) Size() int64 { return int64(len(a.pages)) }

// Free gives the pages back to the system.
func (a *Arena) Free() {
	_ = unix.Munmap(a.pages) // it fails only if there are none
	a.pages = nil
}
