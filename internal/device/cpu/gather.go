package cpu

import (
	"unsafe"

	"kerf/internal/device/cpu/alu"
)

// A host address is kept as a number, to avoid the garbage collector's write
// barrier. The memory that it points into is kept alive by its owner, and never moves.
func hostAddressOf(bytes []byte) uint64 {
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes))))
}

func at[T any](address uint64) *T { return (*T)(unsafe.Add(nil, address)) }

func bytesAt(address, length uint64) []byte { return unsafe.Slice(at[byte](address), length) }

type word interface {
	int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64
}

// gather and scatter are a kernel's loads and stores. They are hidden from Go's race detector,
// since blocks that race in global memory are the kernel's doing and not the emulator's.
//
//go:norace
func gather[T word](to, addresses *alu.Vec, offset uint64, lanes uint32) {
	if lanes != allLanes {
		for lane := range eachLane(lanes) {
			to[lane] = uint64(*at[T](addresses[lane] + offset))
		}
		return
	}
	for i := 0; i < alu.Lanes-3; i += 4 {
		to[i], to[i+1] = uint64(*at[T](addresses[i] + offset)), uint64(*at[T](addresses[i+1] + offset))
		to[i+2], to[i+3] = uint64(*at[T](addresses[i+2] + offset)), uint64(*at[T](addresses[i+3] + offset))
	}
}

//go:norace
func scatter[T word](addresses, from *alu.Vec, offset uint64, lanes uint32) {
	if lanes != allLanes {
		for lane := range eachLane(lanes) {
			*at[T](addresses[lane] + offset) = T(from[lane])
		}
		return
	}
	for i := 0; i < alu.Lanes-1; i += 2 {
		*at[T](addresses[i] + offset) = T(from[i])
		*at[T](addresses[i+1] + offset) = T(from[i+1])
	}
}

// mover is a gather or a scatter.
type mover func(to, from *alu.Vec, offset uint64, lanes uint32)

// gatherer returns the gather that widens a type as ld does.
func gatherer(t alu.Type) mover {
	if t.Kind == alu.Signed && t.Bytes() < 8 {
		return map[int]mover{1: gather[int8], 2: gather[int16], 4: gather[int32]}[t.Bytes()]
	}
	return map[int]mover{1: gather[uint8], 2: gather[uint16], 4: gather[uint32], 8: gather[uint64]}[t.Bytes()]
}

func scatterer(t alu.Type) mover {
	return map[int]mover{1: scatter[uint8], 2: scatter[uint16], 4: scatter[uint32], 8: scatter[uint64]}[t.Bytes()]
}
