package standin

import (
	"slices"

	"kerf/internal/device/hostmem"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

const pitchAlignment = 512

var memoryFunctions = map[string]function{
	"cudaMalloc": allocating(record.OnDevice), "cudaMallocAsync": allocating(record.OnDevice), "cudaMallocFromPoolAsync": allocating(record.OnDevice),
	"cudaMallocHost": allocating(record.Pinned), "cudaHostAlloc": allocating(record.Pinned), "cudaMallocManaged": allocating(record.Managed),
	"cudaMallocPitch": func(r *Runtime, c *call) error {
		pitch := (c.Args[2] + pitchAlignment - 1) / pitchAlignment * pitchAlignment
		c.Put(c.Args[1], pitch)
		return r.allocateInto(c, int64(pitch*c.Args[3]), record.OnDevice)
	},
	"cudaFree": (*Runtime).free, "cudaFreeAsync": (*Runtime).free, "cudaFreeHost": (*Runtime).free,

	"cudaHostRegister": (*Runtime).register, "cudaHostUnregister": (*Runtime).unregister, "cudaHostGetDevicePointer": (*Runtime).getDevicePointer,
	"cudaPointerGetAttributes": (*Runtime).describePointer,
	"cudaMemGetInfo": func(r *Runtime, c *call) error {
		c.Put(c.Args[0], min(r.info.MemoryBytes, hostmem.Available()))
		c.Put(c.Args[1], r.info.MemoryBytes)
		return nil
	},

	"cudaDeviceGetDefaultMemPool": newHandle, "cudaDeviceGetMemPool": newHandle, "cudaMemPoolCreate": newHandle,
	"cudaMemPoolSetAttribute": succeed, "cudaMemPoolTrimTo": succeed, "cudaMemPoolDestroy": succeed, "cudaDeviceSetMemPool": succeed,
	"cudaMemPrefetchAsync": succeed, "cudaMemAdvise": succeed, "cudaStreamAttachMemAsync": succeed,
}

func allocating(residence record.Residence) function {
	return func(r *Runtime, c *call) error { return r.allocateInto(c, int64(c.Args[1]), residence) }
}

// allocateInto puts the address where the call's first argument points.
func (r *Runtime) allocateInto(c *call, bytes int64, residence record.Residence) (err error) {
	var start uint64
	if bytes < 0 {
		return fail(outOfMemory, "%d bytes are wanted, which is a negative size taken as unsigned", uint64(bytes))
	} else if bytes > 0 {
		start, err = r.allocate(c.Thread, bytes, residence)
	}
	c.Put(c.Args[0], start)
	return err
}

func (r *Runtime) allocate(t *remote.Thread, bytes int64, residence record.Residence) (uint64, error) {
	start, err := r.machine.Allocate(t, bytes, residence)
	if err != nil {
		return 0, err
	}
	a := record.Allocation{Start: start, Bytes: bytes, Residence: residence}
	r.allocations.Add(a)
	r.observer.Allocated(a)
	return start, nil
}

func (r *Runtime) free(c *call) error {
	a, found := r.allocations.Find(c.Args[0])
	switch {
	case c.Args[0] == 0:
		return nil
	case !found || a.Start != c.Args[0] || r.moduleAt(a.Start) != nil:
		return fail(invalidValue, "the address is not the start of an allocation, or has been freed")
	case a.Residence == record.Pinned != (c.Name == "cudaFreeHost"):
		return fail(invalidValue, "pinned memory takes cudaFreeHost, and other memory cudaFree")
	}
	return r.release(c.Thread, a)
}

func (r *Runtime) release(t *remote.Thread, a record.Allocation) error {
	r.allocations.Remove(a.Start)
	r.observer.Freed(a.Start)
	return r.machine.Free(t, a)
}

// mirror is registered host memory. Once the host code has asked for its address on the device, it is copied there and back around each launch.
type mirror struct {
	host   record.Allocation
	device uint64
}

func (r *Runtime) mirrorAt(address uint64) int {
	return slices.IndexFunc(r.mirrors, func(m mirror) bool { return m.host.Start <= address && address < m.host.End() })
}

func (r *Runtime) register(c *call) error {
	r.mirrors = append(r.mirrors, mirror{host: record.Allocation{Start: c.Args[0], Bytes: int64(c.Args[1])}})
	return nil
}

func (r *Runtime) unregister(c *call) error {
	i := r.mirrorAt(c.Args[0])
	if i < 0 {
		return fail(invalidValue, "the memory is not registered")
	}
	a, mapped := r.allocations.Find(r.mirrors[i].device)
	r.mirrors = slices.Delete(r.mirrors, i, i+1)
	if mapped {
		return r.release(c.Thread, a)
	}
	return nil
}

func (r *Runtime) getDevicePointer(c *call) (err error) {
	address := c.Args[1]
	if i := r.mirrorAt(address); i >= 0 {
		m := &r.mirrors[i]
		if m.device == 0 {
			m.device, err = r.allocate(c.Thread, m.host.Bytes, record.Pinned)
		}
		address += m.device - m.host.Start
	} else if a, found := r.allocations.Find(address); !found || a.Residence == record.OnDevice {
		return fail(invalidValue, "the memory is neither pinned nor registered")
	}
	c.Put(c.Args[0], address)
	return err
}

// copyMirrors brings one side of each mirror up to date. Both are in the host code's process.
func (r *Runtime) copyMirrors(t *remote.Thread, toDevice bool) {
	for _, m := range r.mirrors {
		to, from := m.host.Start, m.device
		if toDevice {
			to, from = from, to
		}
		if m.device != 0 {
			t.Invoke(t.Symbol("", "memmove"), to, from, uint64(m.host.Bytes))
		}
	}
}

func (r *Runtime) describePointer(c *call) error {
	const onHost, onDevice, managed = 1, 2, 3
	var attributes struct {
		Type, Device               int32
		DevicePointer, HostPointer uint64
	}
	address := c.Args[1]
	switch a, found := r.allocations.Find(address); {
	case found && a.Residence == record.OnDevice:
		attributes.Type, attributes.DevicePointer = onDevice, address
	case found && a.Residence == record.Managed:
		attributes.Type, attributes.DevicePointer, attributes.HostPointer = managed, address, address
	case found:
		attributes.Type, attributes.DevicePointer, attributes.HostPointer = onHost, address, address
	case r.mirrorAt(address) >= 0:
		attributes.Type, attributes.HostPointer = onHost, address
	default:
		attributes.Device, attributes.HostPointer = -2, address
	}
	c.Put(c.Args[0], attributes)
	return nil
}
