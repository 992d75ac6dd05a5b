package trial

// Timed checks a first launch, times the launches, and checks later ones. It is the usual Exercise.
type Timed struct {
	// Focus, if not 0, is the one launch to time, counted from 1. The others still run around it.
	Focus int
}

func (t Timed) run(r *Runner) {
	r.launchFirst()
	if r.err != nil {
		return
	}
	relaunches := r.hasAnswer() && !r.job.Timing.Proven
	stage := "right on the first launch, but not on later ones"
	if r.sampler != nil {
		stage = "right on the first launch, but not after the timed ones"
		r.within(stage, func() {
			r.timeWholeRuns(t.split(r.launches))
			r.checkOutputs(true)
		})
	} else if !relaunches {
		r.within(stage, func() { r.launchFrom(nil) }) // a second launch shows the faults that timing would
	}
	r.outcome.Thorough = r.job.Timing.Proven || r.deservesThoroughChecks()
	if relaunches {
		r.checkLaterLaunches(stage, r.outcome.Thorough)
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
func (r *Runner) launchFirst() {
	r.listLeftovers()
	r.markOutputsUnwritten()
	r.runOneByOne(r.launches)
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
