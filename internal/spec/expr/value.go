package expr

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Value is nil (None), a bool, an int64, a *big.Int that no int64 holds, a
// float64, a string, a []Value or a Buffer. Tuples and ranges are lists.
type Value = any

// Buffer is a position in a named buffer. Adding an integer moves it.
type Buffer struct {
	Name        string
	Len, Offset int64 // in elements
}

// Truth is Python's bool(v).
func Truth(v Value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case []Value:
		return len(v) > 0
	}
	return true
}

// Integer returns v if it is an integer or a bool.
func Integer(v Value) (*big.Int, bool) {
	if n, ok := small(v); ok {
		return big.NewInt(n), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}

// Whole is Integer, and also takes a float with no fraction, such as 1e6 or n / 4.
func Whole(v Value) (*big.Int, bool) {
	if x, ok := v.(float64); ok && x == math.Trunc(x) && !math.IsInf(x, 0) {
		n, _ := big.NewFloat(x).Int(nil)
		return n, true
	}
	return Integer(v)
}

// Float returns any number as the nearest float64.
func Float(v Value) (float64, bool) {
	if n, ok := small(v); ok {
		return float64(n), true
	}
	if n, ok := v.(*big.Int); ok {
		x, _ := new(big.Float).SetInt(n).Float64()
		return x, true
	}
	x, ok := v.(float64)
	return x, ok
}

func small(v Value) (int64, bool) {
	switch v := v.(type) {
	case int64:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

var errHugeInt = fmt.Errorf("an integer has more than %d bits", maxIntBits)

// FromBig returns n as a Value: an int64 if it fits.
func FromBig(n *big.Int) (Value, error) {
	switch {
	case n.IsInt64():
		return n.Int64(), nil
	case n.BitLen() > maxIntBits:
		return nil, errHugeInt
	}
	return n, nil
}

// Repr is Python's repr(v).
func Repr(v Value) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return reprFloat(v)
	case string:
		return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`, "\t", `\t`).Replace(v) + "'"
	case []Value:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Repr(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case Buffer:
		if v.Offset != 0 {
			return fmt.Sprintf("%s + %d", v.Name, v.Offset)
		}
		return v.Name
	}
	return fmt.Sprint(v)
}

func reprFloat(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Text formats v for C++ and for people: strings without quotes, true and false in lower case.
func Text(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	}
	return Repr(v)
}

// Describe names v for an error message.
func Describe(v Value) string {
	switch v := v.(type) {
	case []Value:
		return "a list"
	case string:
		return "the string " + Repr(v)
	case Buffer:
		return "the buffer " + v.Name
	}
	return Repr(v)
}
