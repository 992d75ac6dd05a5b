package trial

import (
	"encoding/binary"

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

func (p Probed) run(r *Runner) {
	r.recordResources()
	r.outcome.Counts = make([][]uint64, len(p.Probes))
	for i, probe := range p.Probes {
		if probe.Words == 0 {
			r.runOneByOne(r.launches[i : i+1])
			continue
		}
		counters := r.startCounters(r.job.Launches[i].Image, probe)
		r.runOneByOne(r.launches[i : i+1])
		r.outcome.Counts[i] = make([]uint64, probe.Words)
		_, _ = binary.Decode(r.read(counters, 8*probe.Words), binary.LittleEndian, r.outcome.Counts[i])
	}
	if !p.Partial {
		r.check()
	}
}

func (r *Runner) startCounters(image string, probe Probe) (counters device.Ptr) {
	r.do(func() (err error) {
		counters, _, err = r.module(image).Variable(probe.Symbol)
		return err
	})
	r.zero(counters, int64(8*probe.Words))
	r.write(counters, pack(probe.Control)[0])
	return counters
}
