package trial

// Timed checks a first launch, times the launches, and checks later ones. It is the usual Exercise.
type Timed struct {
	// Focus, if not 0, is the one launch to time, counted from 1. The others still run around it.
	Focus int
}

// The stages after the first launch, as a message names them.
const (
	wrongLater       = "right on the first launch, but not on later ones"
	wrongAfterTiming = "right on the first launch, but not after the timed ones"
)

func (t Timed) run(r *Runner) {
	if !r.canScreen() {
		r.launchFirst()
	} else if r.screen() {
		r.within(wrongLater, func() { r.checkSurroundings() })
		return
	}
	if r.err != nil {
		return
	}
	relaunches := r.hasAnswer() && !r.job.Timing.Proven
	stage := wrongLater
	if r.sampler != nil {
		stage = wrongAfterTiming
		r.within(stage, func() {
			r.timeWholeRuns(t.split(r.launches))
			r.checkOutputs(true)
		})
	} else if !relaunches {
		r.within(stage, func() { r.launchFrom(nil, r.runLaunches) }) // a second launch shows the faults that timing would
	}
	r.outcome.Thorough = r.job.Timing.Proven || r.deservesThoroughChecks()
	if relaunches {
		r.checkLaterLaunches(stage, r.outcome.Thorough, r.runLaunches)
	}
	r.within(stage, func() { r.checkSurroundings() })
}

func (t Timed) split(launches []*readyLaunch) sampled {
	if t.Focus == 0 {
		return sampled{timed: launches}
	}
	return sampled{launches[:t.Focus-1], launches[t.Focus-1 : t.Focus], launches[t.Focus:]}
}

// launchFirst runs and checks the launches once, and records what they print and use.
func (r *Runner) launchFirst() { r.launchFirstBy(r.runLaunches) }

func (r *Runner) runLaunches() { r.runOneByOne(r.launches) }

func (r *Runner) launchFirstBy(run func()) {
	r.listLeftovers()
	r.markOutputsUnwritten()
	run()
	if !r.job.Timing.Proven {
		r.check()
	}
	r.noteUnanswered()
	if r.err != nil {
		return
	}
	r.outcome.Output = r.dev.Printed()
	r.recordResources()
	r.recordFootprint()
}
