package finding

import (
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/engine/diagnose/alter"
	"kerf/internal/result"
)

func imbalance(s *Subject) []suspect {
	// leastLoss is how many times longer the grid takes than one of equal blocks, and a long block is over twice the mean.
	const leastLoss, long, mostWaves = 1.3, 2, 4096
	places := s.BlocksPerSM * s.Card.SMs
	if s.Blocks() > mostWaves*places || s.Blocks() > 1<<22 {
		return nil
	}
	lengths := s.lengths()
	mean, longest := total(lengths)/float64(len(lengths)), slices.Max(lengths)
	if longest < leastLoss*mean {
		return nil
	}
	loss := lossFromLengths(lengths, places)
	if loss < leastLoss {
		return nil
	}
	demand := s.Demand(s.Profile)
	o := outlook{speedup: s.speedupTo(max(s.Microseconds()/loss, s.leastLaunch()), demand), unlikely: s.whyNoRoom(demand)}
	if s.Time == nil {
		// The model's time is that of equal blocks.
		o.speedup = loss
		if s.Microseconds()*(loss-1) < s.leastLaunch() {
			o.unlikely = "the blocks are too short for that to show"
		}
	}
	isLong := func(length float64) bool { return length > long*mean }
	evidence := fmt.Sprintf("the longest block runs %s instructions in a thread, which is %s times the mean, and the card waits for it", brief(longest), brief(longest/mean))
	rest := slices.DeleteFunc(slices.Clone(lengths), isLong)
	var e experiment = earlyExits{human.Of(len(lengths)-len(rest), "long block") + " left out",
		func(e *alter.Editor, s *alter.Snippet) string { return marked(e, s, lengths, isLong) }, total(rest) / total(lengths)}
	if len(rest) == len(lengths) || lossFromLengths(rest, places) >= leastLoss || len(lengths) > len(s.Profile.Lengths) {
		e = refused("no few blocks can be left out to make the rest equal")
	}
	const fix = "cut the long blocks' work into pieces of equal size, or let the blocks take pieces from a queue; at least start the longest first"
	return []suspect{{result.Imbalance, []result.Place{s.Head}, evidence, fix, o, []experiment{e}}}
}

func total(lengths []float64) float64 {
	return sum(lengths, func(length float64) float64 { return length })
}

// lengths has one for each block. A block whose own is not known gets the median.
func (s *Subject) lengths() []float64 {
	known := slices.Sorted(slices.Values(filter(s.Profile.Lengths, func(length float64) bool { return length > 0 })))
	if known == nil {
		known = []float64{1}
	}
	lengths := slices.Repeat([]float64{known[len(known)/2]}, s.Blocks())
	for block, length := range s.Profile.Lengths {
		if length > 0 {
			lengths[block] = length
		}
	}
	return lengths
}

// lossFromLengths is how many times longer these blocks take than as many of their mean length, if so many run at once and they start in order.
func lossFromLengths(lengths []float64, places int) float64 {
	ends := make([]float64, min(places, len(lengths))) // sorted
	for _, length := range lengths {
		end := ends[0] + length
		at, _ := slices.BinarySearch(ends[1:], end)
		copy(ends, ends[1:at+1])
		ends[at] = end
	}
	waves := (len(lengths) + places - 1) / places
	return ends[len(ends)-1] / (float64(waves) * total(lengths) / float64(len(lengths)))
}

// marked returns a predicate that holds in the blocks of such lengths.
func marked(e *alter.Editor, s *alter.Snippet, lengths []float64, such func(float64) bool) string {
	words := make([]uint32, (len(lengths)+31)/32)
	for block, length := range lengths {
		if such(length) {
			words[block/32] |= 1 << (block % 32)
		}
	}
	table, block := s.Name(), s.BlockNumber()
	e.Declare(".const .align 4 .u32 %s[%d] = {%s};", table, len(words), alter.List(words))
	word := s.Compute("b64", "mad.wide.u32", s.Compute("b32", "shr.u32", block, 5), 4, s.Compute("b64", "mov.u64", table))
	bit := s.Compute("b32", "bfe.u32", s.Compute("b32", "ld.const.u32", "["+word+"]"), s.Compute("b32", "and.b32", block, 31), 1)
	return s.Compute("pred", "setp.ne.u32", bit, 0)
}
