package finding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/result"
)

var occupancyFixes = map[string]string{
	model.ByShared:    "use less shared memory for each thread",
	model.ByRegisters: "use fewer registers: keep fewer values alive, or cap them with __launch_bounds__",
	model.ByBlocks:    "use larger blocks",
	model.ByThreads:   "use a block size that divides the threads of an SM",
	model.ByLaunch:    "leave the carveout to the driver, or use fewer named barriers",
}

// lowOccupancy is a property of the kernel on the emulator, where grids are often cut down. On a card, blocks must be waiting for a place.
func lowOccupancy(s *Subject) []suspect {
	if s.Occupancy > 0.5 || s.Time != nil && s.Waves <= 1 && len(s.Shape.Grids) == 1 {
		return nil
	}
	cause := map[string]string{
		model.ByShared:    human.Count(s.SharedBytes) + " bytes of shared memory a block",
		model.ByRegisters: fmt.Sprint(s.Registers, " registers a thread"),
		model.ByLaunch:    "the carveout or the barriers",
	}[s.OccupancyLimit]
	if cause == "" {
		cause = "blocks of " + human.Of(s.Threads(), "thread")
	}
	evidence := fmt.Sprintf("%s leave room for %s on an SM, which is %s%% occupancy", cause, human.Of(s.BlocksPerSM, "block"), brief(100*s.Occupancy))
	experiments := append(s.fewerRegisters(), s.lessShared()...)
	if experiments == nil {
		experiments = []experiment{fewerBlocks{}}
	}
	return []suspect{{result.LowOccupancy, []result.Place{s.Head}, evidence, occupancyFixes[s.OccupancyLimit], s.withMoreWarps(), experiments}}
}

// withMoreWarps is the outlook of twice the occupancy.
func (s *Subject) withMoreWarps() outlook {
	filled := s.filled()
	now := filled.Demand(s.Profile)
	now[model.Waiting] *= float64(filled.Resident()) / float64(max(s.BlocksPerSM, 1)) // a grid may be too small to fill even one SM
	then := now
	then[model.Waiting] /= 2
	if s.Time != nil {
		return outlook{speedup: s.Estimate(then), unlikely: s.whyNoRoom(then)}
	}
	o := outlook{speedup: now.Blend() / then.Blend()}
	if now[model.Waiting]*model.Saturated <= now.Most() {
		o.unlikely = "each warp has work enough to cover the others' waiting"
	}
	return o
}

// fewerRegisters tries one more block on an SM, and twice as many.
func (s *Subject) fewerRegisters() (experiments []experiment) {
	most, _ := s.Fit(model.LeastRegisters, s.SharedBytes)
	if s.OccupancyLimit != model.ByRegisters {
		return nil
	}
	// One more of many small blocks would change nothing.
	for _, blocks := range slices.Compact([]int{min(s.BlocksPerSM+(s.BlocksPerSM+3)/4, most), min(2*s.BlocksPerSM, most)}) {
		if blocks > s.BlocksPerSM {
			bounds := fmt.Sprintf("__launch_bounds__(%d, %d)", s.Threads(), blocks)
			experiments = append(experiments, resourceChange{bounds, fmt.Sprintf("give the kernel %s, which leaves it %d registers", bounds, s.RegistersFor(blocks)),
				func(e *alter.Editor) { s.boundLaunch(e, blocks) }, s.Shape.Shared})
		}
	}
	return experiments
}

// lessShared tries the kernel without the shared memory that it never touches.
func (s *Subject) lessShared() []experiment {
	trim := resourceChange{shared: s.Shape.Shared, fix: "give the launch only the dynamic shared memory that it uses"}
	if needed := s.Profile.DynamicShared; needed >= 0 {
		trim.shared = min(needed, trim.shared)
	}
	unused := s.Shape.Shared - trim.shared
	roomy := filter(s.Profile.StaticShared, func(v probe.SharedUse) bool { return int(v.Size)-v.Used >= s.Card.SharedUnit() })
	for _, v := range roomy {
		unused += int(v.Size) - v.Used
		trim.fix = "make the shared arrays no larger than the kernel needs"
		trim.apply = func(e *alter.Editor) {
			for _, v := range roomy {
				e.Resize(v.Variable, max(v.Used, 1))
			}
		}
	}
	blocks, _ := s.Fit(s.Registers, s.SharedBytes-unused)
	if s.OccupancyLimit != model.ByShared || blocks <= s.BlocksPerSM {
		return nil
	}
	trim.change = fmt.Sprintf("%s fewer shared bytes, which it never touches, and so %d blocks on an SM", human.Count(unused), blocks)
	return []experiment{trim}
}

// fewerBlocks is for a kernel that cannot simply be given more blocks. It halves them, and extrapolates to twice as many.
type fewerBlocks struct{}

func (fewerBlocks) start(b *bench) run {
	fewer := b.BlocksPerSM / 2
	if fewer == 0 || len(b.Shape.Grids) == 1 && b.NeedsAllBlocks {
		return refused("the kernel uses all that it takes of an SM").start(b)
	}
	// The least that keeps one more block out leaves the L1 cache the most.
	shared := b.Shape.Shared + b.Card.SharedPerSM/(fewer+1) - b.Card.ReservedSharedBytes() - b.SharedBytes + 2*b.Card.SharedUnit()
	return func(ctx context.Context) (outcome, error) {
		before, after, err := b.compare(ctx, b.Lab.Original(), Setting{Grids: b.Shape.Grids, Shared: shared})
		if err != nil {
			return outcome{}, err
		} else if after.BlocksPerSM >= b.BlocksPerSM {
			return outcome{}, errors.New("more shared memory did not keep a block out")
		}
		// The part of the time that grew as the blocks became fewer would shrink as they became more.
		few, now := float64(after.BlocksPerSM), float64(b.BlocksPerSM)
		twice := min(2*now, now/b.Occupancy)
		saved := max(after.Microseconds/before.Microseconds-1, 0) * (1/now - 1/twice) / (1/few - 1/now)
		o := measured("room for only "+human.Of(after.BlocksPerSM, "block"), before, after)
		o.speedup = b.speedupTo(b.Microseconds()*(1-saved), b.Demand(b.Profile))
		o.whyEstimated = fmt.Sprintf("it is extrapolated to %.0f blocks, and leaves out what the fix would cost", twice)
		o.needed = convincing
		return o, nil
	}
}
