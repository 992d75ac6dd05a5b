package cpu

import (
	"encoding/binary"

	"kerf/internal/device"
	"kerf/internal/device/cpu/cformat"
)

// systemCalls are the functions that the driver provides. Each runs for one lane.
var systemCalls = map[string]struct {
	arguments int
	run       func(w *warp, lane int, args []uint64) uint64
}{
	"vprintf":      {2, printf},
	"__assertfail": {5, assertFail},
	"malloc":       {1, malloc},
	"free":         {1, free},
}

func (l *lowerer) callSystem(name string, site callSite) {
	system, ok := systemCalls[name]
	if !ok || len(site.args) != system.arguments {
		l.refuseName("calls of the undefined function", name)
	}
	l.emit(func(w *warp) {
		args := make([]uint64, len(site.args))
		for lane := range eachLane(w.active) {
			for i, h := range site.args {
				args[i] = littleEndian(w.bytes(w.frame, h, lane))
			}
			result := binary.LittleEndian.AppendUint64(nil, system.run(w, lane, args))
			for _, h := range site.results {
				copy(w.bytes(w.frame, h, lane), result)
			}
		}
	})
}

func littleEndian(bytes []byte) uint64 {
	var word [8]byte
	copy(word[:], bytes)
	return binary.LittleEndian.Uint64(word[:])
}

// laneMemory reads generic addresses for one lane, with the usual checks of bounds.
type laneMemory struct {
	*warp
	lane int
}

func (m laneMemory) Load(address uint64, bytes int) uint64 {
	s := m.findSpan(&access{space: generic, bytes: uint64(bytes), verb: "read"}, m.lane, address)
	return littleEndian(bytesAt(s.hostAddress(address), uint64(bytes)))
}

func printf(w *warp, lane int, args []uint64) uint64 {
	if args[0] == 0 {
		return ^uint64(0)
	}
	if w.core.console.full.Load() {
		return ^uint64(1) // -2, which is printf's "internal error"
	}
	memory := laneMemory{w, lane}
	text, used := cformat.Sprintf(memory, cformat.String(memory, args[0], -1), args[1], device.PrintfBytes)
	w.core.console.print(text)
	return uint64(used)
}

func assertFail(w *warp, lane int, args []uint64) uint64 {
	fault := w.fault(lane, "assertion `%s` failed", cformat.String(laneMemory{w, lane}, args[0], -1))
	w.stop(&device.Error{Cause: device.Fault, Message: fault.Error(), Assertion: true})
	return 0
}
