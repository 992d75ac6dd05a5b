package timing

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/result"
)

// overhead is what a sample reads beyond its launches, in microseconds: the two
// events, and starting work on a card that had none. With it taken off, a lone
// launch and a graph of any length give the same time for the same kernel.
type overhead struct {
	lone, graph float64
	clock       result.Clock
}

const (
	mostOverhead = 8
	// Longer batches read higher throughout.
	emptyBatch = 9
	// The graphs of the empty kernel have so many launches.
	shortGraph, longGraph = 4, 36
)

// calibrate times an empty kernel alone and in two graphs. Their slope is what its launch really costs.
func (s *Sampler) calibrate() (*overhead, error) {
	// Batches of different sizes have totals of different lengths, which show the clock's step.
	lone, totals, err := s.readBatches(s.runEmpty, []int{2, 3, 4, 5, 6, 7, 8, emptyBatch})
	if err != nil {
		return nil, err
	}
	clock := result.Clock{Step: result.StepOf(lone, totals)}
	if !s.timer.QueuedAhead() {
		return &overhead{clock: clock}, nil // the host's jitter would swamp the rest
	}
	batches := 5
	if clock.Step > coarseFrom {
		// The rounding of 1,000 readings leaves 0.015 µs.
		s.timer.VaryStart()
		batches = 16
		lone, _, err = s.readBatches(s.runEmpty, slices.Repeat([]int{emptyBatch}, 112))
	}
	var few, many []float64
	if err == nil {
		few, err = s.readGraph(shortGraph, batches)
	}
	if err == nil {
		many, err = s.readGraph(longGraph, batches)
	}
	if err != nil {
		return nil, err
	}
	alone, short, long := clock.Summarize(lone, 1).Median, clock.Summarize(few, 1).Median, clock.Summarize(many, 1).Median
	each := max(long-short, 0) / (longGraph - shortGraph)
	// Another process on the card can stretch any of the three; too little taken off is the safer error.
	bounded := func(x float64) float64 { return min(max(x, 0), mostOverhead) }
	return &overhead{bounded(alone - each), bounded(short - shortGraph*each), clock}, nil
}

// coarseFrom is the step, in microseconds, above which a clock's rounding is most of a sample's noise.
const coarseFrom = 0.1

func (s *Sampler) readBatches(run func() error, sizes []int) (readings, totals []float64, err error) {
	if err := run(); err != nil {
		return nil, nil, err
	}
	for _, size := range sizes {
		times, total, err := s.timer.Time(slices.Repeat([]device.Sample{{Timed: run}}, size))
		if err != nil {
			return nil, nil, err
		}
		readings, totals = append(readings, times...), append(totals, total)
	}
	return readings, totals, nil
}

func (s *Sampler) readGraph(launches, batches int) ([]float64, error) {
	graph, err := s.timer.Record(repeat(s.runEmpty, launches))
	if err != nil {
		return nil, err
	}
	defer graph.Destroy()
	readings, _, err := s.readBatches(graph.Replay, slices.Repeat([]int{emptyBatch}, batches))
	return readings, err
}

// oneRun turns what a sample read into the time of one run. A coarse clock may make that negative, which the mean needs.
func (o *overhead) oneRun(sample float64, repeats int) float64 {
	if repeats == 1 {
		return sample - o.lone
	}
	return (sample - o.graph) / float64(repeats)
}
