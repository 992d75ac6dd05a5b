package timing

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/result"
)

// overhead is what a sample reads beyond its launches, in microseconds: the two
// events, and starting work on a card that had none. With it taken off, a lone
// launch and a graph of any length give the same time for the same kernel.
type overhead struct{ lone, graph float64 }

const mostOverhead = 8

// calibrate times an empty kernel alone and in two graphs. Their slope is what its launch really costs.
func (s *Sampler) calibrate() (*overhead, error) {
	const short, long = 4, 36
	if !s.timer.QueuedAhead() {
		return &overhead{}, nil // the host's jitter would swamp it
	}
	lone, err := s.median(s.runEmpty)
	if err != nil {
		return nil, err
	}
	few, err := s.medianOfGraph(short)
	if err != nil {
		return nil, err
	}
	many, err := s.medianOfGraph(long)
	if err != nil {
		return nil, err
	}
	each := max(many-few, 0) / (long - short)
	// Another process on the card can stretch any of the three; too little taken off is the safer error.
	bounded := func(x float64) float64 { return min(max(x, 0), mostOverhead) }
	return &overhead{bounded(lone - each), bounded(few - short*each)}, nil
}

func (s *Sampler) median(run func() error) (float64, error) {
	// One batch can read 0.15 µs off. Longer ones read higher throughout.
	const batches, samples = 5, 9
	if err := run(); err != nil {
		return 0, err
	}
	var all []float64
	for range batches {
		times, _, err := s.timer.Time(slices.Repeat([]device.Sample{{Timed: run}}, samples))
		if err != nil {
			return 0, err
		}
		all = append(all, times...)
	}
	return result.Summarize(all, 1).Median, nil
}

func (s *Sampler) medianOfGraph(launches int) (float64, error) {
	graph, err := s.timer.Record(repeat(s.runEmpty, launches))
	if err != nil {
		return 0, err
	}
	defer graph.Destroy()
	return s.median(graph.Replay)
}

// oneRun turns what a sample read into the time of one run.
func (o *overhead) oneRun(sample float64, repeats int) float64 {
	if repeats == 1 {
		return max(sample-o.lone, 0)
	}
	return max(sample-o.graph, 0) / float64(repeats)
}
