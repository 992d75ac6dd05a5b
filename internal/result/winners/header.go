package winners

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"unicode"

	"kerf/internal/base/human"
	"kerf/internal/base/lazy"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

//go:embed header.tmpl
var headerText string

var headerTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("header").Funcs(template.FuncMap{"comment": comment}).Parse(headerText))
})

// HeaderStart begins every header that WriteHeader writes.
const HeaderStart = "// The fastest configuration at each size that kerf tuned"

// header is what the template takes.
type header struct {
	*Table
	Namespace, Helpers   string
	Problem, Params      []field
	Guarded              []string // members that may be macros in the kernel's source
	Rows                 []row
	Signature, Arguments string
	Distance             string
	Selector             string // the member of a Config that holds its variant, or ""
	Most                 int    // launches of a row
}

type field struct{ name, Member, Type string }

type row struct {
	Problem, Params, Remark, Fits string
	Launches                      []string
}

// WriteHeader writes C++ that picks a winner by the problem's size.
func (t *Table) WriteHeader(to io.Writer, namespace string) error {
	h := &header{Table: t, Namespace: Identifier(namespace), Helpers: expr.HostHelpers}
	h.Problem = t.fields(func(r *result.Result) space.Point { return r.Problem })
	h.Params = t.fields(func(r *result.Result) space.Point { return r.Params })
	if t.Winners[0].Variant != "" && len(h.Params) > 0 && h.Params[0].Type == textType {
		h.Selector = h.Params[0].Member
	}
	var declared, given, distances []string
	for _, f := range h.Problem {
		declared, given = append(declared, f.Type+" "+f.Member), append(given, f.Member)
		if f.Type != textType {
			distances = append(distances, fmt.Sprintf("apart(double(problem.%s), double(problems[index].%[1]s))", f.Member))
		}
	}
	h.Signature, h.Arguments = strings.Join(append(declared, "Card card = {}"), ", "), "{"+strings.Join(given, ", ")+"}, card"
	h.Distance = cmp.Or(strings.Join(distances, " * "), "1")
	for _, f := range slices.Concat(h.Problem, h.Params) {
		h.Guarded = append(h.Guarded, f.Member)
	}
	for _, w := range t.Winners {
		r, err := h.row(w.Result)
		if err != nil {
			return err
		}
		h.Rows, h.Most = append(h.Rows, r), max(h.Most, len(r.Launches))
	}
	return headerTemplate().Execute(to, h)
}

const textType = "const char*"

// fields gives each name the type that holds all its values.
func (t *Table) fields(of func(*result.Result) space.Point) (fields []field) {
	types := []string{"bool", "long long", "double", textType}
	for _, w := range t.Winners {
		for _, b := range of(w.Result) {
			at := slices.IndexFunc(fields, func(f field) bool { return f.name == b.Name })
			if at < 0 {
				member := Identifier(b.Name)
				for slices.ContainsFunc(fields, func(f field) bool { return f.Member == member }) {
					member += "_"
				}
				at, fields = len(fields), append(fields, field{b.Name, member, types[0]})
			}
			needed := 2
			switch b.Value.(type) {
			case bool:
				needed = 0
			case int64:
				needed = 1
			case string:
				needed = 3
			}
			fields[at].Type = types[max(needed, slices.Index(types, fields[at].Type))]
		}
	}
	return fields
}

func (f field) literal(point space.Point) string {
	value, has := point.Get(f.name)
	x, _ := expr.Float(value)
	switch n, isWhole := value.(int64); {
	case f.Type == textType && has:
		return quote(expr.Text(value))
	case f.Type == textType:
		return `""`
	case f.Type == "bool":
		return strconv.FormatBool(x != 0)
	case f.Type == "long long" && isWhole:
		return strconv.FormatInt(n, 10)
	case f.Type == "long long":
		return strconv.Itoa(int(x))
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

func literals(fields []field, point space.Point) string {
	var list []string
	for _, f := range fields {
		list = append(list, f.literal(point))
	}
	return strings.Join(list, ", ")
}

func (h *header) row(r *result.Result) (row, error) {
	one := row{Problem: literals(h.Problem, r.Problem), Params: literals(h.Params, r.Params), Remark: human.Figure(r.Time.Median) + " us"}
	if r.Status == result.Unchecked {
		one.Remark += ", unchecked"
	}
	formulas := &spec.Formulas{}
	if h.Spec != nil {
		member := func(name string) string {
			return h.Problem[slices.IndexFunc(h.Problem, func(f field) bool { return f.name == name })].Member
		}
		var err error
		if formulas, err = h.Spec.Formulas(h.Device, r.Problem, r.Params, member); err != nil {
			return row{}, err
		}
	}
	var conditions []string
	for _, f := range h.Problem {
		if f.Type == textType {
			conditions = append(conditions, fmt.Sprintf("same(problem.%s, %s)", f.Member, f.literal(r.Problem)))
		} else if slices.Contains(formulas.Fixed, f.name) {
			conditions = append(conditions, fmt.Sprintf("problem.%s == %s", f.Member, f.literal(r.Problem)))
		}
	}
	conditions = slices.DeleteFunc(append(conditions, formulas.Requires...), func(c string) bool { return c == "1LL" })
	one.Fits = cmp.Or(strings.Join(conditions, " && "), "true")
	for _, l := range formulas.Launches {
		statement := fmt.Sprintf("all.at[all.count++] = {%s, dim3(%s), dim3(%s), dim3(%s), unsigned(%s)};", quote(l.Kernel),
			strings.Join(l.Grid, ", "), strings.Join(l.Block, ", "), strings.Join(l.Cluster, ", "), strings.Join(l.Shared, ""))
		if l.When != nil {
			statement = "if (" + l.When[0] + " != 0) " + statement
		}
		one.Launches = append(one.Launches, statement)
	}
	return one, nil
}

var (
	notWord = lazy.Regexp(`\W`)
	// reserved has C++'s keywords, and the names that the header uses for its own ends.
	reserved = strings.Fields(`alignas alignof and asm auto bool break case catch char class compl concept const constexpr continue decltype default
		delete do double else enum explicit export extern false float for friend goto if inline int long mutable namespace new noexcept not nullptr
		operator or private protected public register requires return short signed sizeof static struct switch template this throw true try
		typedef typeid typename union unsigned using virtual void volatile while xor defined card detail Card Problem Config`)
)

// Identifier makes a name one that C++ takes.
func Identifier(name string) string {
	name = notWord().ReplaceAllString(name, "_")
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return "kerf_" + name
	} else if slices.Contains(reserved, name) {
		return name + "_"
	}
	return name
}

// quote writes a C string. An octal escape cannot run into the next character, as a hexadecimal one can.
func quote(text string) string {
	var quoted strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?' {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	return `"` + quoted.String() + `"`
}

// comment keeps text on its line.
func comment(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == '\\' {
			return ' '
		}
		return r
	}, text)
}
