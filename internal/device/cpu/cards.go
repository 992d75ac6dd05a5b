package cpu

import (
	"fmt"
	"maps"
	"slices"

	"kerf/internal/device"
)

// DefaultCC is an H100's compute capability.
const DefaultCC = 90

// card is what differs among the cards that the emulator stands in for.
type card struct {
	sms, threadsPerSM           int
	sharedKiB, l2MiB, memoryGiB int64
}

// cards has a common card of each architecture. The limits of an SM are those of CCCL's arch_traits.
var cards = map[int]card{
	75:  {40, 1024, 64, 4, 16},      // T4
	80:  {108, 2048, 164, 40, 80},   // A100
	86:  {82, 1536, 100, 6, 24},     // RTX 3090
	87:  {16, 1536, 164, 4, 64},     // Jetson AGX Orin
	89:  {128, 1536, 100, 72, 24},   // RTX 4090
	90:  {132, 2048, 228, 50, 80},   // H100
	100: {148, 2048, 228, 126, 180}, // B200
	103: {148, 2048, 228, 126, 270}, // B300
	110: {20, 1536, 228, 32, 128},   // Jetson AGX Thor
	120: {170, 1536, 100, 96, 32},   // RTX 5090
}

// Architectures lists the compute capabilities that Describe and OpenAs take.
func Architectures() []int { return slices.Sorted(maps.Keys(cards)) }

// Describe returns the limits of a card, under the emulator's name.
func Describe(cc int) device.Info {
	c := cards[cc]
	info := device.Info{
		Kind: device.KindCPU, Name: "kerf emulator", Arch: fmt.Sprint("sm_", cc), CC: cc,
		SMs: c.sms, ThreadsPerSM: c.threadsPerSM, ThreadsPerBlock: 1024,
		MaxBlock: device.Dim3{1024, 1024, 64}, MaxGrid: device.Dim3{1<<31 - 1, 65535, 65535},
		SharedPerSM: int(c.sharedKiB << 10), L2Bytes: c.l2MiB << 20, MemoryBytes: c.memoryGiB << 30,
	}
	info.SharedPerBlock = info.SharedPerSM - info.ReservedSharedBytes()
	if cc != DefaultCC {
		info.Name += " of " + info.Arch
	}
	return info
}
