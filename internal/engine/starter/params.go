package starter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/compile"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
)

type role int

const (
	constant role = iota // any argument that is neither of the others
	extent               // an integer that says how much data there is
	input
	output
	update
)

// param is a parameter of the kernel.
type param struct {
	role
	name, cxx string
	value     string // of a constant, in TOML
	// A buffer has each elements of this type for one of what the kernel's pointer points to.
	element dtype.Type
	each    int
}

var (
	vector = regexp.MustCompile(`^(u?)(char|short|int|long|longlong|float|double|__half|__nv_bfloat16)([1-4])(_\d+a)?$`)
	// smallInteger matches the names of integers that are no extent.
	smallInteger = regexp.MustCompile(`(?i)iter|step|round|rep|seed|radius|shift|mode|flag|val|scale|factor|alpha|beta|times|level|depth`)
	zeroInteger  = regexp.MustCompile(`(?i)offset|start|begin|first|base|pad`)
	tinyNumber   = regexp.MustCompile(`(?i)eps|^lr$|rate|^dt$|tol`)
	blockName    = regexp.MustCompile(`(?i)block|thread`)
	smallName    = regexp.MustCompile(`(?i)unroll|vec|item|per_|^t[mn]$|radius|stage|coarse`)
)

func (k *kernel) uses(tokens ...string) bool { return indexOf(k.Body, tokens...) >= 0 }

func indexOf(code []string, tokens ...string) int {
	for i := range len(code) - len(tokens) + 1 {
		if slices.Equal(code[i:i+len(tokens)], tokens) {
			return i
		}
	}
	return -1
}

// axes is how many of x, y and z the kernel asks about.
func (k *kernel) axes() int {
	for i, axis := range []string{"z", "y"} {
		if k.uses("threadIdx", ".", axis) || k.uses("blockIdx", ".", axis) {
			return 3 - i
		}
	}
	return 1
}

func (k *kernel) likelyValue(name string, isBool bool) string {
	switch {
	case isBool:
		return "false"
	case smallName.MatchString(name):
		return "1"
	case blockName.MatchString(name) && k.axes() == 1:
		return "256"
	}
	return "16"
}

// freeName is one that a spec can take, and has not yet.
func (k *kernel) freeName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		name = "arg"
	}
	for !expr.IsName(name) || name == "i" || name == "device" ||
		slices.ContainsFunc(k.settings, func(s setting) bool { return s.name == name }) || slices.ContainsFunc(k.params, func(p param) bool { return p.name == name }) {
		name += "_"
	}
	return name
}

func (k *kernel) readParams(types []compile.Param) {
	for i, t := range types {
		own := ""
		if len(k.Params) == len(types) {
			own = k.Params[i].Name
		}
		p := param{name: k.freeName(cmp.Or(own, fmt.Sprint("arg", i+1))), cxx: strings.TrimSpace(t.Type + " " + own)}
		number, isNumber := dtype.Named(t.Underlying)
		switch {
		case t.Pointee != "":
			p.role = k.roleOf(own, strings.HasPrefix(t.Type, "const "))
			p.element, p.each = elementOf(t.Pointee)
		case t.Underlying == "bool":
			p.value = "false"
		case !isNumber:
			p.value = "{}"
		case number.Class == dtype.Float && tinyNumber.MatchString(own):
			p.value = "0.001"
		case number.Class == dtype.Float:
			p.value = "1.0"
		case zeroInteger.MatchString(own) || t.Underlying != strings.TrimPrefix(t.Type, "const "): // or an enum
			p.value = "0"
		case smallInteger.MatchString(own) || number.Size < 4:
			p.value = "2"
		default:
			p.role = extent
		}
		k.params = append(k.params, p)
	}
}

func elementOf(pointee string) (element dtype.Type, each int) {
	if m := vector.FindStringSubmatch(pointee); m != nil {
		each, _ = strconv.Atoi(m[3])
		element, _ = dtype.Named(strings.Repeat("unsigned ", len(m[1])) + strings.Replace(m[2], "longlong", "long", 1))
		return element, each
	}
	if element, known := dtype.Named(strings.Replace(pointee, "bool", "u8", 1)); known {
		return element, 1
	}
	const structWords = 16 // room for most
	element, _ = dtype.Named("f32")
	return element, structWords
}

// roleOf reads a pointer's uses. One that is passed on or offset may be used in any way.
func (k *kernel) roleOf(name string, isConst bool) role {
	if isConst {
		return input
	}
	var reads, writes bool
	for i, token := range k.Body {
		if token != name || i > 0 && k.Body[i-1] == "." {
			continue
		}
		before, rest := k.Body[max(i-1, 0)], k.Body[i+1:]
		if len(rest) > 0 && rest[0] == "[" {
			rest = afterBrackets(rest)
		} else if before != "*" {
			before = "&"
		}
		for len(rest) > 2 && rest[0] == "." {
			rest = rest[2:]
		}
		next := strings.Join(rest[:min(len(rest), 3)], "")
		switch {
		case before == "&" || updates.MatchString(next) || i > 1 && updates.MatchString(k.Body[i-2]+before):
			reads, writes = true, true
		case strings.HasPrefix(next, "=") && !strings.HasPrefix(next, "=="):
			writes = true
		default:
			reads = true
		}
	}
	switch {
	case reads == writes:
		return update
	case reads:
		return input
	}
	return output
}

var updates = regexp.MustCompile(`^([-+*/%&|^]=|<<=|>>=|\+\+|--)`)

func afterBrackets(code []string) []string {
	depth := 0
	for i, token := range code {
		depth += map[string]int{"[": 1, "]": -1}[token]
		if depth == 0 && (i+1 == len(code) || code[i+1] != "[") {
			return code[i+1:]
		}
	}
	return nil
}

func (k *kernel) named(of role) (names []string) {
	for _, p := range k.params {
		if p.role == of {
			names = append(names, p.name)
		}
	}
	return names
}
