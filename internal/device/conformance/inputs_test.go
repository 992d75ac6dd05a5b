package conformance

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"

	"kerf/internal/device/cpu/alu"
)

// inputTable has a row for each thread, with 8 bytes for each register.
type inputTable struct {
	rows, columns int
	bytes         []byte
}

// random gives the same numbers in every version of Go, which the digests rely on.
type random struct{ *rand.PCG }

func (r random) below(n int) int { return int(r.Uint64() % uint64(n)) }

func (r random) between(low, high int) int { return low + r.below(high-low+1) }

// domain is the values that a register can have.
type domain struct {
	edges []uint64
	// draw returns a random value. All lanes of a warp have one style.
	draw func(r random, style int) uint64
}

const styles = 8

// newInputTable has every pair of the first two operands' edge cases, and then random rows.
// A single operand of 16 bits or fewer takes all its values.
func newInputTable(operands []operand) inputTable {
	var domains []domain
	for _, o := range operands {
		for range max(o.count, 1) {
			domains = append(domains, domainOf(o.kind))
		}
	}
	table, r := inputTable{rows: 4096, columns: len(domains)}, random{rand.NewPCG(1, 2)}
	bytes := alu.TypeNamed(operands[0].kind).Bytes()
	exhaustive := len(domains) == 1 && bytes == 2
	if exhaustive {
		table.rows = 1 << 16
	}
	for index := range table.rows {
		row := make([]uint64, len(domains))
		switch {
		case exhaustive:
			row[0] = uint64(index)
		case operands[0].count == 0 && edgeRow(row, domains, index, r):
		case len(domains) == 3 && len(operands) == 3 && operands[0] == operands[2] && index%8 == 0 && floatFormats[operands[0].kind] != floatFormat{}:
			floatFormats[operands[0].kind].doubleRoundingTrap(row, r)
		default:
			randomRow(row, domains, index/alu.Lanes, r)
		}
		for _, value := range row {
			table.bytes = binary.LittleEndian.AppendUint64(table.bytes, value)
		}
	}
	return table
}

func edgeRow(row []uint64, domains []domain, index int, r random) bool {
	for i, d := range domains {
		if i < 2 {
			row[i], index = d.edges[index%len(d.edges)], index/len(d.edges)
		} else {
			row[i] = d.edges[r.below(len(d.edges))]
		}
	}
	return index == 0
}

func randomRow(row []uint64, domains []domain, warp int, r random) {
	for i, d := range domains {
		switch mood := warp / styles % 4; {
		case mood == 1 && r.below(8*len(row)) == 0:
			row[i] = d.edges[r.below(len(d.edges))]
		case mood == 2 && i >= len(row)-len(row)/3: // the addend is of another size
			row[i] = d.draw(r, warp/styles/4*2)
		case mood == 3 && len(row) == 1: // for votes and matches
			row[i] = d.edges[(warp+r.below(1+warp%3))%len(d.edges)]
		default:
			row[i] = d.draw(r, warp%styles)
		}
	}
}

// smallIntegers are the kinds of operand that PTX has no type for.
var smallIntegers = map[string]struct {
	low, high int
	edges     []uint64
}{
	"pred":   {0, 1, []uint64{0, 1}},
	"lane":   {0, 31, []uint64{0, 1, 15, 16, 31}},
	"offset": {-12, 12, []uint64{0, 1, 32, 1<<32 - 1, 1<<32 - 32}},
	"byte":   {0, 70, []uint64{0, 1, 31, 32, 33, 63, 64, 65, 255}},
	"count":  {0, 70, []uint64{0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 1 << 16, 1 << 31, 1<<32 - 1}},
}

func domainOf(kind string) domain {
	if small, ok := smallIntegers[kind]; ok {
		return domain{small.edges, func(r random, _ int) uint64 { return uint64(r.between(small.low, small.high)) }}
	}
	if kind == "fp8x4" {
		return packed(packed(floatFormat{4, 3}.domain(), 8), 16)
	}
	t := alu.TypeNamed(kind)
	if element, isPacked := strings.CutSuffix(kind, "x2"); isPacked {
		return packed(domainOf(element), t.Bits)
	}
	if t.Kind == alu.Float {
		return floatFormats[kind].domain()
	}
	return integers(max(t.Bits, 16))
}

