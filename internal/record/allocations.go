package record

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sort"

	"kerf/internal/device"
)

// Allocations is a set of them that do not overlap, in the order of their addresses.
type Allocations struct{ list []Allocation }

// after is the index of the first that starts above address.
func (s *Allocations) after(address uint64) int {
	return sort.Search(len(s.list), func(i int) bool { return s.list[i].Start > address })
}

// Add replaces any that has the same Start.
func (s *Allocations) Add(a Allocation) {
	s.Remove(a.Start)
	s.list = slices.Insert(s.list, s.after(a.Start), a)
}

// Remove returns the one that had this Start, if there was one.
func (s *Allocations) Remove(start uint64) (a Allocation, found bool) {
	i := s.after(start) - 1
	if i < 0 || s.list[i].Start != start {
		return a, false
	}
	a, s.list = s.list[i], slices.Delete(s.list, i, i+1)
	return a, true
}

// Find returns the one that an address points into, or just past.
func (s *Allocations) Find(address uint64) (a Allocation, found bool) {
	if len(s.list) == 0 || address < s.list[0].Start || address > s.list[len(s.list)-1].End() {
		return a, false
	}
	a = s.list[s.after(address)-1]
	return a, address <= a.End()
}

// Near is Find for an address that may lie up to margin bytes outside its Allocation, if that is OnDevice.
func (s *Allocations) Near(address, margin uint64) (a Allocation, found bool) {
	if a, found = s.Find(address); found || margin == 0 {
		return a, found
	}
	i := s.after(address)
	for _, a := range s.list[max(i-1, 0):min(i+1, len(s.list))] {
		if a.Residence == OnDevice && address+margin >= a.Start && address <= a.End()+margin {
			return a, true
		}
	}
	return a, false
}

// End is the address just past the Allocation.
func (a Allocation) End() uint64 { return a.Start + uint64(a.Bytes) }

// Words yields each aligned word of 64 bits, which may be an address, with its offset.
func Words(data []byte) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for at := 0; at+8 <= len(data) && yield(at, binary.LittleEndian.Uint64(data[at:])); {
			at += 8
		}
	}
}

// MayPoint yields the aligned words of data that lie within the span of the Allocations and these variables.
// Few words of a buffer do, and this passes over the others five times faster than Find.
func (s *Allocations) MayPoint(data []byte, variables []device.Variable) iter.Seq[uint64] {
	low, high := uint64(math.MaxUint64), uint64(0)
	if len(s.list) > 0 {
		low, high = s.list[0].Start, s.list[len(s.list)-1].End()
	}
	for _, v := range variables {
		low, high = min(low, uint64(v.At)), max(high, uint64(v.At)+uint64(v.Bytes))
	}
	return func(yield func(uint64) bool) {
		for rest := data; len(rest) >= 8; rest = rest[8:] {
			if word := binary.LittleEndian.Uint64(rest); word-low <= high-low && !yield(word) {
				return
			}
		}
	}
}
