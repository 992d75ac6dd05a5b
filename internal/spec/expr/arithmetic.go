package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

var (
	errDivision = errors.New("division by zero")
	errShift    = errors.New("negative shift count")
	errOverflow = errors.New("the result is too large for a float")
	errLongList = fmt.Errorf("a list or string has more than %d items", maxListLen)
)

// operator is a binary operator's meaning for each kind of number.
type operator struct {
	text string
	// small is a fast path for operands below 2^31. It returns false if it does not apply.
	small   func(a, b int64) (int64, bool)
	integer func(a, b *big.Int) (Value, error)
	float   func(a, b float64) (Value, error)
}

var operators = map[string]operator{
	"+": {"+", func(a, b int64) (int64, bool) { return a + b, true }, exact((*big.Int).Add),
		func(a, b float64) (Value, error) { return a + b, nil }},
	"-": {"-", func(a, b int64) (int64, bool) { return a - b, true }, exact((*big.Int).Sub),
		func(a, b float64) (Value, error) { return a - b, nil }},
	"*": {"*", func(a, b int64) (int64, bool) { return a * b, true }, exact((*big.Int).Mul),
		func(a, b float64) (Value, error) { return a * b, nil }},
	"/": {"/", nil, divideIntegers, func(a, b float64) (Value, error) {
		if b == 0 {
			return nil, errDivision
		}
		return a / b, nil
	}},
	"//": {"//", func(a, b int64) (int64, bool) { return a / max(b, 1), a >= 0 && b > 0 },
		func(a, b *big.Int) (Value, error) { q, _, err := floorDivide(a, b); return q, err },
		func(a, b float64) (Value, error) { q, _, err := floorDivideFloats(a, b); return q, err }},
	"%": {"%", func(a, b int64) (int64, bool) { return a % max(b, 1), a >= 0 && b > 0 },
		func(a, b *big.Int) (Value, error) { _, r, err := floorDivide(a, b); return r, err },
		func(a, b float64) (Value, error) { _, r, err := floorDivideFloats(a, b); return r, err }},
	"**": {"**", nil, powerOfIntegers, powerOfFloats},
	"&":  {"&", nil, exact((*big.Int).And), nil},
	"|":  {"|", nil, exact((*big.Int).Or), nil},
	"^":  {"^", nil, exact((*big.Int).Xor), nil},
	"<<": {"<<", nil, shift((*big.Int).Lsh), nil},
	">>": {">>", nil, shift((*big.Int).Rsh), nil},
}

func (o operator) apply(a, b Value) (Value, error) {
	if x, ok := small(a); ok && o.small != nil && x == int64(int32(x)) {
		if y, ok := small(b); ok && y == int64(int32(y)) {
			if v, ok := o.small(x, y); ok {
				return v, nil
			}
		}
	}
	x, xIsInt := Integer(a)
	y, yIsInt := Integer(b)
	if xIsInt && yIsInt {
		v, err := o.integer(x, y)
		_, aIsBool := a.(bool)
		if _, bIsBool := b.(bool); aIsBool && bIsBool && strings.Contains("&|^", o.text) {
			return Truth(v), err
		}
		return v, err
	}
	p, pIsNumber := Float(a)
	q, qIsNumber := Float(b)
	if pIsNumber && qIsNumber && o.float != nil {
		if xIsInt && math.IsInf(p, 0) || yIsInt && math.IsInf(q, 0) {
			return nil, errOverflow
		}
		return o.float(p, q)
	}
	return o.applyToOthers(a, b)
}

