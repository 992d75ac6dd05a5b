package device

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
	if most, fewer := map[int]int{75: 16, 86: 16, 87: 16, 89: 24, 120: 24, 121: 24}[i.CC]; fewer {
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
