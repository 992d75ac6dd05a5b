package trial

import (
	"encoding/binary"

	"kerf/internal/device"
)

// Study asks a trial about each of its launches.
type Study struct {
	// Focus, if not 0, is the one launch to time, counted from 1. The others still run around it.
	Focus int
	// Probes, if set, has one for each launch. They then run once, and are checked but not timed.
	Probes []Probe
	// Partial is set if the probes leave blocks out, so that there is nothing to check.
	Partial bool
}

// Probe is the variable that a launch counts in. It is absent if Words is 0.
type Probe struct {
	Symbol  string
	Words   int
	Control []uint64 // its first words; the rest start as zeros
}

// Launched is how a launch ran.
type Launched struct {
	Grid        device.Dim3
	Resources   device.Resources
	BlocksPerSM int
	Counts      []uint64 // of its Probe
}

func (r *Runner) describeLaunch(l *readyLaunch) {
	r.do(func() error {
		blocks, err := l.Kernel.BlocksPerSM(&l.Launch)
		r.outcome.Launched = append(r.outcome.Launched, Launched{Grid: l.Grid, Resources: l.Kernel.Resources(), BlocksPerSM: blocks})
		return err
	})
}

// focus parts the launches into those before the timed ones, those, and those after.
func (r *Runner) focus() (earlier, timed, later []*readyLaunch) {
	if study := r.job.Study; study != nil && study.Focus > 0 {
		return r.launches[:study.Focus-1], r.launches[study.Focus-1 : study.Focus], r.launches[study.Focus:]
	}
	return nil, r.launches, nil
}

func (r *Runner) runProbed(study *Study) {
	if r.job.Routine != nil {
		r.runOneByOne(r.ready(r.job.Setup))
	}
	if r.launches = r.ready(r.job.Launches); r.err != nil {
		return
	}
	r.describe()
	for i, probe := range study.Probes {
		var counters device.Ptr
		if probe.Words > 0 {
			counters = r.arm(r.job.Launches[i].Image, probe)
		}
		if r.runOneByOne(r.launches[i : i+1]); probe.Words > 0 && r.err == nil {
			counts := make([]uint64, probe.Words)
			_, _ = binary.Decode(r.read(counters, 8*probe.Words), binary.LittleEndian, counts)
			r.outcome.Launched[i].Counts = counts
		}
	}
	if !study.Partial {
		r.check()
	}
	r.dev.Printed()
}

func (r *Runner) arm(image string, probe Probe) (counters device.Ptr) {
	r.do(func() (err error) {
		counters, _, err = r.module(image).Variable(probe.Symbol)
		return err
	})
	r.zero(counters, int64(8*probe.Words))
	r.write(counters, pack(probe.Control)[0])
	return counters
}
