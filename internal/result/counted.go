package result

// Counted is a fixed number of runs, timed as they came, in microseconds.
type Counted struct {
	Runs int
	// Total is from the start of the first to the end of the last, with any flushes.
	Total float64
	Each  []float64 // nil unless the runs were timed apart
}

// Time gives the plain mean, and of runs that were timed apart the median too.
func (c *Counted) Time() Time {
	overall := tidy(c.Total / float64(c.Runs))
	if c.Each == nil {
		return Time{Median: overall, Low: overall, High: overall, Samples: 1, Repeats: c.Runs, Mean: overall}
	}
	t, sum := Summarize(c.Each, 1), 0.0
	for _, run := range c.Each {
		sum += run
	}
	t.Mean, t.MeanWithGaps = tidy(sum/float64(c.Runs)), overall
	return t
}

// Perf is a count of the user's own, per second.
type Perf struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
	Share float64 `json:"share,omitempty"` // of the user's own limit
}
