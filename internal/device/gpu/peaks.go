package gpu

import (
	"maps"

	"kerf/internal/base/lazy"
	"kerf/internal/device"
)

// perClock is the operations of one SM in a cycle, dense, by the names of device.Maths. A multiply-add is two.
type perClock map[string]float64

// everyCard has the rates that all cards of a compute capability share.
var everyCard = map[int]perClock{
	60:  {"f64": 64, "f32": 128},
	61:  {"f64": 8, "f32": 256},
	70:  {"f64": 64, "f32": 128, "f16": 1024, "f16_acc16": 1024},
	72:  {"f32": 128, "f16": 1024, "f16_acc16": 1024, "i8": 2048},
	75:  {"f64": 4, "f32": 128},
	80:  {"f32": 128},
	86:  {"f64": 4, "f32": 256},
	87:  {"f32": 256, "f16_acc16": 2048, "i8": 4096},
	88:  {"f32": 256},
	89:  {"f64": 4, "f32": 256},
	90:  {"f32": 256},
	100: {"f64": 128, "f64_tensor": 128, "f32": 256},
	101: {"f32": 256},
	103: {"f32": 256},
	110: {"f32": 256},
	120: {"f64": 4, "f32": 256},
	121: {"f32": 256},
}

// tensorCores gives the rates that follow from f16's with a sum in f16. A GeForce has half of that with a sum in f32.
func tensorCores(cc int, f16, withF32Sum float64) perClock {
	rates := perClock{"f16_acc16": f16, "f16": withF32Sum, "i8": 2 * f16}
	if cc >= 80 {
		rates["bf16"], rates["tf32"] = withF32Sum, withF32Sum/2
	}
	if cc >= 89 {
		rates["f8"], rates["f8_acc16"] = 2*withF32Sum, 2*f16
	}
	if cc >= 100 {
		rates["f4"] = 4 * f16
	}
	return rates
}

func (r perClock) with(more perClock) perClock {
	maps.Copy(r, more)
	return r
}

// publishedRates adds what NVIDIA publishes for the card of this name. Others of its capability, such as an H20, an L20 or
// a GTX 1660, have less, so a card that is not listed gets no tensor peak.
func publishedRates(info device.Info) perClock {
	named := func(pattern string) bool { return lazy.Regexp(pattern)().MatchString(info.Name) }
	cc := info.CC
	switch {
	case named(`GeForce RTX \d+( |$)`) && !named(`\d D\b`): // a 4090 D or 5090 D is cut for export
		return tensorCores(cc, 1024, 512)
	case cc == 89 && named(`\bL40(-|$)`):
		return tensorCores(cc, 512, 512)
	case cc == 75 && named(`\bT4G?\b|Quadro RTX|TITAN RTX`), cc == 86 && named(`\bA(2|10|16|40)\b|RTX A\d000`),
		cc == 89 && named(`\bL4\b|L40S|RTX [2456]\d00 .*Ada`), cc == 120 && named(`RTX PRO 6000 `):
		return tensorCores(cc, 1024, 1024)
	case cc == 80 && named(`\bA(100|800|30)`):
		return tensorCores(cc, 2048, 2048).with(perClock{"f64": 64, "f64_tensor": 128})
	case cc == 90 && named(`H[12]00`):
		return tensorCores(cc, 4096, 4096).with(perClock{"f64": 128, "f64_tensor": 256})
	case cc == 90 && named(`H800`):
		return tensorCores(cc, 4096, 4096)
	case cc == 100, cc == 101, cc == 110:
		return tensorCores(cc, 8192, 8192)
	case cc == 103:
		rates := tensorCores(cc, 8192, 8192).with(perClock{"f4": 49152})
		delete(rates, "i8")
		return rates
	}
	return perClock{}
}

func peakGFlops(info device.Info) map[string]float64 {
	peaks := map[string]float64{}
	for math, rate := range publishedRates(info).with(everyCard[info.CC]) {
		peaks[math] = rate * float64(info.SMs) * float64(info.ClockMHz) / 1000
	}
	return peaks
}
