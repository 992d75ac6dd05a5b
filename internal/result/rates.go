package result

import (
	"cmp"
	"fmt"
	"math"

	"kerf/internal/base/human"
	"kerf/internal/device"
)

// How much of a kernel's data the L2 cache served, where that forbids a share of DRAM's peak.
const (
	FitsInL2   = "fits"
	PartlyInL2 = "partly"
)

// Rates is a time as throughput. A share is from 0 to 1, and absent where it would mislead.
type Rates struct {
	GBps           float64 `json:"gbps,omitempty"`
	BandwidthShare float64 `json:"bandwidth_share,omitempty"`
	L2             string  `json:"l2,omitempty"`
	GFlops         float64 `json:"gflops,omitempty"`
	FlopsShare     float64 `json:"flops_share,omitempty"`
	// PeakMath is the arithmetic whose peak FlopsShare is of.
	PeakMath string `json:"peak_math,omitempty"`
}

// Work is what one run of a configuration does.
type Work struct {
	Bytes, Flops float64
	Math         string // one of device.Maths; "" for f32
	Footprint    int64  // bytes, of the buffers that the launches are given
	Warm         bool
}

// Limits is what rates are shares of.
type Limits struct {
	Card device.Info
	// ClockMHz is the highest clock that the card was seen at, or 0.
	ClockMHz int
	// Measured has ceilings for a card that lacks those peaks.
	Measured Ceilings
}

// unseenBoost is how far a rate may pass a peak with no fault of the spec's. A GeForce runs up to a fifth over its rated clock.
const unseenBoost = 1.25

// Rate fills in the Rates of a timed result.
func (r *Result) Rate(w Work, limits Limits) {
	r.Rates = Rates{}
	if r.Time.Median == 0 {
		return
	}
	r.GBps, r.GFlops = roundRate(w.Bytes/r.Time.Median/1e3), roundRate(w.Flops/r.Time.Median/1e3)
	r.shareBandwidth(w, limits)
	if w.Flops > 0 {
		r.shareArithmetic(cmp.Or(w.Math, "f32"), limits)
	}
}

func roundRate(x float64) float64 { return math.Round(x*1e6) / 1e6 }

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Result) shareBandwidth(w Work, limits Limits) {
	card := limits.Card
	peak := cmp.Or(card.PeakGBps, limits.Measured.DRAMGBps)
	switch measured := card.PeakGBps == 0; {
	case w.Warm && w.Footprint > 0 && w.Footprint <= card.L2Bytes:
		r.L2 = FitsInL2
	case peak == 0 || w.Bytes == 0:
	case r.GBps <= peak:
		r.BandwidthShare = roundRate(r.GBps / peak)
		if measured {
			r.note("the driver does not give this card's DRAM peak, so the share is of a copy that kerf measured, at %s GB/s", human.Figure(peak))
		}
	case w.Bytes-peak*1e3*r.Time.Median <= 2*float64(card.L2Bytes):
		// Even after a flush, L2 takes writes that reach DRAM only later.
		r.L2 = PartlyInL2
	case measured && r.GBps <= unseenBoost*peak:
		r.note("the rate is above that of a copy that kerf measured, at %s GB/s, so no share is given", human.Figure(peak))
	default:
		r.note("[work] bytes is more than DRAM could move in this time, so no share of its peak is given: caches serve part of it, or it is overstated")
	}
}

// FasterMath names the other form of an arithmetic, which some cards run twice as fast.
var FasterMath = map[string]string{"f16": "f16_acc16", "f8": "f8_acc16", "f64": "f64_tensor"}

// peak is in GFLOP/s, at the clock that the card was seen to reach. It is 0 if unknown.
func (l Limits) peak(kind string) float64 {
	if rated := l.Card.PeakGFlops[kind]; rated > 0 {
		return rated * max(float64(l.ClockMHz)/float64(max(l.Card.ClockMHz, 1)), 1)
	}
	return l.Measured.GFlops[kind]
}

func (r *Result) shareArithmetic(kind string, limits Limits) {
	if faster := FasterMath[kind]; limits.peak(faster) > unseenBoost*limits.peak(kind) && limits.peak(kind) > 0 {
		if r.GFlops > unseenBoost*limits.peak(kind) {
			r.note("the rate is over the card's %s peak, so it is set against that of %s", kind, faster)
			kind = faster
		} else if kind != "f64" {
			r.note(`the %s peak is for sums in f32; this card is twice as fast with sums in f16, for which give math = "%s"`, kind, faster)
		}
	}
	switch peak, measured := limits.peak(kind), limits.Card.PeakGFlops[kind] == 0; {
	case peak == 0:
		r.note("kerf knows no %s peak for this card, so no share of it is given", kind)
	case r.GFlops <= peak:
		r.FlopsShare, r.PeakMath = roundRate(r.GFlops/peak), kind
		if measured {
			r.note("kerf knows no %s peak for this card, so the share is of a ceiling that it measured, at %s GFLOP/s", kind, human.Figure(peak))
		} else if peak > limits.Card.PeakGFlops[kind] {
			r.note("the card boosts past its rated %s MHz, so the share is of the peak at the highest clock seen", human.Count(limits.Card.ClockMHz))
		}
	case r.GFlops <= unseenBoost*peak:
		r.note("the rate is a little over the card's %s peak, so no share of it is given: the card may have boosted its clock", kind)
	default:
		r.note("[work] flops is more than the card's %s peak allows, so no share of it is given: check flops and math", kind)
	}
}
