package finding

import (
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/result"
)

func smallGrid(s *Subject) []suspect {
	// With under fewWarps on an SM, its schedulers have hardly any to switch between.
	const fewWarps = 8
	blocks, sms := s.Blocks(), s.Card.SMs
	evidence, o := fmt.Sprintf("a grid of %s leaves %d of the %d SMs idle", human.Of(blocks, "block"), sms-blocks, sms), outlook{}
	switch warpsEach := float64(blocks*s.Warps()) / float64(sms); {
	case s.LeavesSMsIdle():
	case s.Time != nil && warpsEach < fewWarps && s.Waves < 0.5:
		evidence = fmt.Sprintf("a grid of %s gives each SM %s warps, of the %d that it has room for", human.Of(blocks, "block"), brief(warpsEach), s.BlocksPerSM*s.Warps())
		o.generality = 0.5 // more loads from each warp would do as well
	default:
		return nil
	}
	if s.Time == nil {
		o.generality = 0.99 // a grid is mostly cut down for the emulator, so the other findings come first
	}
	// The units of the idle SMs would share the work.
	o.speedup = s.speedupTo(max(s.Microseconds()*s.Waves, s.leastLaunch()), s.spread(min(float64(blocks)/float64(sms), 1)))
	if o.speedup < worthwhile {
		o.unlikely = "there is too little left to gain from spreading the work"
	}
	return []suspect{{result.SmallGrid, []result.Place{s.Head}, evidence, "split the work among more blocks, each with less to do", o,
		[]experiment{refused("only the kernel's author can split its work")}}}
}

// leastLaunch is the time under which no shape of the grid brings a launch. The model's time leaves out starting and ending.
func (s *Subject) leastLaunch() float64 {
	if s.Time == nil {
		return model.LeastMicroseconds
	}
	return model.BriefMicroseconds
}

// spread is the launch's demand if the busy SMs had only this share of their work.
func (s *Subject) spread(share float64) model.Demand {
	d := s.Demand(s.Profile)
	for u := model.L1; u < model.Waiting; u++ {
		d[u] *= share
	}
	return d
}
