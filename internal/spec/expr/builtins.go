package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

type builtin struct {
	least, most int
	call        func(f *frame, args []Value) (Value, error)
}

var builtins = map[string]builtin{
	"abs":       {1, 1, abs},
	"ceil_div":  {2, 2, ceilDiv},
	"float":     {1, 1, toFloat},
	"int":       {1, 1, toInt},
	"len":       {1, 1, length},
	"list":      {1, 1, func(f *frame, args []Value) (Value, error) { return f.iterate(args[0]) }},
	"max":       {1, math.MaxInt, extreme(">")},
	"min":       {1, math.MaxInt, extreme("<")},
	"next_pow2": {1, 1, nextPow2},
	"range":     {1, 3, rangeOf},
	"sum":       {1, 1, sum},
}

func abs(_ *frame, args []Value) (Value, error) {
	if x, ok := args[0].(float64); ok {
		return math.Abs(x), nil
	}
	if n, ok := Integer(args[0]); ok {
		return FromBig(new(big.Int).Abs(n))
	}
	return nil, notNumber(args[0])
}

func notNumber(v Value) error { return fmt.Errorf("%s is not a number", Describe(v)) }

func ceilDiv(f *frame, args []Value) (Value, error) {
	v, err := applySign("-", args[0])
	if err == nil {
		v, err = operators["//"].apply(v, args[1])
	}
	if err == nil {
		v, err = applySign("-", v)
	}
	if err != nil {
		return nil, err
	}
	return toInt(f, []Value{v})
}

// nextPow2 is the least power of two that is no less than its argument, and so 1 for any number up to 1.
func nextPow2(_ *frame, args []Value) (Value, error) {
	n, ok := Whole(args[0])
	if !ok {
		return nil, fmt.Errorf("%s is not a whole number", Describe(args[0]))
	} else if n.Sign() <= 0 {
		return int64(1), nil
	}
	one := big.NewInt(1)
	return FromBig(new(big.Int).Lsh(one, uint(new(big.Int).Sub(n, one).BitLen())))
}

func toFloat(_ *frame, args []Value) (Value, error) {
	if text, ok := args[0].(string); ok {
		if x, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			return x, nil
		}
	}
	return operators["*"].applyToNumber(args[0], 1.0)
}

// applyToNumber is apply for a left operand that must not be a list or a string.
func (o operator) applyToNumber(a, b Value) (Value, error) {
	if _, ok := Float(a); !ok {
		return nil, notNumber(a)
	}
	return o.apply(a, b)
}

func toInt(_ *frame, args []Value) (Value, error) {
	v := args[0]
	if x, ok := v.(float64); ok {
		v = math.Trunc(x)
	}
	n, ok := Whole(v)
	if text, isText := v.(string); isText && len(text) <= maxIntBits {
		n, ok = new(big.Int).SetString(strings.TrimSpace(text), 10)
	}
	if !ok {
		return nil, fmt.Errorf("%s has no integer value", Describe(v))
	}
	return FromBig(n)
}

func length(_ *frame, args []Value) (Value, error) {
	switch v := args[0].(type) {
	case []Value:
		return int64(len(v)), nil
	case string:
		return int64(utf8.RuneCountInString(v)), nil
	case Buffer:
		return v.Len - v.Offset, nil
	}
	return nil, fmt.Errorf("%s has no length", Describe(args[0]))
}

func extreme(beats string) func(*frame, []Value) (Value, error) {
	return func(f *frame, items []Value) (_ Value, err error) {
		if len(items) == 1 {
			if items, err = f.iterate(items[0]); err != nil {
				return nil, err
			}
		}
		if len(items) == 0 {
			return nil, errors.New("the list is empty")
		}
		best := items[0]
		for _, item := range items[1:] {
			if better, err := f.compare(beats, item, best); err != nil {
				return nil, err
			} else if better {
				best = item
			}
		}
		return best, nil
	}
}

func sum(f *frame, args []Value) (Value, error) {
	items, err := f.iterate(args[0])
	var total Value = int64(0)
	for i := 0; err == nil && i < len(items); i++ {
		total, err = operators["+"].applyToNumber(items[i], total)
	}
	return total, err
}

func rangeOf(f *frame, args []Value) (Value, error) {
	bounds := []*big.Int{big.NewInt(0), nil, big.NewInt(1)}
	given := bounds
	if len(args) == 1 {
		given = bounds[1:]
	}
	for i, arg := range args {
		var ok bool
		if given[i], ok = Integer(arg); !ok {
			return nil, fmt.Errorf("%s is not an integer", Describe(arg))
		}
	}
	at, stop, step := new(big.Int).Set(bounds[0]), bounds[1], bounds[2]
	if step.Sign() == 0 {
		return nil, errors.New("the step is zero")
	}
	if count := new(big.Int).Sub(stop, at); count.Quo(count, step).Cmp(big.NewInt(maxListLen)) > 0 {
		return nil, errLongList
	}
	items := []Value{}
	for ; stop.Cmp(at) == step.Sign(); at = new(big.Int).Add(at, step) {
		item, _ := FromBig(at) // between two integers that fit
		items = append(items, item)
	}
	return items, f.countSteps(len(items))
}
