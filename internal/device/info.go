package device

import (
	"strconv"
	"strings"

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
	PeakGBps   float64            `json:"peak_gbps,omitempty"`   // 0 where the driver's figures cannot be trusted
	PeakGFlops map[string]float64 `json:"peak_gflops,omitempty"` // by Maths; only the sure ones
}

// Maths lists the kinds of arithmetic that have peaks. Those from tf32 on are the tensor cores', with sums in 32 bits unless the name says 16.
var Maths = []string{"f64", "f32", "tf32", "f16", "bf16", "f8", "f4", "i8", "f16_acc16", "f8_acc16", "f64_tensor"}

// DriverMajor is the first number of Driver, or 0 without one.
func (i Info) DriverMajor() int {
	text, _, _ := strings.Cut(i.Driver, ".")
	major, _ := strconv.Atoi(text)
	return major
}

// Emulated reports whether the device runs PTX on the host and so measures no time.
func (i Info) Emulated() bool { return i.Kind == KindCPU }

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
