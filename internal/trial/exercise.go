package trial

import "encoding/gob"

// Exercise is what a trial does with a job once its buffers hold their first content.
// Each has a file of its own, and is plain data, since it travels to the worker process in its Job.
type Exercise interface {
	run(r *Runner)
}

func init() {
	for _, exercise := range []Exercise{Timed{}, QuickRun{}, Transfer{}, Probed{}, Inspected{}, Observed{}, Overwritten{}, Rival{}, Metered{}, Applied{}, Altered{}} {
		gob.Register(exercise)
	}
}
