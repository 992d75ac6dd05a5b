// Package devicecode sets a program's host code aside, so that NVRTC can compile its kernels.
//
// It preprocesses the user's files, splits them into declarations, and keeps those that the wanted kernels
// reach by name, each on its own line. Keeping too much costs at most a compile error. Keeping too little
// could pick another overload, so all declarations of a name stay or go together.
package devicecode

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"kerf/internal/base/lazy"
	"kerf/internal/compile/cpp"
	"kerf/internal/compile/library"
)

// Program is a source with its headers, under one set of macros.
type Program struct {
	*cpp.Output
	declarations []*declaration
	libraries    []*library.Library // that it includes
	// declared has the names that the user declares in a namespace, specializations aside, and classes those of classes.
	declared, classes map[string]bool
	usesNamespaceStd  bool
}

// librarySwitch matches the macros that change a kernel without its naming them.
var librarySwitch = lazy.Regexp(`^(NDEBUG$|(__)?CUDA_NO_|_CG_|CUB_|CCCL_|THRUST_|LIBCU|CUTLASS_|CUTE_)`)

// Read analyses a source. The error says why its device code cannot be told apart.
func Read(s Setting, file *cpp.File) (*Program, error) {
	out, err := cpp.Preprocess(&environment{Setting: s}, s.predefined(), file)
	if err != nil {
		return nil, err
	}
	if doubt := out.MacroDoubt(librarySwitch().MatchString); doubt != "" {
		return nil, errors.New(doubt)
	}
	p := &Program{Output: out, declared: map[string]bool{}, classes: map[string]bool{}}
	var stop int
	if p.declarations, stop, err = parse(out.Tokens); err != nil {
		return nil, fmt.Errorf("%s has %w", p.place(out.Tokens[stop]), err)
	}
	for _, piece := range p.Pieces {
		if piece.Kind != cpp.Header {
			continue
		}
		if l := library.Of(piece.Text); l != nil && !slices.Contains(p.libraries, l) {
			p.libraries = append(p.libraries, l)
		}
	}
	p.markDoubts()
	p.reviseRoles()
	return p, nil
}

func (p *Program) place(t cpp.Token) string {
	return fmt.Sprintf("%s:%d", p.Pieces[t.First].Path, p.Pieces[t.First].Line)
}

// NeedsHostCompiler reports whether NVRTC is sure to refuse the whole source.
func (p *Program) NeedsHostCompiler(nvrtcHas func(header string) bool) bool {
	for _, piece := range p.Pieces {
		if piece.Kind == cpp.Header && piece.BranchDoubt == "" && library.Of(piece.Text) != nil && !nvrtcHas(piece.Text) {
			return true
		}
	}
	return slices.ContainsFunc(p.declarations, func(d *declaration) bool {
		return d.role == host && d.doubt == "" && d.tokens[0].Text != "template" && hasWord(d.tokens, "<<<")
	})
}

// markDoubts passes the preprocessor's doubts on to the declarations.
func (p *Program) markDoubts() {
	from := 0 // a macro that expands to nothing belongs to the next declaration
	for _, d := range p.declarations {
		to := d.tokens[len(d.tokens)-1].Last + 1
		for i := min(from, d.tokens[0].First); i < to; i++ {
			piece := p.Pieces[i]
			if piece.Kind == cpp.Code {
				d.addDoubt(cmp.Or(piece.MacroDoubt, piece.BranchDoubt), i, piece.MacroDoubt != "")
			}
		}
		from = to
	}
	taken := p.declarations
	for _, a := range p.Alternatives {
		next := sort.Search(len(taken), func(i int) bool { return taken[i].tokens[len(taken[i].tokens)-1].Last >= a.At })
		others, _, err := parse(a.Tokens)
		if next < len(taken) && (err != nil || taken[next].tokens[0].First < a.At) {
			taken[next].addDoubt(a.Doubt, a.At-1, true)
			continue
		}
		for _, d := range others {
			d.doubt, d.alternative = a.Doubt, true
			if next < len(taken) {
				d.scope = slices.Concat(taken[next].scope, d.scope)
			}
			p.declarations = append(p.declarations, d)
		}
	}
	for _, d := range p.declarations {
		// An empty statement, or the braces of a namespace that holds nothing but doubtful code, change nothing.
		if last := d.tokens[len(d.tokens)-1].Text; d.role == always && (len(d.tokens) == 1 || last == "{" && d.tokens[0].Text == "extern" || last == "{" && d.alternative) {
			d.doubt = ""
		}
	}
}

