// Package cformat formats as a kernel's printf does.
package cformat

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
)

// Memory holds the arguments and the strings that they point to.
type Memory interface {
	// Load returns so many bytes as a little-endian number.
	Load(address uint64, bytes int) uint64
}

// String reads a C string, of at most limit bytes unless that is negative.
func String(memory Memory, address uint64, limit int) string {
	var text []byte
	for ; len(text) != limit; address++ {
		c := byte(memory.Load(address, 1))
		if c == 0 {
			break
		}
		text = append(text, c)
	}
	return string(text)
}

var directive = lazy.Regexp(`%([-+ #0]*)(\*|\d{0,6})(\.\*|\.\d{0,6})?(hh|h|ll|l|z|j|t)?([diouxXcspfFeEgGaA%])`)

// Sprintf formats the arguments that are packed from an address on, each at a
// multiple of its size. It also returns how many it used.
// It converts no more of them once the text is longer than limit.
func Sprintf(memory Memory, format string, arguments uint64, limit int) (text string, used int) {
	next := func(bytes uint64) uint64 {
		arguments = (arguments+bytes-1)/bytes*bytes + bytes
		used++
		return memory.Load(arguments-bytes, int(bytes))
	}
	number := func(text string) int {
		if text == "*" {
			return max(-1e6, min(int(int32(next(4))), 1e6))
		}
		n, _ := strconv.Atoi(text) // no digits mean 0
		return n
	}
	convert := func(parts []string) string {
		c := conversion{flags: parts[1], width: number(parts[2]), precision: -1, verb: parts[5][0]}
		if parts[3] != "" {
			c.precision = max(-1, number(parts[3][1:]))
		}
		switch c.verb {
		case '%':
			return "%"
		case 'c':
			return c.pad("", string([]byte{byte(next(4))}), false)
		case 's':
			if address := next(8); address != 0 {
				return c.pad("", String(memory, address, c.precision), false)
			}
			return c.pad("", "(null)", false)
		case 'p':
			if address := next(8); address != 0 {
				return c.pad("0x", strconv.FormatUint(address, 16), false)
			}
			return c.pad("", "(nil)", false)
		case 'd', 'i', 'o', 'u', 'x', 'X':
			bytes := cmp.Or(map[string]uint64{"hh": 1, "h": 2, "": 4}[parts[4]], 8)
			return c.integer(next(max(bytes, 4)), 64-8*bytes)
		}
		return c.float(math.Float64frombits(next(8)))
	}
	length := 0
	text = directive().ReplaceAllStringFunc(format, func(match string) string {
		if length > limit {
			return ""
		}
		converted := convert(directive().FindStringSubmatch(match))
		length += len(converted)
		return converted
	})
	return text, used
}

type conversion struct {
	flags            string
	width, precision int // a precision of -1 is none
	verb             byte
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

func (c conversion) pad(prefix, body string, zerosAllowed bool) string {
	if 'A' <= c.verb && c.verb <= 'Z' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	missing := max(0, max(c.width, -c.width)-len(prefix)-len(body))
	switch {
	case c.has("-") || c.width < 0:
		return prefix + body + strings.Repeat(" ", missing)
	case c.has("0") && zerosAllowed:
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

// integer ignores the top unused bits of value.
func (c conversion) integer(value, unused uint64) string {
	magnitude, prefix, base := value<<unused>>unused, "", 10
	switch c.verb {
	case 'd', 'i':
		signed := int64(value<<unused) >> unused
		prefix = c.sign(signed < 0)
		if signed < 0 {
			magnitude = uint64(-signed)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if c.has("#") && magnitude != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if c.precision == 0 && magnitude == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, c.precision-len(digits))) + digits
	if base == 8 && c.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.pad(prefix, digits, c.precision < 0)
}

func (c conversion) float(x float64) string {
	sign, verb := c.sign(math.Signbit(x)), c.verb|0x20
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return c.pad(sign, "nan", false)
	case math.IsInf(x, 0):
		return c.pad(sign, "inf", false)
	case verb == 'a':
		// C does not pad this exponent.
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', c.precision, 64)[2:], "p")
		power, _ := strconv.Atoi(exponent)
		return c.pad(sign+"0x", fmt.Sprintf("%sp%+d", mantissa, power), true)
	}
	precision, format := c.precision, "%.*"
	if precision < 0 {
		precision = 6
	}
	if c.has("#") {
		format = "%#.*"
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	return c.pad(sign, fmt.Sprintf(format+string(verb), precision, x), true)
}
