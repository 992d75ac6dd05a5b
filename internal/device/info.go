package device

import (
	"strconv"

	"kerf/internal/base/lazy"
)

// The kinds of device, as --device spells them.
const (
	KindCUDA = "cuda"
	KindCPU  = "cpu"
)

// Info describes a device and its limits.
type Info struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Arch   string `json:"arch"` // "sm_90"
	CC     int    `json:"cc"`   // 90
	UUID   string `json:"uuid,omitempty"`
	Driver string `json:"driver,omitempty"` // the newest CUDA release it supports

	SMs             int   `json:"sms"`
	ThreadsPerSM    int   `json:"threads_per_sm"`
	ThreadsPerBlock int   `json:"threads_per_block"`
	MaxBlock        Dim3  `json:"max_block"`
	MaxGrid         Dim3  `json:"max_grid"`
	SharedPerBlock  int   `json:"shared_per_block"` // bytes, static and dynamic together
	SharedPerSM     int   `json:"shared_per_sm"`
	L2Bytes         int64 `json:"l2_bytes"`
	MemoryBytes     int64 `json:"memory_bytes"`

	// The rest is zero on the emulator.
	ClockMHz   int                `json:"clock_mhz,omitempty"`
	PeakGBps   float64            `json:"peak_gbps,omitempty"`
	PeakGFlops map[string]float64 `json:"peak_gflops,omitempty"` // by [work] math
}

// Emulated reports whether the device runs PTX on the host and so measures no time.
func (i Info) Emulated() bool { return i.Kind == KindCPU }

// BlocksPerSM is the most blocks that an SM holds, however small they are.
func (i Info) BlocksPerSM() int {
	if most, fewer := map[int]int{75: 16, 86: 16, 87: 16, 89: 24, 110: 24, 120: 24, 121: 24}[i.CC]; fewer {
		return most
	}
	return 32
}

// ReservedSharedBytes is the shared memory that the system takes from each block.
func (i Info) ReservedSharedBytes() int {
	if i.CC < 80 {
		return 0
	}
	return 1 << 10
}

// An SM has four schedulers, each with its own registers, which it hands out in eights.
const (
	Schedulers    = 4
	RegistersEach = 16 << 10
	RegisterUnit  = 8
)

// WarpsByRegisters is how many warps fit on an SM of any card, if each thread has so many registers.
func WarpsByRegisters(registers int) int {
	const lanes = 32
	return RegistersEach / lanes / max((registers+RegisterUnit-1)/RegisterUnit*RegisterUnit, RegisterUnit) * Schedulers
}

var archName = lazy.Regexp(`^(?:sm_)?([1-9]\d\d?)a?$`)

// ParseArch reads a compute capability from a name such as "sm_90a" or "90".
func ParseArch(name string) (cc int, ok bool) {
	match := archName().FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	cc, _ = strconv.Atoi(match[1])
	return cc, true
}
