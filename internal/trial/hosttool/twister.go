package hosttool

import "kerf/internal/device"

// twister makes QuickRunCUDA's random words, as twister.cuh describes them.
type twister struct {
	Data       device.Ptr
	N          int64
	Seed, Mask uint64
	Before     int64
}

const chunkWords = 1 << 20

func (t *twister) run(m *memory) {
	data := m.array(t.Data, t.N, 4)
	m.inShares((t.N+chunkWords-1)/chunkWords, 1, func(first, end int64) {
		for chunk := first; chunk < end; chunk++ {
			t.fillChunk(data, chunk)
		}
	})
}

// fillChunk runs mt19937_64 in a ring.
func (t *twister) fillChunk(data array, chunk int64) {
	const words, middle = 312, 156
	var ring [512]uint64
	ring[0] = t.Seed + uint64(chunk)
	for i := uint64(1); i < words; i++ {
		ring[i] = 6364136223846793005*(ring[i-1]^ring[i-1]>>62) + i
	}
	start := chunk * chunkWords
	skipped := min(max(t.Before-start, 0), chunkWords)
	for draw := range skipped + min(t.N-start, chunkWords) {
		x := ring[draw&511]&^0x7FFFFFFF | ring[(draw+1)&511]&0x7FFFFFFF
		x = ring[(draw+middle)&511] ^ x>>1 ^ x&1*0xB5026F5AA96619E9
		ring[(draw+words)&511] = x
		if draw >= skipped {
			x ^= x >> 29 & 0x5555555555555555
			x ^= x << 17 & 0x71D67FFFEDA60000
			x ^= x << 37 & 0xFFF7EEE000000000
			data.set(start+draw-skipped, (x^x>>43)>>32&t.Mask)
		}
	}
}
