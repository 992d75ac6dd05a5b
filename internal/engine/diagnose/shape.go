package diagnose

import (
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

var occupancyFixes = map[string]string{
	byShared:    "use less shared memory for each thread",
	byRegisters: "use fewer registers: keep fewer values alive, or cap them with __launch_bounds__",
	byBlocks:    "use larger blocks",
	byThreads:   "use a block size that divides the threads of an SM",
	byLaunch:    "leave the carveout to the driver, or use fewer named barriers",
}

// lowOccupancy is a property of the kernel on the emulator, where grids are often cut down. On a card, blocks must be waiting.
func (m *model) lowOccupancy() []assessment {
	if m.Occupancy > 0.5 || m.Time != nil && !m.hasLowOccupancy() || m.Time == nil && m.profile == nil {
		return nil
	}
	cause := map[string]string{
		byShared:    human.Count(m.SharedBytes) + " bytes of shared memory a block",
		byRegisters: fmt.Sprint(m.Registers, " registers a thread"),
		byLaunch:    "the carveout or the barriers",
	}[m.OccupancyLimit]
	if cause == "" {
		cause = "blocks of " + human.Of(m.threads(), "thread")
	}
	evidence := fmt.Sprintf("%s leave room for %s on an SM, which is %s%% occupancy", cause, human.Of(m.BlocksPerSM, "block"), brief(100*m.Occupancy))
	v := m.newAssessment(inefficiency{kind: result.LowOccupancy, place: m.declaration, evidence: evidence, fix: occupancyFixes[m.OccupancyLimit]})
	switch t := m.occupancyTrial; {
	case m.Time == nil:
		m.assessOccupancyOnEmulator(&v)
	case t != nil && t.unused > 0:
		m.setSpeedup(&v, m.time()/t.time)
		v.Measured, v.Fix = true, "give the launch only the dynamic shared memory that it uses"
		v.Message += fmt.Sprintf("; without the %s dynamic bytes that it never touches, %d fit and it takes %s µs", human.Count(t.unused), t.blocksPerSM, human.Figure(t.time))
	case t != nil:
		// The part of the time that grew as the blocks became fewer would shrink as they became more.
		few, now, twice := float64(t.blocksPerSM), float64(m.BlocksPerSM), float64(min(2*m.BlocksPerSM, m.blocksByThreads))
		saved := max(t.time-m.time(), 0) * (1/now - 1/twice) / (1/few - 1/now)
		m.setSpeedup(&v, m.capped(m.time()-saved))
		v.Measured = true
		v.Message += fmt.Sprintf("; with room for %d it takes %s µs, %.2f times as long", t.blocksPerSM, human.Figure(t.time), t.time/m.time())
		if v.matters {
			v.Message += fmt.Sprintf(", and the worth carries that trend on to %.0f", twice)
		} else if t.time >= worthwhile*m.time() {
			v.Message += ", but more would have little left to hide"
		}
	case m.profile == nil:
		return nil
	default:
		m.setSpeedup(&v, m.capped(m.time()/2))
		if !v.matters {
			v.Message += "; but the kernel keeps the card busy all the same"
		}
	}
	return []assessment{v}
}

// capped gives the speed-up to a time, as far as the busiest unit allows.
func (m *model) capped(time float64) float64 {
	return max(m.time()/max(time, m.now.most()/saturated, leastMicroseconds), 1)
}

func (m *model) assessOccupancyOnEmulator(v *assessment) {
	// As if the grid filled the card.
	waiting := m.waiting() * min(m.Waves, 1)
	busiest := m.now.most() * min(float64(m.blocks())/float64(m.card.SMs), 1)
	v.matters, v.cost = waiting*saturated > busiest, waiting-busiest
	if !v.matters {
		v.Message += "; but each warp has work enough to cover the others' waiting"
	}
}

func (m *model) smallGrid() []assessment {
	// With under fewWarps on an SM, its schedulers have hardly any to switch between.
	const fewWarps, mostlyUsed = 8, 0.75
	blocks, sms := m.blocks(), m.card.SMs
	evidence := fmt.Sprintf("a grid of %s leaves %d of the %d SMs idle", human.Of(blocks, "block"), sms-blocks, sms)
	switch warpsEach := float64(blocks*m.warps()) / float64(sms); {
	case m.profile == nil:
		return nil
	case float64(blocks) < mostlyUsed*float64(sms):
	case m.Time != nil && warpsEach < fewWarps && m.Waves < 0.5:
		evidence = fmt.Sprintf("a grid of %s gives each SM %s warps, of the %d that it has room for", human.Of(blocks, "block"), brief(warpsEach), m.BlocksPerSM*m.warps())
	default:
		return nil
	}
	v := m.newAssessment(inefficiency{kind: result.SmallGrid, place: m.declaration, evidence: evidence, fix: "split the work among more blocks, each with less to do"})
	if m.Time == nil {
		const launchMicroseconds = 1
		v.matters, v.cost = m.waiting() > launchMicroseconds, m.waiting()
	} else {
		// The units of the idle SMs would share the work.
		spread := m.now
		for _, u := range []unit{l1Unit, issueUnit, mathUnit} {
			spread[u] *= min(float64(blocks)/float64(sms), 1)
		}
		m.setSpeedup(&v, max(m.time()/max(m.time()*m.Waves, spread.most()/saturated, briefMicroseconds), 1))
	}
	if !v.matters {
		v.Message += "; but there is too little left to gain from spreading the work"
	}
	return []assessment{v}
}
