package cupti

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"kerf/internal/ptx/cubin"
)

// shippedPTX is the PTX that a process has handed the driver. A cubin holds its own only if it was built with -lineinfo.
type shippedPTX []func() []byte

// add takes a call that loads a module or a library from memory, which the host code may free afterwards.
func (s *shippedPTX) add(e *event, cc int) {
	image := e.words[1]
	parts, isFatbin := cubin.ReadFatbin(e.Thread, int64(image), func(p cubin.Part) bool { return p.Kind == cubin.PTXPart && int(p.CC) <= cc })
	if len(parts) > 0 {
		newest := slices.MaxFunc(parts, func(a, b cubin.Packed) int { return cmp.Compare(a.CC, b.CC) })
		*s = append(*s, sync.OnceValue(newest.Unpack))
	} else if !isFatbin {
		// A cubin, taken for text, ends within its first bytes.
		text := []byte(e.Text(image))
		*s = append(*s, func() []byte { return text })
	}
}

// with returns the latest that defines a kernel, or nil.
func (s shippedPTX) with(symbol string) []byte {
	for _, text := range slices.Backward(s) {
		if bytes.Contains(text(), []byte(".entry "+symbol+"(")) {
			return text()
		}
	}
	return nil
}
