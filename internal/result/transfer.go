package result

import (
	"math"
)

// Transfer is how a result's data was moved between host and device, and what that cost.
type Transfer struct {
	Strategy string  `json:"strategy"`
	Phases   *Phases `json:"phases_us"` // null where nothing was timed
	// Size is the largest buffer that is moved, and In and Out are all that goes each way in one run.
	Size int64 `json:"size_bytes,omitempty"`
	In   int64 `json:"in_bytes,omitempty"`
	Out  int64 `json:"out_bytes,omitempty"`
}

func (t *Transfer) key() string {
	if t == nil {
		return ""
	}
	return "|" + t.Strategy
}

// Lap is one run by the host's clock, in microseconds. A step that the strategy lacks takes 0.
type Lap struct {
	Write, CopyIn, Launch, CopyOut, Wait, Read float64
}

// Phases is the seven times of a run. Sums are taken run by run, so their medians need not add up.
type Phases struct {
	Launch       Phase `json:"launch"`
	CopyIn       Phase `json:"copy_in"`
	CopyOut      Phase `json:"copy_out"`
	Calls        Phase `json:"calls"`          // the three above
	CallsAndWait Phase `json:"calls_and_wait"` // and the final wait
	CPUAccess    Phase `json:"cpu_access"`
	Overall      Phase `json:"overall"`
}

// Phase is one of those times in every run.
type Phase struct {
	Time
	Deviation float64   `json:"std_dev"`
	Runs      []float64 `json:"runs"`
}

// NewPhases takes at least one Lap.
func NewPhases(laps []Lap) *Phases {
	phase := func(of func(Lap) float64) (p Phase) {
		for _, lap := range laps {
			p.Runs = append(p.Runs, tidy(of(lap)))
		}
		_, deviation := MeanAndDeviation(p.Runs)
		p.Time, p.Deviation = Summarize(p.Runs, 1), tidy(deviation)
		return p
	}
	calls := func(l Lap) float64 { return l.CopyIn + l.Launch + l.CopyOut }
	return &Phases{
		Launch:       phase(func(l Lap) float64 { return l.Launch }),
		CopyIn:       phase(func(l Lap) float64 { return l.CopyIn }),
		CopyOut:      phase(func(l Lap) float64 { return l.CopyOut }),
		Calls:        phase(calls),
		CallsAndWait: phase(func(l Lap) float64 { return calls(l) + l.Wait }),
		CPUAccess:    phase(func(l Lap) float64 { return l.Write + l.Read }),
		Overall:      phase(func(l Lap) float64 { return l.Write + calls(l) + l.Wait + l.Read }),
	}
}

// MeanAndDeviation takes the values as the whole population.
func MeanAndDeviation(values []float64) (mean, deviation float64) {
	count := float64(len(values))
	for _, v := range values {
		mean += v / count
	}
	for _, v := range values {
		deviation += (v - mean) * (v - mean) / count
	}
	return mean, math.Sqrt(deviation)
}
