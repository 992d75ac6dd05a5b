package ptx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
)

// The assembler takes memory for all that a module declares, used or not, before it applies any limit of its own.
const (
	maxNames     = 1 << 26 // in ranges such as %r<9>
	maxAlign     = 1 << 24
	maxDataBytes = 1 << 30 // that go into the cubin
)

// CheckLimits refuses declarations that would exhaust the assembler. It accepts text
// that it cannot parse, since the assembler may know syntax that kerf does not.
func CheckLimits(text []byte) error {
	m, err := Parse(text)
	if err != nil {
		return nil
	}
	variables := slices.Collect(maps.Values(m.Variables))
	for name, f := range m.Functions {
		if name == f.Name { // and not an alias
			variables = append(variables, slices.Concat(f.Params, f.Returns, f.Variables)...)
		}
	}
	slices.SortFunc(variables, func(a, b *Variable) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name)) })
	var names, dataBytes int64
	for _, v := range variables {
		names += int64(v.Count)
		if v.Space == "const" || v.Init != nil {
			dataBytes += v.Size
		}
		switch {
		case names > maxNames:
			return &Error{v.Line, fmt.Sprintf("with %s<%d> the module declares %d registers, and the limit is %d", v.Name, v.Count, names, maxNames)}
		case v.Align > maxAlign:
			return &Error{v.Line, fmt.Sprintf("%s is aligned to %d bytes, and the limit is %d", v.Name, v.Align, maxAlign)}
		case dataBytes > maxDataBytes:
			return &Error{v.Line, fmt.Sprintf("with %s the module has %d bytes of constant or initialized data, and the limit is %d", v.Name, dataBytes, maxDataBytes)}
		}
	}
	return nil
}

var registerRange = lazy.Regexp(`\.reg\b[^;]*?([%\w$]+<\s*(\d+)\s*>)`)

// CheckInlineLimits is CheckLimits for the registers that asm statements declare in CUDA C++.
func CheckInlineLimits(text string) error {
	var names uint64
	for _, m := range registerRange().FindAllStringSubmatchIndex(text, -1) {
		count, _ := strconv.ParseUint(text[m[4]:m[5]], 10, 62) // the largest value, if it overflows
		names += count
		if names > maxNames {
			line := 1 + strings.Count(text[:m[2]], "\n")
			return &Error{line, fmt.Sprintf("with %s the file declares %d registers, and the limit is %d", text[m[2]:m[3]], names, maxNames)}
		}
	}
	return nil
}
