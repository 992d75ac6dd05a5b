package trial

import "kerf/internal/device"

// Inspected is another Exercise that also records how each launch ran.
type Inspected struct{ Exercise Exercise }

// Launched is how a launch ran.
type Launched struct {
	Grid        device.Dim3
	Resources   device.Resources
	BlocksPerSM int
}

func (i Inspected) run(r *Runner) {
	i.Exercise.run(r)
	for _, l := range r.launches {
		if l.Kernel == nil {
			r.outcome.Launched = append(r.outcome.Launched, Launched{})
			continue
		}
		r.do(func() error {
			blocks, err := l.Kernel.BlocksPerSM(&l.Launch)
			r.outcome.Launched = append(r.outcome.Launched, Launched{l.Grid, l.Kernel.Resources(), blocks})
			return err
		})
	}
}
