package cpu

import (
	"math"
	"math/bits"

	"kerf/internal/device"
)

// observer records the accesses of a launch, which then runs on one core.
type observer struct {
	device.Observation
	mostAccesses int64
	loops        int64
	buffers      map[*allocation]*observedBuffer
	spare        []byte // stands in for a buffer that is too small to wrap around in
}

const (
	observedPageBytes = 4096
	widestAccess      = 32
)

// observedPage has a bit for each byte.
type observedPage [observedPageBytes / 64]struct{ read, written uint64 }

type observedBuffer struct {
	device.Usage
	pages      map[int64]*observedPage
	latest     *observedPage
	latestPage int64
}

func (e *emulator) Observe(l *device.Launch, mostAccesses int64) (*device.Observation, error) {
	o := &observer{mostAccesses: mostAccesses, buffers: map[*allocation]*observedBuffer{}, spare: alignedBytes(widestAccess)}
	o.Buffers = map[string]*device.Usage{}
	err := e.launch(l, o)
	if o.Unfinished {
		err = nil
	}
	return &o.Observation, err
}

func (o *observer) endIf(isOverLimit bool) {
	if isOverLimit {
		o.Unfinished = true
		panic(device.Errorf(device.Refused, "the launch was ended early"))
	}
}

// countTurn ends a launch that loops for long without touching memory.
func (o *observer) countTurn(w *warp) {
	const loopsPerAccess = 8
	o.loops += int64(1 + loopsPerTurn - w.spin.loopsLeft)
	o.endIf(o.loops > loopsPerAccess*o.mostAccesses)
}

// locateObserved is locate under an observer.
func (w *warp) locateObserved(a *access) (inShared uint32) {
	o, base := w.core.observer, w.reg(a.base)
	o.Accesses++
	o.endIf(o.Accesses > o.mostAccesses)
	var s span
	var owner *allocation
	var buffer *observedBuffer
	dynamicWindow := uint64(w.core.kernel.shared.dynamicWindow())
	for lane := range eachLane(w.active) {
		address := (base[lane]+a.offset)&a.mask + a.space.origin()
		if found := w.core.owner(address); found != owner {
			owner, buffer = found, o.bufferOf(found)
		}
		if buffer != nil && address&(a.bytes-1) == 0 {
			w.core.hostAddresses[lane] = o.access(a, owner, buffer, address)
			continue
		}
		if address-s.start >= s.room || address&(a.bytes-1) != 0 || s.regionSpace == local {
			s = w.findSpan(a, lane, address)
		}
		w.core.hostAddresses[lane] = address - s.start + s.hostStart
		if s.regionSpace == shared {
			inShared |= 1 << lane
		}
		if s.regionSpace == shared && (address-sharedWindow)>>sharedWindowBits == dynamicWindow {
			o.SharedBytes = max(o.SharedBytes, int64(address-s.start+a.bytes))
		}
	}
	return inShared
}

// bufferOf returns nil unless the allocation is a labelled buffer.
func (o *observer) bufferOf(a *allocation) *observedBuffer {
	if a == nil || !a.labelled {
		return nil
	}
	if o.buffers[a] == nil {
		o.buffers[a] = &observedBuffer{Usage: device.Usage{Start: math.MaxInt64}, pages: map[int64]*observedPage{}}
		o.Buffers[a.name] = &o.buffers[a].Usage
	}
	return o.buffers[a]
}

// access records an aligned access, and returns the host address that it is to use.
func (o *observer) access(a *access, owner *allocation, b *observedBuffer, address uint64) uint64 {
	offset := int64(address - owner.start)
	b.record(a, offset)
	switch room := uint64(len(owner.data)) &^ (widestAccess - 1); {
	case owner.holds(address, a.bytes-a.omittedBytes):
		return hostAddressOf(owner.data) + uint64(offset)
	case room > 0:
		return hostAddressOf(owner.data) + uint64(offset)%room
	}
	return hostAddressOf(o.spare)
}

func (b *observedBuffer) record(a *access, offset int64) {
	const mostPages = 1 << 16 // bounds the memory that wild addresses take
	bytes := int64(a.bytes - a.omittedBytes)
	b.Start, b.End = min(b.Start, offset), max(b.End, offset+bytes)
	if offset < 0 || len(b.pages) > mostPages {
		return
	}
	if page := offset / observedPageBytes; b.latest == nil || page != b.latestPage {
		if b.pages[page] == nil {
			b.pages[page] = new(observedPage)
		}
		b.latest, b.latestPage = b.pages[page], page
	}
	word := &b.latest[offset%observedPageBytes/64]
	unwritten := (uint64(1)<<bytes - 1) << (offset % 64) &^ word.written
	if !a.writes {
		b.Read += int64(bits.OnesCount64(unwritten &^ word.read))
		word.read |= unwritten
		return
	}
	b.Atomic = b.Atomic || a.verb == atomicVerb && unwritten != 0
	b.Written, b.WrittenEnd = b.Written+int64(bits.OnesCount64(unwritten)), max(b.WrittenEnd, offset+bytes)
	word.written |= unwritten
}

// locateForLane returns the host address of one lane's access to global memory, and its region unless an observer has moved it.
func (w *warp) locateForLane(a *access, lane int, address uint64) (uint64, *region) {
	if o := w.core.observer; o != nil && address&(a.bytes-1) == 0 {
		owner := w.core.owner(address)
		if buffer := o.bufferOf(owner); buffer != nil {
			return o.access(a, owner, buffer, address), nil
		}
	}
	s := w.findSpan(a, lane, address)
	return s.hostAddress(address), s.region
}
