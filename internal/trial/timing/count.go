package timing

import (
	"time"

	"kerf/internal/result"
)

// CountApart times each of so many runs as it is, with no warm-up and nothing taken off.
func (s *Sampler) CountApart(work Work, runs int) (*result.Counted, error) {
	samples := s.newSeries(work, time.Time{})
	each, total := samples.read(runs, samples.fullBatch)
	return &result.Counted{Runs: runs, Total: total, Each: each}, samples.err
}

// CountTogether is CountApart with no event between the runs, and so with only their total.
func (s *Sampler) CountTogether(run func() error, runs int) (*result.Counted, error) {
	counted := &result.Counted{Runs: runs}
	for left := runs; left > 0; left -= opsPerBatch {
		batch := s.newSeries(Work{Run: repeat(run, min(left, opsPerBatch))}, time.Time{})
		readings, _ := batch.read(1, batch.fullBatch)
		if batch.err != nil {
			return nil, batch.err
		}
		counted.Total += readings[0]
	}
	return counted, nil
}