// addDoubt records a doubt at a Piece. If it may add words to a host function's head, that may be a device function.
func (d *declaration) addDoubt(doubt string, piece int, addsWords bool) {
	d.doubt = cmp.Or(d.doubt, doubt)
	if head := d.head(); addsWords && d.role == host && piece <= head[min(max(d.params-1, 0), len(head)-1)].Last {
		d.role = named
	}
}

// templateNamespaces hold templates that use what the user adds to them.
var templateNamespaces = set("std cuda cub thrust cute cutlass cooperative_groups")

// reviseRoles corrects the roles that depend on other declarations.
func (p *Program) reviseRoles() {
	deviceNames, devicePrototypes := map[string]bool{}, map[string]bool{}
	var visit func(list []*declaration)
	visit = func(list []*declaration) {
		for _, d := range list {
			if d.isFunction() && d.role != host && d.role != never {
				deviceNames[d.names[0]] = true
				devicePrototypes[d.names[0]] = devicePrototypes[d.names[0]] || d.body == 0 && (d.role != named || hasWord(d.tokens, "__global__"))
			}
			visit(d.members)
		}
	}
	visit(p.declarations)
	for _, d := range p.declarations {
		p.usesNamespaceStd = p.usesNamespaceStd || text(d.tokens, 0) == "using" && text(d.tokens, 1) == "namespace" && text(d.tokens, 2) == "std"
		if !d.special {
			p.classes[d.class] = d.class != ""
			for _, name := range d.names {
				p.declared[name] = true
			}
		}
	}
	for _, d := range p.declarations {
		inLibrary := len(d.scope) > 0 && templateNamespaces[d.scope[0]]
		switch {
		case d.role == always && text(d.tokens, 1) == "namespace" && text(d.tokens, 0) == "using" && isHostNamespace(d.tokens[2:]):
			d.role = never
		case d.role == host && d.isFunction() && (d.special && deviceNames[d.names[0]] || devicePrototypes[d.names[0]] && !p.usesHostLibrary(d.head())):
			d.role = callable // a definition or a specialization need not repeat __device__
		case d.role == named && !d.isFunction() && d.class == "" && !has(d.head(), aliasWords) && !has(d.head(), deviceVariable) && p.usesHostLibrary(d.tokens):
			d.role = host
		case d.role != named && d.role != callable || hasWord(d.head(), "__global__"):
		case d.special && !anyIn(d.names, p.declared) && !slices.Contains(d.names, "hash") && !slices.Contains(d.scope, "pybind11"):
			d.role = implicit
		case d.role == callable && inLibrary:
			d.role = implicit
		}
	}
}

// isHostNamespace reports whether a using-directive names a part of a library that kerf's headers lack.
func isHostNamespace(name []cpp.Token) bool {
	if text(name, 0) == "::" {
		name = name[1:]
	}
	switch text(name, 0) {
	case "std", "torch", "at", "c10":
		return text(name, 1) == "::" && !(text(name, 0) == "at" && (text(name, 2) == "native" || text(name, 2) == "cuda"))
	}
	return hostNamespaces[text(name, 0)]
}

var hostNamespaces = set("pybind11 py nanobind testing")

// usesHostLibrary reports whether tokens name something that NVRTC will not have.
func (p *Program) usesHostLibrary(tokens []cpp.Token) bool {
	for i, t := range tokens {
		switch {
		case !t.IsName():
		case t.Text == "std" && text(tokens, i+1) == "::":
			if text(tokens, i-2) != "cuda" && hostStandardNames[text(tokens, i+2)] {
				return true
			}
		case p.usesNamespaceStd && hostStandardNames[t.Text] && !p.declared[t.Text]:
			return true
		case torchNamespaces[t.Text]:
			if text(tokens, i+1) == "::" && !torchNames[text(tokens, i+2)] {
				return true
			}
		case slices.ContainsFunc(p.libraries, func(l *library.Library) bool { return !l.ForDevice && l.Declares(t.Text) }):
			return true
		}
	}
	return false
}

var hostStandardNames = set(`string string_view wstring vector map unordered_map set unordered_set list deque queue stack function ostream istream ofstream ifstream
	fstream stringstream ostringstream istringstream unique_ptr shared_ptr mutex thread chrono mt19937 mt19937_64 default_random_engine random_device
	runtime_error exception filesystem getenv regex optional any`)
