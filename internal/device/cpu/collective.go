package cpu

import (
	"math"

	"kerf/internal/device/cpu/alu"
	"kerf/internal/ptx"
)

var collectives = family{
	"shfl":  (*lowerer).shuffle,
	"vote":  (*lowerer).vote,
	"match": (*lowerer).match,
	"redux": (*lowerer).reduce,
	"elect": (*lowerer).elect,
}

// laneFlags returns a register with a predicate as 0 or 1 in each lane. Lanes
// from different paths can then pass it to a collective like any other operand.
func (l *lowerer) laneFlags(o *ptx.Operand) slot {
	p, flags := l.source(o, alu.Pred), l.scratch("flags", 0)
	l.emit(func(w *warp) {
		lanes := w.predicate(p)
		for lane := range eachLane(w.active) {
			w.regs[flags.slot][lane] = uint64(lanes >> lane & 1)
		}
	})
	return flags.slot
}

func flagged(flags *alu.Vec) uint32 { return lanesWith(flags, 1, 1) }

// emitMasked emits a collective whose last operand is the member mask, which
// becomes its last input. Its outputs are a value and a predicate.
func (l *lowerer) emitMasked(value, p destination, in []slot, apply func(lane int, members uint32, in []alu.Vec) (uint64, bool)) *collective {
	members, flags := l.source(&l.in.Operands[len(l.in.Operands)-1], alu.U32), p
	if p.slot != sink {
		flags = l.scratch("flags", 0)
	}
	c := &collective{
		kind: l.in.Name(), members: members, in: append(in, members), out: []destination{value, flags},
		apply: func(_ *warp, lanes uint32, in, out []alu.Vec) {
			members := &in[len(in)-1]
			for lane := range eachLane(lanes) {
				result, holds := apply(lane, uint32(members[lane])&lanes, in)
				out[0][lane], out[1][lane] = result, 0
				if holds {
					out[1][lane] = 1
				}
			}
		},
	}
	l.emitCollective(c)
	if p.slot != sink {
		l.emit(func(w *warp) { w.setPredicate(p, flagged(&w.regs[flags.slot])) })
	}
	return c
}

// shuffles give the lane to read, and whether it is inside the segment.
var shuffles = map[string]func(lane, operand, first, limit, segment int) (int, bool){
	"up":   func(lane, operand, _, limit, _ int) (int, bool) { return lane - operand, lane-operand >= limit },
	"down": func(lane, operand, _, limit, _ int) (int, bool) { return lane + operand, lane+operand <= limit },
	"bfly": func(lane, operand, _, limit, _ int) (int, bool) { return lane ^ operand, lane^operand <= limit },
	"idx": func(_, operand, first, limit, segment int) (int, bool) {
		return first | operand&^segment, first|operand&^segment <= limit
	},
}

func (l *lowerer) shuffle() {
	l.Need("sync")
	pick, t := shuffles[l.Need("up down bfly idx")], l.Type("b32")
	operands := l.operands(5)
	in := []slot{l.source(&operands[1], t), l.source(&operands[2], t), l.source(&operands[3], t)}
	value, p := l.pair(&operands[0])
	source := func(lane int, in []alu.Vec) (from int, inside bool) {
		operand, clamp, segment := int(in[1][lane]&31), int(in[2][lane]&31), int(in[2][lane]>>8&31)
		if from, inside = pick(lane, operand, lane&segment, lane&segment|clamp&^segment, segment); !inside {
			from = lane
		}
		return from, inside
	}
	c := l.emitMasked(value, p, in, func(lane int, members uint32, in []alu.Vec) (uint64, bool) {
		from, inside := source(lane, in)
		// The value read from a lane that takes no part is undefined; an H100 gives 0.
		return in[0][from] * uint64(members>>from&1), inside
	})
	c.source = func(lane int, in []alu.Vec) int {
		from, _ := source(lane, in)
		return from
	}
}

func (l *lowerer) vote() {
	l.Need("sync")
	mode := l.Need("all any uni ballot")
	if mode == "ballot" {
		l.Need("b32")
	} else {
		l.Need("pred")
	}
	operands := l.operands(3)
	flags := l.laneFlags(&operands[1])
	value, p := l.destination(&operands[0]), destination{}
	if mode != "ballot" {
		value, p = p, value
	}
	l.emitMasked(value, p, []slot{flags}, func(_ int, members uint32, in []alu.Vec) (uint64, bool) {
		votes := flagged(&in[0]) & members
		return uint64(votes), votes == members || mode == "any" && votes != 0 || mode == "uni" && votes == 0
	})
}

func (l *lowerer) match() {
	l.Need("sync")
	all, t := l.Need("any all") == "all", l.Type("b32 b64")
	operands, mask := l.operands(3), t.Extender().Extend(math.MaxUint64)
	in := []slot{l.source(&operands[1], t)}
	value, p := l.pair(&operands[0])
	l.emitMasked(value, p, in, func(lane int, members uint32, in []alu.Vec) (uint64, bool) {
		same := lanesWith(&in[0], in[0][lane], mask) & members
		if all && same != members {
			return 0, false
		}
		return uint64(same), true
	})
}

func (l *lowerer) reduce() {
	l.Need("sync")
	update := alu.LookupUpdate(l.Modifiers)
	if update.Type.Kind == alu.Float {
		l.refuseForm()
	}
	operands := l.operands(3)
	in := []slot{l.source(&operands[1], update.Type)}
	l.emitMasked(l.destination(&operands[0]), destination{}, in, func(_ int, members uint32, in []alu.Vec) (uint64, bool) {
		total := in[0][firstLane(members)]
		for lane := range eachLane(members & (members - 1)) {
			total = update.Global(total, in[0][lane], 0)
		}
		return total, false
	})
}

func (l *lowerer) elect() {
	l.Need("sync")
	value, p := l.pair(&l.operands(2)[0])
	l.emitMasked(value, p, nil, func(lane int, members uint32, _ []alu.Vec) (uint64, bool) {
		return uint64(firstLane(members)), lane == firstLane(members)
	})
}
