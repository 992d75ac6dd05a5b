package trial

import "kerf/internal/device"

// readoutBytes holds the guards of seven buffers, and the results of their checks.
const readoutBytes = 256 << 10

// readout gathers small results in the device's memory. One read then brings them all, since each read waits for the device.
type readout struct {
	area device.Ptr
	used int
	// data is for the results that are still on the device, and is nil if there are none.
	data *[]byte
}

// reserve returns a place on the device for a result, and a function that returns what the queued work leaves there.
func (r *Runner) reserve(bytes int) (place device.Ptr, result func() []byte) {
	o := &r.readout
	if o.area == 0 {
		o.area = r.alloc(readoutBytes)
	}
	if o.used+bytes > readoutBytes {
		r.readGathered()
	}
	if o.data == nil {
		o.data = new([]byte)
	}
	start, data := o.used, o.data
	o.used += bytes
	return o.area + device.Ptr(start), func() []byte {
		if data == o.data {
			r.readGathered()
		}
		return (*data)[start:][:bytes]
	}
}

func (r *Runner) readGathered() {
	o := &r.readout
	*o.data = r.read(o.area, o.used)
	o.data, o.used = nil, 0
}

// queueRead copies bytes into the readout. The function that it returns waits for them.
func (r *Runner) queueRead(src device.Ptr, bytes int) (result func() []byte) {
	place, result := r.reserve(bytes)
	r.copy(place, src, int64(bytes))
	return result
}
