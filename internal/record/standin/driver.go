package standin

import (
	"kerf/internal/device/cpu/tma"
	"kerf/internal/record"
)

// driverFunctions are the few of the driver's that code written for the runtime calls.
var driverFunctions = map[string]function{
	"cuInit":                           succeed,
	"cuDriverGetVersion":               (*Runtime).getVersion,
	"cuTensorMapEncodeTiled":           (*Runtime).encodeTensorMap,
	"cudaGetDriverEntryPoint":          func(r *Runtime, c *call) error { return r.getEntryPoint(c, c.Args[3]) },
	"cudaGetDriverEntryPointByVersion": func(r *Runtime, c *call) error { return r.getEntryPoint(c, c.Args[4]) },
}

func (r *Runtime) getEntryPoint(c *call, outcome uint64) error {
	name := c.Text(c.Args[0])
	address := c.Symbol("", name)
	if address == 0 {
		return &Missing{name}
	}
	c.Put(c.Args[1], address)
	if outcome != 0 {
		c.Put(outcome, int32(0))
	}
	return nil
}

// encodeTensorMap hands out the emulator's bytes, which also stand for the map when a launcher is recorded for a card.
func (r *Runtime) encodeTensorMap(c *call) error {
	const alignment = 16
	m, valid := record.ReadTensorMap(c.Thread, c.Args[:])
	if !valid || m.Base%alignment != 0 {
		return fail(invalidValue, "a tensor map needs a known type, from 1 to 5 dimensions, and an address that is a multiple of %d", alignment)
	}
	encoded := tma.Encode(m)
	c.Write(c.Args[0], encoded)
	r.observer.Encoded(record.EncodedMap{TensorMap: m, Bytes: encoded})
	return nil
}
