package gpu

import (
	"math"
	"testing"

	"kerf/internal/device"
)

// The figures are dense TFLOP/s from NVIDIA's data sheets and white papers, at the boost clock that each names or implies. 0 is for no peak.
func TestPeaksAreThePublishedOnes(t *testing.T) {
	type figures map[string]float64
	for _, c := range []struct {
		name         string
		cc, sms, mhz int
		want         figures
	}{
		{"Tesla V100-SXM2-16GB", 70, 80, 1530, figures{"f64": 7.8, "f32": 15.7, "f16": 125, "bf16": 0}},
		{"Xavier", 72, 8, 1377, figures{"f32": 1.4, "f16": 11.3, "i8": 22.6}},
		{"Tesla T4", 75, 40, 1590, figures{"f32": 8.1, "f16": 65, "i8": 130, "tf32": 0}},
		{"NVIDIA GeForce RTX 2080 Ti", 75, 68, 1545, figures{"f32": 13.4, "f16": 53.8, "f16_acc16": 107.6, "i8": 215.2}},
		{"NVIDIA GeForce GTX 1660 Ti", 75, 24, 1770, figures{"f32": 5.4, "f16": 0}},
		{"NVIDIA A100-SXM4-40GB", 80, 108, 1410, figures{"f64": 9.7, "f64_tensor": 19.5, "f32": 19.5, "tf32": 156, "bf16": 312, "i8": 624, "f8": 0}},
		{"NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80, 14, 1410, figures{"f16": 312 * 14.0 / 108}},
		{"NVIDIA GeForce RTX 3090", 86, 82, 1695, figures{"f32": 35.6, "tf32": 35.6, "bf16": 71, "f16": 71, "f16_acc16": 142, "i8": 284}},
		{"NVIDIA A40", 86, 84, 1740, figures{"f32": 37.4, "tf32": 74.8, "bf16": 149.7, "i8": 299.3}},
		{"NVIDIA A10G", 86, 80, 1710, figures{"f32": 35, "f16": 0}},
		{"Orin", 87, 16, 1300, figures{"f32": 5.3, "f16_acc16": 43, "i8": 85, "bf16": 0}},
		{"NVIDIA GeForce RTX 4090", 89, 128, 2520, figures{"f32": 82.6, "tf32": 82.6, "f16": 165.2, "f16_acc16": 330.3, "f8": 330.3, "f8_acc16": 660.6, "i8": 660.6}},
		{"NVIDIA L4", 89, 58, 2040, figures{"f32": 30.3, "tf32": 60, "bf16": 121, "f8": 242.5}},
		{"NVIDIA L40", 89, 142, 2490, figures{"f32": 90.5, "tf32": 90.5, "bf16": 181, "f8": 362}},
		{"NVIDIA L40S", 89, 142, 2520, figures{"f32": 91.6, "tf32": 183, "bf16": 362, "f8": 733}},
		{"NVIDIA H100 80GB HBM3", 90, 132, 1980, figures{"f64": 33.5, "f64_tensor": 66.9, "f32": 66.9}},
		{"NVIDIA H100 80GB HBM3", 90, 132, 1830, figures{"tf32": 494.7, "bf16": 989.4, "f8": 1978.9}},
		{"NVIDIA H20", 90, 78, 1980, figures{"bf16": 0, "f64": 0}},
		{"NVIDIA B200", 100, 148, 1965, figures{"f64": 37, "f32": 75}},
		{"NVIDIA B200", 100, 148, 1856, figures{"tf32": 1125, "bf16": 2250, "f8": 4500, "f4": 9000}},
		{"NVIDIA B300", 103, 148, 1856, figures{"bf16": 2250, "f4": 13500, "i8": 0}},
		{"NVIDIA Thor", 110, 20, 1575, figures{"f32": 8.064, "f16": 258, "f8": 517, "f4": 1035}},
		{"NVIDIA GeForce RTX 5090", 120, 170, 2407, figures{"f32": 104.8, "tf32": 104.8, "bf16": 209.5, "f16_acc16": 419, "f8": 419, "f4": 1676}},
		{"NVIDIA GeForce RTX 5090 D", 120, 170, 2407, figures{"f4": 0}},
		{"NVIDIA RTX PRO 6000 Blackwell Workstation Edition", 120, 188, 2617, figures{"f32": 126, "bf16": 503.8, "f8": 1007.6, "f4": 2015.2}},
		{"NVIDIA GB10", 121, 48, 2418, figures{"f32": 29.7, "bf16": 0}},
	} {
		peaks := peakGFlops(device.Info{Name: c.name, CC: c.cc, SMs: c.sms, ClockMHz: c.mhz})
		for kind, want := range c.want {
			if got := peaks[kind] / 1000; math.Abs(got-want) > 0.015*want {
				t.Errorf("%s: %s is %.1f TFLOP/s, want %g", c.name, kind, got, want)
			}
		}
	}
}
