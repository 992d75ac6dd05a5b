package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/compile"
	"kerf/internal/compile/library"
	"kerf/internal/compile/source"
	"kerf/internal/spec"
	"kerf/internal/spec/expr"
)

// launcherScaffolding marks the lines that are kerf's, so that warnings about them stay hidden.
const launcherScaffolding = "#line 1 \"kerf/launcher.cu\"\n"

// writeLauncher completes a part's Unit and its Launcher, once it has all its calls and its macros.
// Numbers and addresses come at run time, so that the text is the same for every problem.
func (d *Pending) writeLauncher(p *part, target compile.Target) {
	l, prepare := &p.calls.launcher, d.Plan.Prepare
	if !slices.ContainsFunc(p.calls.launches, func(l *spec.LaunchPlan) bool { return !l.OwnSource }) {
		prepare = spec.Code{}
	}
	l.Steps, l.FirstTimed = []spec.Pos{cmp.Or(prepare.Pos, p.calls.launches[0].KernelPos)}, l.FirstTimed+1
	statements := d.statements(prepare)
	for _, launch := range p.calls.launches {
		l.Steps = append(l.Steps, launch.KernelPos)
		// In a lambda, a call may return early.
		statements += "kerf_next_step();\n[&] {\n" + d.statements(spec.Code{Text: launch.Call, Pos: launch.KernelPos}) + "}();\n"
	}
	words := source.Words(source.Bare(statements))
	for _, name := range d.Plan.Spec.Link {
		p.Options = append(slices.Clip(p.Options), "-l"+name)
	}
	l.Options, l.Link = p.Options, target.SortOptions(p.Options).NVIDIA
	if p.calls.ofReference {
		l.Owner = "the reference's "
	}
	if slices.IndexFunc(d.parts, func(other *part) bool { return other.calls != nil && other.calls.ofReference == p.calls.ofReference }) != slices.Index(d.parts, p) {
		l.Owner += fmt.Sprintf("%s's ", p.path)
	}
	host := &compile.HostCode{}
	for _, name := range l.Link {
		if header := library.HeaderOf(name); header != "" && slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, name) }) {
			host.Headers = append(host.Headers, header)
		}
	}
	var undefine, declare strings.Builder
	add := func(kind, name, value string) {
		fmt.Fprintf(&undefine, "#undef %s\n", name)
		fmt.Fprintf(&declare, "%s %s = %s;\n", kind, name, value)
	}
	for _, b := range d.Plan.Names {
		if slices.Contains(words, b.Name) && !slices.Contains(p.macros, b.Name) {
			kind, value, word := runTimeValue(b.Value, len(l.Words))
			add(kind, b.Name, value)
			l.Words = append(l.Words, word)
		}
	}
	for _, b := range d.Plan.Buffers {
		if slices.Contains(words, b.Name) {
			add(b.Type.Cxx+"*", b.Name, fmt.Sprintf("(%s*)kerf_words[%d]", b.Type.Cxx, len(l.Words)+len(l.Buffers)))
			l.Buffers = append(l.Buffers, LauncherBuffer{b.Name, b.Bytes()})
			if b.Type.Header != "" && !slices.Contains(host.Headers, b.Type.Header) {
				host.Headers = append(host.Headers, b.Type.Header)
			}
		}
	}
	// The inner braces let the user's own variables hide the spec's names.
	host.Ending = fmt.Sprintf(`%[1]s%[2]sextern "C" __attribute__((visibility("default"))) void %[3]s(const unsigned long long* kerf_words, void (*kerf_next_step)()) {
cudaStream_t stream = 0;
{
%[4]s{
%[5]skerf_next_step();
}}}
`, launcherScaffolding, &undefine, LauncherEntry, &declare, statements)
	p.Host = host
}

// statements returns a spec's C++ under its own line numbers.
func (d *Pending) statements(code spec.Code) string {
	if code.Text == "" {
		return ""
	}
	return fmt.Sprintf("#line %d %s\n%s\n;\n%s", code.Pos.Line, strconv.Quote(d.Plan.Spec.Workspace.Abs(code.Pos.File)), code.Text, launcherScaffolding)
}

// runTimeValue returns the C++ type of one of the spec's scalars, the expression that reads it from this word, and the word.
func runTimeValue(v expr.Value, index int) (kind, value string, word uint64) {
	class, word := asArgument(v)
	value = fmt.Sprintf("kerf_words[%d]", index)
	switch text, isText := v.(string); {
	case isText:
		return "const char*", strconv.Quote(text), 0
	case class == "":
		return "auto", literal(v), 0
	case class == "float":
		return "double", "*(const double*)&" + value, word
	case class == "int" && int64(word) >= math.MinInt32 && int64(word) <= math.MaxInt32:
		return "int", "(int)" + value, word
	case class == "int":
		return "long long", "(long long)" + value, word
	}
	return "bool", value + " != 0", word
}

var templateArguments = lazy.Regexp(`\w\s*<([^<>;]*)>`)

// callHint explains an error that comes of a name being a run-time value.
func (d *Pending) callHint(p *part, message string) string {
	if p.calls == nil || !strings.Contains(message, "constant") {
		return ""
	}
	for _, l := range p.calls.launches {
		for _, m := range templateArguments().FindAllStringSubmatch(l.Call, -1) {
			for _, b := range d.Plan.Names {
				if slices.Contains(source.Words(m[1]), b.Name) {
					return fmt.Sprintf("\nin a call, %s is a run-time value: write {%[1]s} for a constant", b.Name)
				}
			}
		}
	}
	return ""
}
