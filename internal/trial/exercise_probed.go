package trial

import (
	"encoding/binary"
	"maps"

	"kerf/internal/device"
)

// Probed runs launches that count what they do. They run once, and are checked but not timed.
type Probed struct {
	Probes []Probe // one for each launch
	// Partial is set if the probes leave blocks out, so that there is nothing to check.
	Partial bool
}

// Probe is the variable that a launch counts in. It is absent if Words is 0.
type Probe struct {
	Symbol  string
	Words   int
	Control []uint64 // its first words; the rest start as zeros
}

// Counted is what the probes counted, with what gives their addresses a meaning.
type Counted struct {
	Words      [][]uint64                  // of each Probe
	Buffers    map[string]device.Ptr       // where each starts
	TensorMaps map[string]device.TensorMap // by their encoded bytes
}

func (p Probed) run(r *Runner) {
	r.allow(device.Hazards...) // the probes race on purpose, and the kernel has been checked without them
	r.recordResources()
	counted := Counted{make([][]uint64, len(p.Probes)), map[string]device.Ptr{}, maps.Clone(r.tensorMaps)}
	for _, b := range r.buffers {
		counted.Buffers[b.Name] = b.at
	}
	r.outcome.Probed = counted
	for i, probe := range p.Probes {
		if probe.Words == 0 {
			r.runOneByOne(r.launches[i : i+1])
			continue
		}
		counters := r.startCounters(r.job.Launches[i].Image, probe)
		r.runOneByOne(r.launches[i : i+1])
		counted.Words[i] = make([]uint64, probe.Words)
		_, _ = binary.Decode(r.read(counters, 8*probe.Words), binary.LittleEndian, counted.Words[i])
	}
	if !p.Partial {
		r.check()
	}
}

func (r *Runner) startCounters(image string, probe Probe) device.Ptr {
	counters := r.address(Place{Image: image, Variable: probe.Symbol})
	r.zero(counters, int64(8*probe.Words))
	r.write(counters, pack(probe.Control)[0])
	return counters
}