func packed(element domain, width uint) (d domain) {
	for i, edge := range element.edges {
		d.edges = append(d.edges, edge|element.edges[(i*7+3)%len(element.edges)]<<width)
	}
	d.draw = func(r random, style int) uint64 { return element.draw(r, style) | element.draw(r, style)<<width }
	return d
}

// nearTie returns random bits that end in a tie, or next to one, at a random place.
func nearTie(r random, width int) uint64 {
	place := r.below(width)
	return ((r.Uint64()|1)<<place + uint64(r.between(-1, 1))) & (1<<width - 1)
}

func integers(width uint) (d domain) {
	mask := uint64(1)<<width - 1
	for _, power := range []uint{1, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63} {
		if power < width {
			d.edges = append(d.edges, 1<<power-1, 1<<power, -(1<<power)&mask, ^(1<<power)&mask)
		}
	}
	d.edges = append(d.edges, 0, mask)
	d.draw = func(r random, style int) uint64 {
		switch style % 4 {
		case 0:
			return uint64(int64(r.Uint64())>>r.between(64-int(width), 63)) & mask
		case 1:
			return nearTie(r, int(width))
		}
		return r.Uint64() & mask
	}
	return d
}

type floatFormat struct{ exponent, fraction int }

var floatFormats = map[string]floatFormat{"f64": {11, 52}, "f32": {8, 23}, "f16": {5, 10}, "bf16": {8, 7}, "e4m3": {4, 3}, "e5m2": {5, 2}}

func (f floatFormat) bias() int { return 1<<(f.exponent-1) - 1 }

// number limits power to the finite range.
func (f floatFormat) number(negative, power int, fraction uint64) uint64 {
	biased := min(max(power+f.bias(), 0), 2*f.bias())
	return uint64(negative<<f.exponent|biased)<<f.fraction | fraction&(1<<f.fraction-1)
}

func (f floatFormat) domain() (d domain) {
	ones, half, infinity := uint64(1)<<f.fraction-1, uint64(1)<<(f.fraction-1), uint64(2*f.bias()+1)<<f.fraction
	for _, magnitude := range []uint64{
		0, 1, half, ones, ones + 1, ones + 2, infinity - 1, infinity, infinity | 1, infinity | half, infinity | ones,
		f.number(0, -1, 0), f.number(0, -1, ones), f.number(0, 0, 0), f.number(0, 0, 1), f.number(0, 0, half), f.number(0, 1, half/2),
		f.number(0, -f.fraction-1, 0), f.number(0, 7, 0), f.number(0, 15, ones), f.number(0, 31, 0), f.number(0, 32, 0), f.number(0, 63, 0),
	} {
		d.edges = append(d.edges, magnitude, magnitude|1<<(f.exponent+f.fraction))
	}
	// Sums cancel; products underflow; narrower types and integers overflow.
	powers := [styles][2]int{
		{-1, 1}, {-4, 4}, {-26, 17}, {-f.bias(), f.bias()}, {-f.bias(), 3 - f.bias()}, {-f.bias()/2 - 4, -f.bias() / 2}, {0, 66}, {-152, -120},
	}
	d.draw = func(r random, style int) uint64 {
		fraction := r.Uint64()
		if r.below(2) == 0 {
			fraction = nearTie(r, f.fraction)
		}
		return f.number(r.below(2), r.between(powers[style][0], powers[style][1]), fraction)
	}
	return d
}

// doubleRoundingTrap makes a*b slightly less than half of c's last place, so that
// an fma that rounds to a wider type first sees a tie.
func (f floatFormat) doubleRoundingTrap(row []uint64, r random) {
	steps, power := uint64(r.between(1, 3)), r.between(0, 4)
	row[0] = f.number(0, 0, steps)
	row[1] = f.number(r.below(2), power-f.fraction-2, -(2 * steps))
	row[2] = f.number(r.below(2), power, r.Uint64())
}
