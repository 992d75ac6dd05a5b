package cpu

import (
	"unsafe"

	"kerf/internal/device/cpu/alu"
)

// places has a host pointer for each lane.
type places = [alu.Lanes]unsafe.Pointer

type word interface {
	~int8 | ~int16 | ~int32 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func gather[T word](to *alu.Vec, from *places, offset int, lanes uint32) {
	for lane := range eachLane(lanes) {
		to[lane] = uint64(*(*T)(unsafe.Add(from[lane], offset)))
	}
}

func scatter[T word](to *places, from *alu.Vec, offset int, lanes uint32) {
	for lane := range eachLane(lanes) {
		*(*T)(unsafe.Add(to[lane], offset)) = T(from[lane])
	}
}

// gatherer returns the gather that widens a type as ld does.
func gatherer(t alu.Type) func(*alu.Vec, *places, int, uint32) {
	switch signed := t.Kind == alu.Signed; {
	case t.Bytes() == 8:
		return gather[uint64]
	case t.Bytes() == 4 && signed:
		return gather[int32]
	case t.Bytes() == 4:
		return gather[uint32]
	case t.Bytes() == 2 && signed:
		return gather[int16]
	case t.Bytes() == 2:
		return gather[uint16]
	case signed:
		return gather[int8]
	}
	return gather[uint8]
}

func scatterer(t alu.Type) func(*places, *alu.Vec, int, uint32) {
	switch t.Bytes() {
	case 8:
		return scatter[uint64]
	case 4:
		return scatter[uint32]
	case 2:
		return scatter[uint16]
	}
	return scatter[uint8]
}
