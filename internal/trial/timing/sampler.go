// Package timing takes samples of work on a device. It knows only how to queue one run of that work.
package timing

import (
	"slices"
	"time"

	"kerf/internal/device"
	"kerf/internal/result"
)

// opsPerBatch keeps the gated queue far shorter than the driver's, which would block when full.
const opsPerBatch = 256

// Work is what a sample times. Neither function may allocate, load or wait.
type Work struct {
	// Prepare queues what comes before each sample, outside its time. It may be nil.
	Prepare func() error
	// Run queues one run.
	Run func() error
	// Operations is the most that one call of each gives the device.
	Operations int
	// Repeatable is set if a sample may hold several runs with no Prepare between them.
	Repeatable bool
}

// Sampler times Work on one device.
type Sampler struct {
	timer    device.Timer
	runEmpty func() error
	overhead *overhead // nil until the first samples
	pacer    pacer
}

// NewSampler takes a function that queues an empty kernel, with which it measures what a sample itself costs.
func NewSampler(timer device.Timer, runEmpty func() error) *Sampler {
	return &Sampler{timer: timer, runEmpty: runEmpty, pacer: pacer{timer: timer}}
}

// Disturbances lists what makes the latest times less trustworthy.
func (s *Sampler) Disturbances() []string {
	notes := s.timer.Disturbances()
	if !s.timer.QueuedAhead() {
		notes = append(notes, "launches wait for the card (a profiler, or CUDA_LAUNCH_BLOCKING?), so times include the host's jitter and the events' own cost")
	}
	return notes
}

// Deadline is when sampling must end, in a trial that began now and is killed after limit. It is zero if limit is.
func Deadline(limit time.Duration) time.Time {
	const usableShare = 0.6
	if limit == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(usableShare * float64(min(limit, 24*time.Hour))))
}

// series is the samples of one Work. It keeps the first error, and takes no sample after one.
type series struct {
	*Sampler
	sample     device.Sample
	operations int
	repeats    int // runs in each sample
	deadline   time.Time
	cost       time.Duration // the mean of the latest samples, by the host's clock
	length     time.Duration // the same by the card's
	busy       time.Duration // the sum of the lengths
	mostIdle   int           // that the pacer may leave, as a multiple of a burst
	lone       int           // how many lone samples it has taken
	err        error
}

func (s *Sampler) newSeries(work Work, deadline time.Time) *series {
	const events = 2
	return &series{Sampler: s, sample: device.Sample{Before: work.Prepare, Timed: work.Run}, operations: work.Operations + events, repeats: 1, deadline: deadline}
}

// fullBatch has as many of the samples that are left as can wait behind the gate.
func (s *series) fullBatch(left int) []device.Sample {
	return slices.Repeat([]device.Sample{s.sample}, min(left, max(opsPerBatch/s.operations, 1)))
}

// loneSample is a batch of one. A sample with more waiting behind it reads longer, and varies more.
// Every second one starts with an empty kernel: on Hopper, samples that are an even number of launches apart all read a little high, or all low.
func (s *series) loneSample(int) []device.Sample {
	sample := s.sample
	if s.lone++; s.lone%2 == 0 {
		sample.Before = func() error {
			if err := s.runEmpty(); err != nil || s.sample.Before == nil {
				return err
			}
			return s.sample.Before()
		}
	}
	return []device.Sample{sample}
}

// read returns what the device's clock reads for each of count samples, and for all their batches with the gaps between samples.
func (s *series) read(count int, nextBatch func(left int) []device.Sample) (readings []float64, total float64) {
	for started, queued := time.Now(), 0; queued < count && s.err == nil; {
		batch, paced := nextBatch(count-queued), s.canPace() && s.pacer.active()
		if paced {
			s.pacer.wait()
		}
		times, span, err := s.timer.Time(batch)
		if paced {
			s.pacer.ran(duration(span), s.mostIdle)
		}
		readings, total, queued = append(readings, times...), total+span, queued+len(batch)
		s.cost, s.length = time.Since(started)/time.Duration(queued), max(duration(total)/time.Duration(queued), 1)
		s.busy, s.err = s.busy+duration(span), err
	}
	return readings, total
}

func duration(microseconds float64) time.Duration {
	return time.Duration(microseconds * float64(time.Microsecond))
}

// take returns the time of one run in each of count samples, or nil after an error.
func (s *series) take(count int) []float64 { return s.takeIn(count, s.loneSample) }

func (s *series) takeIn(count int, nextBatch func(left int) []device.Sample) []float64 {
	times, _ := s.read(count, nextBatch)
	if s.err == nil && s.overhead == nil && count > 0 {
		s.overhead, s.err = s.calibrate() // by now the card is awake, and the gate is known to work or not
	}
	if s.err != nil {
		return nil
	}
	for i, reading := range times {
		times[i] = s.overhead.oneRun(reading, s.repeats)
	}
	return times
}

// summary leaves out the overhead's doubt, which no number of samples can lessen.
func (s *series) summary(times []float64) result.Time {
	return s.overhead.clock.Summarize(times, s.repeats).InOneProcess()
}

// affordable is how many samples fit in span, and before the deadline.
func (s *series) affordable(span time.Duration) int {
	if !s.deadline.IsZero() {
		span = min(span, time.Until(s.deadline)-s.cost)
	}
	return int(max(span, 0) / max(s.cost, time.Microsecond))
}

// Undisturbed returns the time of a single run, which is expected to take so many microseconds.
// That is the least of up to count samples or, where that would only show the clock's rounding, the center of more.
func (s *Sampler) Undisturbed(work Work, count int, expected float64, deadline time.Time) (float64, error) {
	samples := s.newSeries(work, deadline)
	samples.cost = duration(expected)
	averaged := 0
	if s.overhead != nil && s.overhead.clock.Step > coarseFrom {
		averaged = result.Time{Median: expected, Step: s.overhead.clock.Step}.SamplesToAverage()
	}
	times := samples.take(max(min(max(count, averaged), samples.affordable(time.Second)), 1))
	switch {
	case samples.err != nil:
		return 0, samples.err
	case averaged > 1:
		return samples.summary(times).Median, nil
	}
	return slices.Min(times), nil
}
