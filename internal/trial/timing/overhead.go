package timing

import (
	"slices"
	"time"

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
	// The graphs of the empty kernel have so many launches.
	shortGraph, longGraph = 4, 36
)

// calibrate times an empty kernel alone and in two graphs. Their slope is what its launch really costs.
func (s *Sampler) calibrate() (*overhead, error) {
	clock, err := s.findClock()
	if err != nil {
		return nil, err
	}
	if !s.timer.QueuedAhead() {
		return &overhead{clock: clock}, nil // the host's jitter would swamp the rest
	}
	loneSamples, graphSamples := 44, 24
	if clock.Step > coarseFrom {
		// The rounding of 1,000 readings leaves 0.015 µs.
		s.timer.VaryStart()
		loneSamples, graphSamples = 1000, 144
	}
	var few, many []float64
	lone, err := s.readAlone(s.runEmpty, loneSamples)
	if err == nil {
		few, err = s.readGraph(shortGraph, graphSamples)
	}
	if err == nil {
		many, err = s.readGraph(longGraph, graphSamples)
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

// findClock times batches of different sizes, whose totals of different lengths show the clock's step.
func (s *Sampler) findClock() (result.Clock, error) {
	const leastSize, mostSize = 2, 9
	var readings, totals []float64
	err := s.runEmpty()
	for size := leastSize; size <= mostSize && err == nil; size++ {
		times, total, failure := s.timer.Time(slices.Repeat([]device.Sample{{Timed: s.runEmpty}}, size))
		readings, totals, err = append(readings, times...), append(totals, total), failure
	}
	return result.Clock{Step: result.StepOf(readings, totals)}, err
}

// readAlone samples as a series does, and so with the same two events. Another pair may read 0.1 µs more or less.
func (s *Sampler) readAlone(run func() error, count int) ([]float64, error) {
	samples := s.newSeries(Work{Run: run}, time.Time{})
	readings, _ := samples.read(count, samples.loneSample)
	return readings, samples.err
}

func (s *Sampler) readGraph(launches, count int) ([]float64, error) {
	graph, err := s.timer.Record(repeat(s.runEmpty, launches))
	if err != nil {
		return nil, err
	}
	defer graph.Destroy()
	// A graph's first replay may set things up, which must not happen behind the gate.
	if err := graph.Replay(); err != nil {
		return nil, err
	}
	return s.readAlone(graph.Replay, count)
}

// oneRun turns what a sample read into the time of one run. A coarse clock may make that negative, which the mean needs.
func (o *overhead) oneRun(sample float64, repeats int) float64 {
	if repeats == 1 {
		return sample - o.lone
	}
	return (sample - o.graph) / float64(repeats)
}
