package trial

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

// calibrate times an empty kernel alone and in two graphs. Their slope is what its launch really costs. It returns nil after an error.
func (r *Runner) calibrate(timer device.Timer) *overhead {
	const short, long, samples = 4, 36, 9
	idle := func(count int) func() error {
		return func() error {
			for range count {
				r.tool("kerf_idle", 0)
			}
			return r.err
		}
	}
	median := func(timed func() error) float64 {
		var times []float64
		r.do(timed)
		r.do(func() (err error) {
			times, _, err = timer.Time(slices.Repeat([]device.Sample{{Timed: timed}}, samples))
			return err
		})
		if r.err != nil {
			return 0
		}
		return result.Summarize(times, 1).Median
	}
	inGraph := func(count int) (microseconds float64) {
		r.do(func() error {
			graph, err := timer.Record(idle(count))
			if err == nil {
				defer graph.Destroy()
				microseconds = median(graph.Replay)
			}
			return err
		})
		return microseconds
	}
	if !timer.Gated() {
		return &overhead{} // the host's jitter would swamp it
	}
	lone, few, many := median(idle(1)), inGraph(short), inGraph(long)
	if r.err != nil {
		return nil
	}
	each := max(many-few, 0) / (long - short)
	// Another process on the card can stretch any of the three; too little taken off is the safer error.
	sane := func(x float64) float64 { return min(max(x, 0), mostOverhead) }
	return &overhead{sane(lone - each), sane(few - short*each)}
}

// oneRun turns what a sample read into the time of one run.
func (o *overhead) oneRun(sample float64, repeats int) float64 {
	if repeats == 1 {
		return max(sample-o.lone, 0)
	}
	return max(sample-o.graph, 0) / float64(repeats)
}
