package starter

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kerf/internal/spec/dtype"
)

const guessMark = "guess"

// page is a spec's text as it is being written. The comments of each table line up.
type page struct {
	strings.Builder
	table [][2]string
}

func (p *page) line(comment, format string, args ...any) {
	p.table = append(p.table, [2]string{fmt.Sprintf(format, args...), comment})
}

func (p *page) end() {
	width := 0
	for _, line := range p.table {
		if line[1] != "" {
			width = max(width, utf8.RuneCountInString(line[0]))
		}
	}
	for _, line := range p.table {
		if line[1] != "" {
			line[0] = fmt.Sprintf("%-*s  # %s", width, line[0], line[1])
		}
		p.WriteString(line[0] + "\n")
	}
	p.WriteString("\n")
	p.table = nil
}

// value spells an expression for TOML, and several as a list.
func value(expressions ...string) string {
	items := make([]string, len(expressions))
	for i, e := range expressions {
		items[i] = e
		if !plainValue.MatchString(e) {
			items[i] = strconv.Quote(e)
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (k *kernel) text(g guess) string {
	var p page
	var signature []string
	for _, param := range k.params {
		signature = append(signature, param.cxx)
	}
	p.line("", "# %s(%s)", k.name, strings.Join(signature, ", "))
	p.line("", "# Check each line that is marked as a %s.", guessMark)
	p.line("", "source = %q", strings.ReplaceAll(k.path, "{", "{'{'}")) // a bare one would open an expression
	p.end()

	p.line("a list gives several problems", "[problem]")
	for _, name := range g.extents {
		p.line(guessMark, "%s = %s", name, value(g.value))
	}
	p.end()

	if k.settings == nil {
		p.line("", "# For kerf tune, list the values of a macro, a template argument or the block:")
		p.line("", "# [params]")
		p.line("", "# BLOCK = [128, 256, 512]")
	} else {
		p.line("add values, and kerf tune tries them all", "[params]")
	}
	for _, s := range k.settings {
		p.line(s.why, "%s = [%s]", s.name, s.value)
	}
	p.end()

	var args []string
	for _, param := range k.params {
		if param.role == constant {
			args = append(args, param.value)
			continue
		}
		args = append(args, strconv.Quote(param.name))
		if param.role != extent {
			p.buffer(param, g)
		}
	}

	p.line("", "[[launch]]")
	p.line("", "kernel = %q", k.instance())
	p.line(guessMark, "grid   = %s", value(g.grid...))
	p.line(guessMark, "block  = %s", value(g.block...))
	if k.uses("extern", "__shared__") {
		p.line(guessMark+", in bytes", "shared = %s", value("16 * "+strings.Join(g.block, " * ")))
	}
	comment := ""
	if k.named(constant) != nil {
		comment = guessMark + ": " + strings.Join(k.named(constant), ", ")
	}
	p.line(comment, "args   = [%s]", strings.Join(args, ", "))
	p.end()

	p.line("", "# For GB/s and FLOP/s, say what one run achieves:")
	p.line("", "# [work]")
	p.line("", "# bytes = %q", "8 * "+g.size)
	p.end()
	return strings.TrimSuffix(p.String(), "\n")
}

func (p *page) buffer(b param, g guess) {
	if g.cautious && !strings.HasPrefix(b.cxx, "const ") {
		b.role = update
	}
	p.line("", "[buffers.%s]", b.name)
	p.line("", "type = %q", b.element.Name)
	p.line(guessMark, "size = %s", value(g.sizeOf(b)))
	switch {
	case b.role == output:
	case b.element.Class == dtype.Float:
		p.line(guessMark, `fill = "uniform(0, 1)"`)
	default:
		p.line(guessMark, `fill = "integers(0, 2)"`)
	}
	if b.role == update {
		p.line(guessMark+": the kernel reads it and writes it", `role = "inout"`)
	}
	if b.role != input {
		p.line("", `# expect = "..."  # element i's right value, in CUDA C++; until it is given, results are "unchecked"`)
	}
	p.end()
}
