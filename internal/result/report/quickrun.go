package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

func milliseconds(microseconds float64) float32 { return float32(microseconds / 1000) }

// QuickRun writes a result as QuickRunCUDA does.
type QuickRun struct {
	To io.Writer
	result.Meter
	Threads, Blocks int64
	Persistent      bool
	ListRuns        bool
	Floats          bool // C is compared as floats, to a tolerance
}

func (q QuickRun) Write(r *result.Result) {
	if q.Persistent {
		fmt.Fprintf(q.To, "Using persistent blocks (%d = 1 per SM)\n", q.Blocks)
	}
	io.WriteString(q.To, r.Output)
	if r.Counted != nil {
		t := r.Counted.Time()
		q.runs(r.Counted.Each)
		q.time(t.Mean, t.MeanWithGaps)
	} else if r.Time != nil {
		q.time(r.Time.Median, 0)
	}
	if d := r.Difference; d != nil {
		got, want := math.Float32frombits(uint32(d.Got)), math.Float32frombits(uint32(d.Want))
		fmt.Fprintf(q.To, "First difference at index %d: ", d.Index)
		if q.Floats {
			apart := math.Float32frombits(math.Float32bits(got-want) &^ (1 << 31))
			fmt.Fprintf(q.To, "%s vs %s (diff %s)\n", human.Fixed(got, 8), human.Fixed(want, 8), human.Fixed(apart, 8))
		} else {
			fmt.Fprintf(q.To, "%d vs %d\nHex: %08[1]x vs %08[2]x\nFP32: %s vs %s\n", d.Got, d.Want, human.Fixed(got, 4), human.Fixed(want, 4))
		}
	}
}

func (q QuickRun) runs(each []float64) {
	if !q.ListRuns {
		return
	}
	texts := make([]string, len(each))
	for i, run := range each {
		texts[i] = human.Fixed(milliseconds(run), 5) + " "
	}
	fmt.Fprintf(q.To, "Individual runtimes: %s\n", strings.Join(texts, " / "))
}

func (q QuickRun) time(mean, withFlushes float64) {
	line := "\n" + human.Fixed(milliseconds(mean), 5) + " ms"
	if withFlushes > 0 {
		line += " (" + human.Fixed(milliseconds(withFlushes), 5) + " ms including L2 flushes)"
	}
	if perf := q.Perf(mean, q.Threads, q.Blocks); perf != nil {
		line += " ==> " + human.Fixed(float32(perf.Value), 4) + " " + q.Unit
		if q.Limit > 0 {
			line += " ==> " + human.Fixed(100*float32(perf.Value)/q.Limit, 3) + "%"
		}
	}
	fmt.Fprint(q.To, line, "\n\n")
}