// applyToOthers joins and repeats lists and strings, and adds offsets to buffers.
func (o operator) applyToOthers(a, b Value) (Value, error) {
	left, right := a, b
	if _, ok := small(a); ok && (o.text == "+" || o.text == "*") {
		left, right = b, a
	}
	n, isInt := small(right)
	switch left := left.(type) {
	case Buffer:
		if by, ok := Whole(right); ok && by.BitLen() < 60 && (o.text == "+" || o.text == "-") {
			offset, err := o.integer(big.NewInt(left.Offset), by)
			left.Offset, _ = small(offset)
			return left, err
		}
	case []Value:
		if more, ok := right.([]Value); ok && o.text == "+" {
			return bounded(int64(len(left)+len(more)), 1, func() Value { return append(slices.Clip(left), more...) })
		}
		if isInt && o.text == "*" {
			return bounded(int64(len(left)), n, func() Value { return slices.Repeat(left, int(min(max(n, 0), maxListLen))) })
		}
	case string:
		if more, ok := right.(string); ok && o.text == "+" {
			return bounded(int64(len(left)+len(more)), 1, func() Value { return left + more })
		}
		if isInt && o.text == "*" {
			return bounded(int64(len(left)), n, func() Value { return strings.Repeat(left, int(max(n, 0))) })
		}
	}
	return nil, fmt.Errorf("%s does not apply to %s and %s", o.text, Describe(a), Describe(b))
}

func bounded(length, times int64, build func() Value) (Value, error) {
	if length > 0 && times > maxListLen/length {
		return nil, errLongList
	}
	return build(), nil
}

func exact(method func(z, a, b *big.Int) *big.Int) func(a, b *big.Int) (Value, error) {
	return func(a, b *big.Int) (Value, error) { return FromBig(method(new(big.Int), a, b)) }
}

func shift(method func(z, a *big.Int, n uint) *big.Int) func(a, b *big.Int) (Value, error) {
	return func(a, b *big.Int) (Value, error) {
		if b.Sign() < 0 {
			return nil, errShift
		}
		count := uint(maxIntBits + 1) // shifts everything out, or over the limit
		if b.IsUint64() {
			count = uint(min(b.Uint64(), uint64(count)))
		}
		return FromBig(method(new(big.Int), a, count))
	}
}

func divideIntegers(a, b *big.Int) (Value, error) {
	if b.Sign() == 0 {
		return nil, errDivision
	}
	x, _ := new(big.Rat).SetFrac(a, b).Float64()
	if math.IsInf(x, 0) {
		return nil, errOverflow
	}
	if a.Sign() == 0 {
		x = math.Copysign(0, float64(b.Sign()))
	}
	return x, nil
}

// floorDivide rounds the quotient down, so the remainder has the divisor's sign.
func floorDivide(a, b *big.Int) (quotient, remainder Value, err error) {
	if b.Sign() == 0 {
		return nil, nil, errDivision
	}
	q, r := new(big.Int).QuoRem(a, b, new(big.Int))
	if r.Sign() != 0 && r.Sign() != b.Sign() {
		q.Sub(q, big.NewInt(1))
		r.Add(r, b)
	}
	remainder, _ = FromBig(r) // smaller than b
	quotient, err = FromBig(q)
	return quotient, remainder, err
}

func floorDivideFloats(a, b float64) (quotient, remainder Value, err error) {
	if b == 0 {
		return nil, nil, errDivision
	}
	r := math.Mod(a, b)
	q := (a - r) / b
	if r == 0 {
		r = math.Copysign(0, b)
	} else if r < 0 != (b < 0) {
		q, r = q-1, r+b
	}
	if q == 0 {
		return math.Copysign(0, a/b), r, nil
	}
	// q is a whole number but for the division's rounding.
	whole := math.Floor(q)
	if q-whole > 0.5 {
		whole++
	}
	return whole, r, nil
}

func applySign(sign string, v Value) (Value, error) {
	if x, ok := v.(float64); ok && sign != "~" {
		if sign == "-" {
			return -x, nil
		}
		return x, nil
	}
	n, ok := Integer(v)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s does not apply to %s", sign, Describe(v))
	case sign == "-":
		n = new(big.Int).Neg(n)
	case sign == "~":
		n = new(big.Int).Not(n)
	}
	return FromBig(n)
}

func index(container, at Value) (Value, error) {
	items, isList := container.([]Value)
	if text, isText := container.(string); isText {
		for _, character := range text {
			items = append(items, string(character))
		}
		isList = true
	}
	i, isInt := small(at)
	if !isList || !isInt {
		return nil, fmt.Errorf("%s cannot be indexed by %s", Describe(container), Describe(at))
	}
	if n := int64(len(items)); i < -n || i >= n {
		return nil, fmt.Errorf("index %d is outside a length of %d", i, n)
	} else if i < 0 {
		i += n
	}
	return items[i], nil
}
