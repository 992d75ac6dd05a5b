package compile

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/source"
)

var unrollPragma = lazy.Regexp(`(?m)^[ \t]*#[ \t]*pragma[ \t]+unroll\b(.*)`)

// unrollConstants declares a constant for each parameter or -D macro that a #pragma unroll names,
// since the host's preprocessor, which nvcc uses, expands no macro in a pragma.
func unrollConstants(tree *source.Tree, parameters []Define, options []option) (text string) {
	if !tree.Mentions("unroll") {
		return ""
	}
	var named []string
	for _, file := range tree.Texts {
		named = append(named, source.Words(strings.Join(firstGroups(unrollPragma(), file), "\n"))...)
	}
	values := map[string]string{}
	for _, o := range options {
		if name, value, _ := strings.Cut(o.value, "="); o.name == "-D" {
			values[name] = value
		}
	}
	for _, d := range parameters {
		values[d.Name] = d.Value
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if value := values[name]; wholeNumber().MatchString(value) {
			text += fmt.Sprintf("#pragma push_macro(%q)\n#undef %[1]s\nconstexpr int %[1]s = %s;\n#pragma pop_macro(%[1]q)\n", name, value)
		}
	}
	return text
}

var wholeNumber = lazy.Regexp(`^\d+$`)
