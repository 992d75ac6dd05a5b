package alter

import "math/bits"

// Quotient returns a register with a 32-bit one divided by a constant. It is exact below 2^31.
// ptxas would take a reciprocal at run time, even of a power of two.
func (s *Snippet) Quotient(dividend string, divisor uint32) string {
	shift := bits.Len32(divisor - 1)
	if divisor&(divisor-1) == 0 {
		return s.Compute("b32", "shr.u32", dividend, shift)
	}
	multiplier := uint64(1)<<(31+shift)/uint64(divisor) + 1
	return s.Compute("b32", "shr.u32", s.Compute("b32", "mul.hi.u32", dividend, multiplier), shift-1)
}

// Remainder is what Quotient leaves.
func (s *Snippet) Remainder(dividend string, divisor uint32) string {
	if divisor&(divisor-1) == 0 {
		return s.Compute("b32", "and.b32", dividend, divisor-1)
	}
	return s.Compute("b32", "mad.lo.s32", s.Quotient(dividend, divisor), -int32(divisor), dividend)
}
