// Package hosttool does the work of kerf's own kernels in Go, for a device whose memory is the host's. The emulator would take ten times as long over them.
// Each tool is a struct of the parameters of its kernel in trial/kernels, and a test holds the two to the same bits.
package hosttool

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"kerf/internal/device"
)

type tool interface{ run(*memory) }

var tools = map[string]func() tool{
	"kerf_fill":           func() tool { return new(fill) },
	"kerf_twister":        func() tool { return new(twister) },
	"kerf_paint":          func() tool { return new(paint) },
	"kerf_differ":         func() tool { return new(differ) },
	"kerf_mark_unwritten": func() tool { return new(markUnwritten) },
	"kerf_check":          func() tool { return new(check) },
	"kerf_update_sizes":   func() tool { return new(updateSizes) },
	"kerf_check_update":   func() tool { return new(checkUpdate) },
	"kerf_survey":         func() tool { return new(survey) },
	"kerf_checksum":       func() tool { return new(checksum) },
	"kerf_histogram":      func() tool { return new(histogram) },
}

// Has reports whether Run takes the name of this kernel. Those that only serve timing have no tool.
func Has(name string) bool { return tools[name] != nil }

// Run takes the arguments that the kernel would.
func Run(viewer device.Viewer, name string, args [][]byte) error {
	t, packed := tools[name](), slices.Concat(args...)
	if used, err := binary.Decode(packed, binary.LittleEndian, t); err != nil || used != len(packed) {
		return fmt.Errorf("%s does not take %d bytes of arguments", name, len(packed))
	}
	m := &memory{viewer: viewer}
	t.run(m)
	return m.err
}

// memory keeps the first error, and does no work after one.
type memory struct {
	viewer device.Viewer
	err    error
}

// array is nil for a null pointer.
func (m *memory) array(p device.Ptr, count int64, size int32) array {
	if p == 0 || m.err != nil {
		return array{}
	}
	var data []byte
	data, m.err = m.viewer.View(p, count*int64(size))
	return array{data, int64(size)}
}

// leastShare is the fewest items that are worth a core of their own.
const leastShare = 1 << 15

// inShares cuts the items into one range for each core, of at least so many.
func (m *memory) inShares(items, least int64, work func(start, end int64)) {
	if m.err != nil {
		return
	}
	cores := min(int64(runtime.GOMAXPROCS(0)), items/least+1)
	var all sync.WaitGroup
	for core := range cores {
		all.Go(func() { work(items*core/cores, items*(core+1)/cores) })
	}
	all.Wait()
}

// total has each core gather so many words from its share of the items, and merges those into the words at p.
func (m *memory) total(p device.Ptr, words int, items int64, gather func(own []uint64, start, end int64), merge func(word int, a, b uint64) uint64) {
	result := m.array(p, int64(words), 8)
	var mutex sync.Mutex
	m.inShares(items, leastShare, func(start, end int64) {
		own := make([]uint64, words, words+8) // clear of another core's cache line
		gather(own, start, end)
		mutex.Lock()
		defer mutex.Unlock()
		for word, value := range own {
			result.set(int64(word), merge(word, result.get(int64(word)), value))
		}
	})
}

func add(_ int, a, b uint64) uint64 { return a + b }

// array is elements of 1, 2, 4 or 8 bytes.
type array struct {
	data []byte
	size int64
}

func (a array) get(i int64) uint64 {
	switch a.size {
	case 4:
		return uint64(binary.LittleEndian.Uint32(a.data[4*i:]))
	case 2:
		return uint64(binary.LittleEndian.Uint16(a.data[2*i:]))
	case 8:
		return binary.LittleEndian.Uint64(a.data[8*i:])
	}
	return uint64(a.data[i])
}

func (a array) set(i int64, bits uint64) {
	switch a.size {
	case 4:
		binary.LittleEndian.PutUint32(a.data[4*i:], uint32(bits))
	case 2:
		binary.LittleEndian.PutUint16(a.data[2*i:], uint16(bits))
	case 8:
		binary.LittleEndian.PutUint64(a.data[8*i:], bits)
	default:
		a.data[i] = byte(bits)
	}
}

// What a mask says of an element.
const (
	ignored = iota
	checked
	leftAlone
)

// duty reads a mask, which may be absent.
func (a array) duty(i int64) byte {
	if a.data == nil {
		return checked
	}
	return a.data[i]
}
