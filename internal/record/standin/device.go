package standin

import (
	"cmp"
	"math"

	"kerf/internal/device"
)

const (
	registersPerSM     = 64 << 10
	defaultSharedBytes = 48 << 10 // that a block may have unless its kernel asks for more
)

var deviceFunctions = map[string]function{
	"cudaGetDeviceCount":     giving(0, int32(1)),
	"cudaGetDevice":          giving(0, int32(0)),
	"cudaChooseDevice":       giving(0, int32(0)),
	"cudaSetDevice":          func(_ *Runtime, c *call) error { return checkOrdinal(c.Int(0)) },
	"cudaInitDevice":         func(_ *Runtime, c *call) error { return checkOrdinal(c.Int(0)) },
	"cudaDeviceGetAttribute": (*Runtime).getAttribute,
	"kerf_describe":          (*Runtime).describe,
	"cudaRuntimeGetVersion":  (*Runtime).getVersion,
	"cudaDriverGetVersion":   (*Runtime).getVersion,
	"cudaDeviceSetLimit": func(r *Runtime, c *call) error {
		r.limits[c.Int(0)] = c.Args[1]
		return nil
	},
	"cudaDeviceGetLimit": func(r *Runtime, c *call) error {
		c.Put(c.Args[0], r.limits[c.Int(1)])
		return nil
	},
	"cudaDeviceCanAccessPeer":  giving(0, int32(0)),
	"cudaGetDeviceFlags":       giving(0, int32(0)),
	"cudaDeviceGetCacheConfig": giving(0, int32(0)),

	"cudaDeviceSynchronize": succeed, "cudaThreadSynchronize": succeed, "cudaSetDeviceFlags": succeed, "cudaDeviceSetCacheConfig": succeed,
	"cudaDeviceSetSharedMemConfig": succeed, "cudaCtxResetPersistingL2Cache": succeed, "cudaProfilerStart": succeed, "cudaProfilerStop": succeed,
}

func defaultLimits() map[int]uint64 {
	const stack, printfBuffer, heap = 0, 1, 2
	return map[int]uint64{stack: 1024, printfBuffer: device.PrintfBytes, heap: 8 << 20}
}

func checkOrdinal(ordinal int) error {
	if ordinal != 0 {
		return fail(invalidDevice, "there is only device 0, and no device %d", ordinal)
	}
	return nil
}

func (r *Runtime) getVersion(c *call) error {
	c.Put(c.Args[0], int32(r.version))
	return nil
}

// attributes holds the value of each cudaDeviceAttr. Those that are left out are features which the stand-in lacks.
func (r *Runtime) attributes() (values [256]int32) {
	const h100MHz, h100MemoryMHz, h100BusBits = 1980, 2619, 5120
	card := r.info
	for attribute, value := range map[int]int{
		1: card.ThreadsPerBlock, 2: card.MaxBlock[0], 3: card.MaxBlock[1], 4: card.MaxBlock[2], 5: card.MaxGrid[0], 6: card.MaxGrid[1], 7: card.MaxGrid[2],
		8:  defaultSharedBytes,
		9:  64 << 10,      // constant memory
		10: 32,            // the warp's size
		11: math.MaxInt32, // the largest pitch
		12: registersPerSM, 82: registersPerSM,
		13: 1000 * cmp.Or(card.ClockMHz, h100MHz), 36: 1000 * h100MemoryMHz, 37: h100BusBits,
		14: pitchAlignment, 16: card.SMs, 38: int(card.L2Bytes), 39: card.ThreadsPerSM, 75: card.CC / 10, 76: card.CC % 10,
		81: card.SharedPerSM, 97: card.SharedPerBlock, 106: card.BlocksPerSM(), 111: card.ReservedSharedBytes(),
		40:  2,                  // copy engines
		120: min(card.CC/90, 1), // clusters
		// Overlap, mapped host memory, concurrent kernels, unified addresses, stream priorities and the two L1 caches.
		15: 1, 19: 1, 31: 1, 41: 1, 78: 1, 79: 1, 80: 1,
		// Managed memory and concurrent access to it, cooperative launches, registered host memory and memory pools.
		83: 1, 89: 1, 95: 1, 99: 1, 115: 1,
	} {
		values[attribute] = int32(value)
	}
	return values
}

func (r *Runtime) getAttribute(c *call) error {
	values, attribute := r.attributes(), c.Int(1)
	if attribute < 1 || attribute >= len(values) {
		return fail(invalidValue, "there is no attribute %d", attribute)
	}
	c.Put(c.Args[0], values[attribute])
	return checkOrdinal(c.Int(2))
}

// describe gives runtime.c all that cudaGetDeviceProperties needs.
func (r *Runtime) describe(c *call) error {
	c.Put(c.Args[1], r.attributes())
	c.Write(c.Args[2], []byte(r.info.Name))
	c.Put(c.Args[3], r.info.MemoryBytes)
	return checkOrdinal(c.Int(0))
}
