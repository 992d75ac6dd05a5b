// Package human formats numbers and lists for people to read.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Count groups digits: "65,536".
func Count[N int | int64 | uint64](n N) string {
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Of counts a noun whose plural takes an s: "1 element", "4 elements".
func Of[N int | int64 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Bytes uses binary units: "1.5 GiB".
func Bytes(n int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"}
	size := float64(n)
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strconv.FormatFloat(math.Round(size*10)/10, 'f', -1, 64) + " " + units[0]
}

// Figure gives four significant digits, and all of them before the point.
func Figure(x float64) string {
	if x >= 999.95 {
		return Count(int64(math.Round(x)))
	}
	decimals := 3
	for limit := 9.9995; x >= limit; limit *= 10 {
		decimals--
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// List joins the first few items, and counts the rest.
func List(items []string) string {
	const shown = 8
	if len(items) > shown {
		return strings.Join(items[:shown], "; ") + " and " + Count(len(items)-shown) + " more"
	}
	return strings.Join(items, "; ")
}

// Fixed is C's "%.Nf", with C's spellings of NaN and infinity.
func Fixed(x float32, decimals int) string {
	sign := ""
	if math.Float32bits(x)>>31 == 1 {
		sign = "-"
	}
	switch wide := float64(x); {
	case math.IsNaN(wide):
		return sign + "nan"
	case math.IsInf(wide, 0):
		return sign + "inf"
	default:
		return strconv.FormatFloat(wide, 'f', decimals, 64)
	}
}
