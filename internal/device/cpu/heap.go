package cpu

import (
	"sync"

	"kerf/internal/device/cpu/race"
)

// Each block from a kernel's malloc is in the middle of a window of its own,
// above those of the buffers. Windows are never used again, so a use after free is seen.
const (
	heapStart      = 1 << 62
	heapWindowBits = 25
	heapBytes      = 8 << 20 // CUDA's default
	heapAlignment  = 16
)

type heapBlock struct {
	region
	owner *module
}

// heap serves malloc and free. All cores use it at once.
type heap struct {
	mutex   sync.RWMutex
	blocks  map[uint64]*heapBlock // by window
	windows uint64
	used    int64
}

func heapCost(bytes int) int64 { return roundUp(int64(bytes)+1, heapAlignment) }

func (h *heap) find(address uint64) *region {
	h.mutex.RLock()
	defer h.mutex.RUnlock()
	if b := h.blocks[address>>heapWindowBits]; b != nil {
		return &b.region
	}
	return nil
}

// reserve returns 0 if the heap is full.
func (h *heap) reserve(owner *module, bytes uint64) (address uint64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if bytes > heapBytes || h.used+heapCost(int(bytes)) > heapBytes {
		return 0
	}
	if h.blocks == nil {
		h.blocks = map[uint64]*heapBlock{}
	}
	address = heapStart + (2*h.windows+1)<<(heapWindowBits-1)
	h.blocks[address>>heapWindowBits] = &heapBlock{region{name: "a block from malloc", start: address, data: alignedBytes(int(bytes))}, owner}
	h.windows, h.used = h.windows+1, h.used+heapCost(int(bytes))
	return address
}

func (h *heap) release(address uint64) (found bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	b := h.blocks[address>>heapWindowBits]
	if b == nil || b.start != address {
		return false
	}
	delete(h.blocks, address>>heapWindowBits)
	h.used -= heapCost(len(b.data))
	return true
}

// releaseAll frees what a module's kernels left behind.
func (h *heap) releaseAll(owner *module) {
	for _, b := range h.blocks {
		if b.owner == owner {
			h.release(b.start)
		}
	}
}

func malloc(w *warp, _ int, args []uint64) uint64 {
	address := w.core.heap.reserve(w.core.kernel.module, args[0])
	if r := w.core.heap.find(address); r != nil {
		if w.core.watchesGlobal {
			r.shadow = race.NewShadow(len(r.data))
		}
		r.unwritten = newUnwrittenBytes(len(r.data))
	}
	return address
}

func free(w *warp, lane int, args []uint64) uint64 {
	if args[0] != 0 && !w.core.heap.release(args[0]) {
		w.stop(w.fault(lane, "free of %#x, which is not a live block from malloc", args[0]))
	}
	return 0
}
