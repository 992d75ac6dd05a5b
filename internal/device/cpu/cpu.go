// Package cpu is the emulator: it implements device.Device by running PTX on the host's cores.
//
// A kernel is lowered once into flat operations, each of which works on a whole
// warp. Every core runs one cluster of blocks at a time, and every access is checked.
package cpu

import (
	"sync"
	"sync/atomic"

	"kerf/internal/device"
	"kerf/internal/device/cpu/tma"
)

// The limits that all cards share, and that device.Info has no field for.
const (
	staticSharedBytes   = 48 << 10
	localBytesPerThread = 512 << 10
	parameterBytes      = 32764
)

// emulator finishes each call before it returns, so Launch itself reports a fault.
type emulator struct {
	memory
	console console
	allowed []device.Hazard
}

// Open returns an emulator of an H100, with nothing allocated.
func Open() device.Device { return OpenAs(DefaultCC) }

// OpenAs takes one of the Architectures.
func OpenAs(cc int) device.Device { return &emulator{memory: memory{card: Describe(cc)}} }

func (e *emulator) Info() device.Info { return e.card }

func (e *emulator) Sync() error { return nil }

func (e *emulator) Printed() string { return e.console.drain() }

func (e *emulator) Allow(hazards []device.Hazard) { e.allowed = hazards }

func (e *emulator) EncodeTensorMap(m device.TensorMap) ([]byte, error) {
	if e.card.CC < 90 {
		return nil, device.Errorf(device.Unsupported, "tensor maps need sm_90 or later, and the emulator stands in for %s", e.card.Arch)
	}
	if err := m.Check(); err != nil {
		return nil, err
	}
	return tma.Encode(m), nil
}

// console collects the output of printf, up to a little over device.PrintfBytes.
type console struct {
	mutex sync.Mutex
	text  []byte
	full  atomic.Bool
}

func (c *console) print(text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.full.Load() {
		c.text = append(c.text, text...)
		c.full.Store(len(c.text) > device.PrintfBytes)
	}
}

func (c *console) drain() string {
	text := device.LimitPrinted(c.text)
	c.text = nil
	c.full.Store(false)
	return text
}
