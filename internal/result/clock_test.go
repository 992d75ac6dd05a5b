package result

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheStepIsFound(t *testing.T) {
	for want, sets := range map[float64][][]float64{
		0.032: {{3.072, 3.072}, {8.192, 12.448, 17.6}}, // the first set lies on coarse steps by chance
		0.5:   {{2.5, 3}, {8, 12.5}},
		2.048: {{2.048, 4.096}, {10.24}},
		1.024: {{3.072, 2.048, 3.072, 3.008, 3.072}, {8.192, 12.288, 17.312, 22.528, 26.624}}, // as a GeForce reads
	} {
		if got := StepOf(sets...); got != want {
			t.Errorf("%v: got %g, want %g", sets, got, want)
		}
	}
}

func TestTheTimeMovesByLessThanAStep(t *testing.T) {
	for _, step := range []float64{FineStep, CoarseStep} {
		for _, higher := range []int{0, 5, 45, 55, 100} {
			times := append(slices.Repeat([]float64{6}, 100-higher), slices.Repeat([]float64{6 + step}, higher)...)
			got := Clock{Step: step}.Summarize(times, 1).InOneProcess()
			if math.Abs(got.Median-6-step*float64(higher)/100) > 1e-4 || got.High-got.Low < step/20 {
				t.Errorf("with %d of 100 a step of %g higher: %+v", higher, step, got)
			}
		}
	}
}

func TestAnIntervalAllowsForAnotherProcessesSpeed(t *testing.T) {
	got := Clock{Step: FineStep}.Summarize(slices.Repeat([]float64{50}, 1000), 256)
	if own := got.InOneProcess(); math.Abs(got.High-50.05) > 0.001 || math.Abs(got.Low-49.95) > 0.001 || own.High-own.Low > 0.005 {
		t.Errorf("got %+v, and within the process %+v", got, own)
	}
}

func TestFarSamplesCountAsInAMedian(t *testing.T) {
	if got := (Clock{Step: FineStep}).Summarize([]float64{100, 900, 110, 120, 5000, 90, 130}, 1); got.Median != 120 {
		t.Errorf("got %+v", got)
	}
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		step, noise float64
		samples     int
		alike       int // neighbours that have one phase
	}{{FineStep, 0.4, 6, 1}, {FineStep, 20, 30, 1}, {FineStep, 0, 30, 1}, {CoarseStep, 0, 6, 1}, {CoarseStep, 0.4, 300, 1}, {CoarseStep, 0, 3000, 36}} {
		held := 0
		for range 200 {
			truth, phase, times := 100+random.Float64(), 0.0, make([]float64, c.samples)
			for i := range times {
				if i%c.alike == 0 {
					phase = random.Float64()
				}
				times[i] = c.step * math.Floor((truth+c.noise*random.NormFloat64())/c.step+phase)
			}
			if got := (Clock{Step: c.step}).Summarize(times, 1).InOneProcess(); got.Low <= truth && truth <= got.High {
				held++
			}
		}
		if held < 180 {
			t.Errorf("%+v: %d of 200", c, held)
		}
	}
}
