package trial

import (
	"errors"

	"kerf/internal/device"
)

// Observed runs a job's first launch once, to learn which memory it uses. Nothing is checked or timed.
type Observed struct {
	MostAccesses int64
}

func (o Observed) run(r *Runner) {
	r.do(func() (err error) {
		observer, can := r.dev.(device.Observer)
		if !can {
			return errors.New("only the emulator can observe a launch")
		}
		r.outcome.Observation, err = observer.Observe(&r.launches[0].Launch, o.MostAccesses)
		return err
	})
}
