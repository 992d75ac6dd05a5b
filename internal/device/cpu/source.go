package cpu

import (
	"fmt"
	"strings"

	"kerf/internal/ptx"

	"github.com/ianlancetaylor/demangle"
)

// userLoc is the innermost place of in that is not in one of NVIDIA's headers, or nil.
func (m *module) userLoc(in *ptx.Instruction) *ptx.Loc {
	loc := in.Loc
	for loc != nil && (loc.Line == 0 || ptx.IsLibraryFile(m.Files[loc.File])) {
		loc = loc.InlinedAt
	}
	return loc
}

func (m *module) sourceLine(in *ptx.Instruction) string {
	loc := m.userLoc(in)
	if loc == nil {
		for loc = in.Loc; loc != nil && loc.InlinedAt != nil; {
			loc = loc.InlinedAt
		}
	}
	if loc == nil || loc.Line == 0 || m.Files[loc.File] == "" {
		return fmt.Sprintf("PTX line %d", in.Line)
	}
	return fmt.Sprintf("%s:%d", m.Files[loc.File], loc.Line)
}

// calledFrom lists the calls in the user's code through which in was inlined, since a wrapper's own line says little.
func (m *module) calledFrom(in *ptx.Instruction) string {
	var calls []string
	for loc := m.userLoc(in); loc != nil && loc.InlinedAt != nil; loc = loc.InlinedAt {
		if caller := loc.InlinedAt; caller.Line != 0 && !ptx.IsLibraryFile(m.Files[caller.File]) {
			calls = append(calls, fmt.Sprintf("%s:%d", m.Files[caller.File], caller.Line))
		}
	}
	if calls == nil {
		return ""
	}
	const most = 2 // the outermost
	return " (called from " + strings.Join(calls[max(0, len(calls)-most):], ", from ") + ")"
}

func (m *module) lineWithCaller(in *ptx.Instruction) string {
	return m.sourceLine(in) + m.calledFrom(in)
}

func (m *module) functionLine(f *ptx.Function) string {
	for i := range f.Body {
		if f.Body[i].Loc != nil {
			return m.sourceLine(&f.Body[i])
		}
	}
	return fmt.Sprintf("PTX line %d", f.Line)
}

// functionName leaves out template arguments that would bury the rest of a message, as CuTe's do.
func functionName(f *ptx.Function) string {
	const longest = 120
	if name := demangle.Filter(f.Name, demangle.NoParams); len(name) <= longest {
		return name
	}
	return demangle.Filter(f.Name, demangle.NoParams, demangle.NoTemplateParams)
}

// isCUB reports whether in belongs to CUB or Thrust. They read past what they wrote, in a merge for example, and then ignore the value.
func (m *module) isCUB(in *ptx.Instruction) bool {
	for loc := in.Loc; loc != nil; loc = loc.InlinedAt {
		if path := m.Files[loc.File]; strings.Contains(path, "/cub/") || strings.Contains(path, "/thrust/system/") {
			return true
		}
	}
	return false
}
