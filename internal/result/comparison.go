package result

import (
	"cmp"
	"math"

	"kerf/internal/spec/space"
)

// Verdict says how B's time compares with A's.
type Verdict string

const (
	Faster       Verdict = "faster"
	Slower       Verdict = "slower"
	NoDifference Verdict = "no difference"
)

// The sides of a Comparison.
const (
	SideA = "a"
	SideB = "b"
)

// Comparison is two results for one problem.
type Comparison struct {
	Problem space.Point `json:"problem"`
	A       *Result     `json:"a"`
	B       *Result     `json:"b"`
	// Ratio is nil, and Verdict empty, unless both were timed.
	Ratio   *Ratio  `json:"ratio"`
	Verdict Verdict `json:"verdict,omitempty"`
}

// Ratio is B's time over A's, with its 95% interval.
type Ratio struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	// Rounds is set if the two were timed in turns.
	Rounds int `json:"rounds,omitempty"`
}

// Against names side A and keeps the ratio, which a result file could not otherwise give back: it rests on paired samples.
type Against struct {
	Problem space.Point `json:"problem"`
	Params  space.Point `json:"params"`
	Ratio   Ratio       `json:"ratio"`
}

// KeepInB gives side B its Against.
func (c *Comparison) KeepInB() {
	c.B.Against = nil
	if c.Ratio != nil {
		c.B.Against = &Against{c.A.Problem, c.A.Params, *c.Ratio}
	}
}

// Comparisons pairs each side B with its side A. A side B without Against is set against the A before it, as if they were separate runs.
func (f *File) Comparisons() (all []*Comparison) {
	var latestA *Result
	for _, r := range f.Results {
		if r.Side == SideA {
			latestA = r
			continue
		}
		c := &Comparison{Problem: r.Problem, A: latestA, B: r}
		if r.Against != nil {
			c.A = f.Find(Key(r.Against.Problem, r.Against.Params) + SideA)
		}
		if r.Side != SideB || c.A == nil {
			continue
		}
		if r.Against != nil {
			c.Judge(r.Against.Ratio)
		} else if c.A.CanWin() && r.CanWin() {
			c.Judge(RatioOfRuns(*c.A.Time, *r.Time))
		}
		all = append(all, c)
	}
	return all
}

// Judge sets the Ratio and the Verdict. It reports a difference only if the whole interval is beyond SameSpeed.
func (c *Comparison) Judge(r Ratio) {
	c.Ratio, c.Verdict = &r, NoDifference
	switch {
	case r.Low > 1+SameSpeed:
		c.Verdict = Slower
	case r.High < 1/(1+SameSpeed):
		c.Verdict = Faster
	}
}

// RatioOfTurns takes each side's time, round by round. A drift of the card's speed affects both sides of a round, and so cancels.
func RatioOfTurns(a, b []Time) Ratio {
	e := estimate{samples: make([]float64, len(a))}
	for i := range a {
		over := max(a[i].Median, leastTime)
		e.samples[i] = max(b[i].Median, leastTime) / over
		e.step = max(e.step, b[i].Step/float64(b[i].Samples)/over) // what one reading more or less does
	}
	e.reach = max(e.step, SameSpeed/5)
	center := e.center()
	low, high := e.interval(center)
	return Ratio{tidy(center), tidy(low), tidy(high), len(a)}
}

// WithDoubt widens a RatioOfTurns by what no number of rounds lessens. It takes one turn of each side.
// On an H200 a reading is off by an amount that repeats with every 0.2 µs of a kernel's length, and differs between processes.
func (r Ratio) WithDoubt(a, b Time) Ratio {
	doubt := overheadDoubt / float64(max(min(a.Repeats, b.Repeats), 1)) / max(a.Median, leastTime)
	r.Low, r.High = tidy(max(r.Median-math.Hypot(r.Median-r.Low, doubt), 0)), tidy(r.Median+math.Hypot(r.High-r.Median, doubt))
	return r
}

// leastTime keeps a ratio finite, in microseconds.
const leastTime = 0.001

// RatioOfRuns is for times from separate runs. Those differ by more than their own intervals say.
func RatioOfRuns(a, b Time) Ratio {
	over := func(x, y float64) float64 { return max(x, leastTime) / max(y, leastTime) }
	return Ratio{
		Median: tidy(over(b.Median, a.Median)),
		Low:    tidy(over(b.Low, a.High) / (1 + SameSpeed)),
		High:   tidy(over(b.High, a.Low) * (1 + SameSpeed)),
	}
}

// Width is the interval's longer half, as a share of the median.
func (r Ratio) Width() float64 { return max(r.High-r.Median, r.Median-r.Low) / r.Median }

// Pair matches the problems of two lists by their index. Two lone problems are a pair whatever they are.
func Pair(a, b []space.Point) (pairs [][2]int, unpaired []string) {
	if len(a) == 1 && len(b) == 1 {
		return [][2]int{{0, 0}}, nil
	}
	inB := map[string]int{}
	for k, problem := range b {
		inB[problem.Key()] = k
	}
	for i, problem := range a {
		if k, found := inB[problem.Key()]; found {
			pairs = append(pairs, [2]int{i, k})
			delete(inB, problem.Key())
		} else {
			unpaired = append(unpaired, cmp.Or(problem.String(), "a problem with no sizes"))
		}
	}
	for _, problem := range b {
		if _, left := inB[problem.Key()]; left {
			unpaired = append(unpaired, cmp.Or(problem.String(), "a problem with no sizes"))
		}
	}
	return pairs, unpaired
}
