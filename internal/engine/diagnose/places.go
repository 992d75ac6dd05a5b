package diagnose

import (
	"path/filepath"
	"strings"

	"kerf/internal/base/textfile"
	"kerf/internal/compile/source"
	"kerf/internal/ptx"
	"kerf/internal/result"
)

// places maps PTX to the lines of the user's files.
type places struct {
	tree  *source.Tree
	files map[int]string // the user's, by their number in the PTX
	lines map[string][]string
}

func newPlaces(tree *source.Tree, module *ptx.Module) *places {
	p := &places{tree: tree, files: map[int]string{}, lines: map[string][]string{}}
	own := map[string]string{}
	for _, path := range tree.Files() {
		own[tree.Workspace.Abs(path)] = filepath.Clean(path)
	}
	for number, path := range module.Files {
		if tree.Kind == source.CUDA {
			p.files[number] = own[filepath.Clean(path)]
		} else if ptx.IsPython(path) || tree.Kind == source.Cubin && !ptx.IsLibraryFile(path) {
			p.files[number] = strings.TrimPrefix(path, tree.Workspace.Abs(".")+"/")
		}
	}
	return p
}

// find gives the innermost line that is the user's, and so never one of the toolkit's headers.
// A PTX source has its own lines, unless it was made from Python.
func (p *places) find(loc *ptx.Loc, ptxLine int) (place result.Place, found bool) {
	for ; loc != nil; loc = loc.InlinedAt {
		if p.files[loc.File] != "" && loc.Line > 0 {
			return result.Place{File: p.files[loc.File], Line: loc.Line}, true
		}
	}
	if p.tree.Kind == source.PTX {
		return result.Place{File: p.tree.Path, Line: ptxLine}, true
	}
	return result.Place{File: p.tree.Path}, false
}

func (p *places) head(f *ptx.Function) result.Place {
	place, found := p.find(f.Loc, f.Line)
	for i := 0; !found && p.tree.Kind == source.Cubin && i < len(f.Body); i++ {
		place, found = p.find(f.Body[i].Loc, f.Line)
	}
	return place
}

// text is "" for a line that cannot be read.
func (p *places) text(place result.Place) string {
	if p.lines[place.File] == nil {
		text, _ := textfile.Read(p.tree.Workspace, place.File)
		p.lines[place.File] = strings.Split(text, "\n")
	}
	if lines := p.lines[place.File]; place.Line >= 1 && place.Line <= len(lines) {
		return strings.TrimSpace(lines[place.Line-1])
	}
	return ""
}

// locate returns the place of each instruction that a kernel can run. One that has
// none takes that of the one above it or, in a function of the toolkit's, that of a call.
func (m *module) locate(kernel *ptx.Function) map[*ptx.Instruction]result.Place {
	located := map[*ptx.Instruction]result.Place{}
	callers := map[string]result.Place{}
	for _, f := range m.WithCallees(kernel) {
		latest, called := callers[f.Name]
		if !called {
			latest = m.head(kernel)
		}
		for i := range f.Body {
			in := &f.Body[i]
			if place, found := m.find(in.Loc, in.Line); found {
				latest = place
			}
			located[in] = latest
			for _, o := range in.Operands {
				if _, known := callers[o.Name]; in.Opcode == "call" && !known {
					callers[o.Name] = latest
				}
			}
		}
	}
	return located
}
