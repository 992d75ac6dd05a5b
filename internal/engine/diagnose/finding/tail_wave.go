package finding

import (
	"fmt"
	"math"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/result"
)

func tailWave(s *Subject) []suspect {
	// leastLoss is how many times longer the waves take than their work.
	const leastLoss = 1.2
	// Blocks that all fit at once still come to the SMs in rounds, and the fullest SM ends last.
	blocks, wave, name := s.Blocks(), s.BlocksPerSM*s.Card.SMs, "wave"
	if blocks <= wave || wave == 0 { // the emulator also runs a block that no SM could hold
		wave, name = s.Card.SMs, "round"
	}
	waves := float64(blocks) / float64(wave)
	loss, kept := math.Ceil(waves)/waves, blocks/wave*wave
	if kept == 0 || loss < leastLoss {
		return nil
	}
	// The few blocks of a last wave have their SMs to themselves, so the SMs' units lose only a round.
	d, rounds := s.Demand(s.Profile), float64(blocks)/float64(s.Card.SMs)
	even := max(d.Most(), d[model.Waiting])
	o := outlook{speedup: max(even, d.InSMs()*math.Ceil(rounds)/rounds, d[model.Waiting]*loss) / even, unlikely: s.whyNoRoom(d)}
	if s.Time == nil && (o.speedup < leastLoss || even*(o.speedup-1) < s.leastLaunch()) {
		o.unlikely = "the last " + name + " is a small part of the time"
	}
	lengths := s.lengths()
	evidence := fmt.Sprintf("the card takes %s blocks in a %s, so the last of %.0f has only %s", human.Count(wave), name, math.Ceil(waves), human.Count(blocks-kept))
	const fix = "make the grid a whole number of waves, and let its blocks share the work evenly; or use smaller blocks, so that there are many waves"
	return []suspect{{result.TailWave, []result.Place{s.Head}, evidence, fix, o, []experiment{earlyExits{
		"the last " + name + " left out",
		func(_ *alter.Editor, s *alter.Snippet) string {
			return s.Compute("pred", "setp.ge.u32", s.BlockNumber(), kept)
		},
		total(lengths[:kept]) / total(lengths),
	}}}}
}
