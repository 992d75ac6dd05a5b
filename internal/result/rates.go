package result

import (
	"math"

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
}

// Work is what one run of a configuration does.
type Work struct {
	Bytes, Flops float64
	Math         string // whose peak Flops is a share of; "" for f32
	Footprint    int64  // bytes, of the buffers that the launches are given
	Warm         bool
}

// Rate fills in the Rates of a timed result.
func (r *Result) Rate(w Work, card device.Info) {
	r.Rates = Rates{}
	if r.Time.Median == 0 {
		return
	}
	round := func(x float64) float64 { return math.Round(x*1e6) / 1e6 }
	r.GBps, r.GFlops = round(w.Bytes/r.Time.Median/1e3), round(w.Flops/r.Time.Median/1e3)
	switch {
	case w.Warm && w.Footprint > 0 && w.Footprint <= card.L2Bytes:
		r.L2 = FitsInL2
	case card.PeakGBps == 0:
	case r.GBps <= card.PeakGBps:
		r.BandwidthShare = round(r.GBps / card.PeakGBps)
	case w.Bytes-card.PeakGBps*1e3*r.Time.Median <= 2*float64(card.L2Bytes):
		// Even after a flush, L2 takes writes that reach DRAM only later.
		r.L2 = PartlyInL2
	default:
		r.Notes = append(r.Notes, "[work] bytes is more than DRAM could move in this time, so no share of its peak is given: caches serve part of it, or it is overstated")
	}
	if w.Math == "" {
		w.Math = "f32"
	}
	switch peak := card.PeakGFlops[w.Math]; {
	case peak == 0:
	case r.GFlops <= peak:
		r.FlopsShare = round(r.GFlops / peak)
	default:
		r.Notes = append(r.Notes, "[work] flops is more than the card's "+w.Math+" peak allows, so no share of it is given: check flops and math")
	}
}
