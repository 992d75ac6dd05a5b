package timing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kerf/internal/device"
	"kerf/internal/result"
)

const (
	// The card's power and clock need energySettling to become steady, and then the counter is read over energyWindow.
	energySettling = 300 * time.Millisecond
	energyWindow   = 500 * time.Millisecond
	// A batch is long enough for the wait after it to leave the card idle for under 1% of the time.
	energyBatchMicroseconds = 10_000
	counterPoll             = time.Millisecond
	counterPatience         = 3 * time.Second
)

// reading is a total, at the moment that it became so.
type reading struct {
	at    time.Time
	total float64
}

// Energy runs the work back to back, and divides the energy between two steps of the card's counter by the runs between them.
// A run takes about so many microseconds, and wait returns when the card is idle.
func (s *Sampler) Energy(work Work, microseconds float64, meter device.Meter, wait func() error) (*result.Energy, error) {
	samples := s.newSeries(work, time.Time{})
	if work.Repeatable {
		if graph := samples.useGraph(repeatsFor(microseconds, true, result.Clock{})); graph != nil {
			defer graph.Destroy()
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var counter [2]reading
	var counterErr error
	counted, runs := make(chan struct{}), []reading{{time.Now(), 0}}
	go func() {
		defer close(counted)
		counter, counterErr = readCounter(ctx, meter, max(energyWindow, time.Duration(4*microseconds)*time.Microsecond))
	}()
	size := min(int(energyBatchMicroseconds/max(microseconds, 1))/samples.repeats+1, opsPerBatch)
	for finished := false; !finished && samples.err == nil; {
		select {
		case <-counted:
			finished = true // one more batch puts a count after the counter's last step
		default:
		}
		samples.err = cmp.Or(repeat(samples.runOnce, size)(), wait())
		runs = append(runs, reading{time.Now(), runs[len(runs)-1].total + float64(size*samples.repeats)})
	}
	stop()
	<-counted
	if err := cmp.Or(samples.err, counterErr); err != nil {
		return nil, err
	}
	joules := counter[1].total - counter[0].total
	return &result.Energy{
		Joules: joules / (totalAt(runs, counter[1].at) - totalAt(runs, counter[0].at)), Watts: joules / counter[1].at.Sub(counter[0].at).Seconds(),
	}, nil
}

func (s *series) runOnce() error {
	if s.sample.Before != nil {
		if err := s.sample.Before(); err != nil {
			return err
		}
	}
	return s.sample.Timed()
}

// readCounter returns the counter's first step after the settling, and its first at least a window later.
func readCounter(ctx context.Context, meter device.Meter, window time.Duration) (steps [2]reading, err error) {
	from := time.Now().Add(energySettling)
	last, err := meter.Joules()
	for found := 0; err == nil && found < len(steps); err = cmp.Or(err, ctx.Err()) {
		time.Sleep(counterPoll)
		now := reading{at: time.Now()}
		now.total, err = meter.Joules()
		switch {
		case now.total != last && now.at.After(from):
			steps[found], from = now, now.at.Add(window-window/20)
			found++
		case time.Since(from) > counterPatience:
			err = errors.New("the card's energy counter does not move")
		}
		last = now.total
	}
	return steps, err
}

// totalAt interpolates between readings, of which one is before the moment and one after.
func totalAt(readings []reading, moment time.Time) float64 {
	i := max(slices.IndexFunc(readings, func(r reading) bool { return !r.at.Before(moment) }), 1)
	before, after := readings[i-1], readings[i]
	return before.total + (after.total-before.total)*float64(moment.Sub(before.at))/float64(after.at.Sub(before.at))
}
