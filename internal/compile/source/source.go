// Package source reads a kernel's file and the headers it includes, without
// preprocessing them. Where it cannot tell, it assumes that a header or a name is used.
// It follows only -I and quoted includes; a compiler reports the other headers.
package source

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/stamp"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
)

// Kind is a source's language.
type Kind int

const (
	CUDA Kind = iota
	PTX
	Cubin
)

// Tree is a source and the user's own headers.
type Tree struct {
	Workspace workspace.Workspace // that its paths belong to
	Path      string              // as messages show it
	Kind      Kind
	Text      string
	// Digest covers the files that were found without a compiler, wherever they lie. Result files hold it, so its rules are fixed.
	Digest string
	// Untracked is set if Digest is known to miss a header, or may since a macro names one.
	Untracked bool
	// Outside lists the includes that are not the user's: the toolkit's, or the system's.
	Outside []Include
	// Kernels lists the __global__ and __tile_global__ functions, with their namespaces.
	Kernels []string
	// HostCode is set if there is a Main or a <<<launch>>>.
	HostCode, Main bool

	fileText    string
	search      Search
	tileKernels []string

	headers    []header
	missing    []string
	inclusions []inclusion
	words      map[string]int
	asks       map[string]int      // by #ifdef, #ifndef or defined()
	bound      map[string]bool     // after a word that may be its type
	declared   map[string]bool     // by #define, typedef or using
	defaults   map[string]bool     // by #define, under a condition that asks about the same name
	forced     map[string]string   // file:line of a #define or #undef under no condition
	bodies     map[string][]string // what follows the name in each #define
}

// Include is a header that is not the user's.
type Include struct {
	Name string
	// From and Line give a place that includes it, with an absolute path.
	From string
	Line int
	// NeededLater is set if an #include under no condition follows another mention, such as by __has_include.
	NeededLater bool
	// Movable is set if it would mean the same at the very top of the program.
	Movable bool
}

type header struct {
	path, resolved, text string
	marked               bool // with a byte-order mark
	given                bool // by the request, in place of a file
	stamp                stamp.Stamp
}

// Search says where includes are found, and what comes before the source.
type Search struct {
	Dirs        []string
	PreIncludes []string
	Header      string // text that goes ahead of the source

	reported, reportedDirs []string // the headers that only a compiler found, and where it looked
}

// SearchIn reads the -I and -include options, leaving out the folders in skip.
func SearchIn(options, skip []string) (s Search) {
	for i, option := range options {
		if dir, ok := strings.CutPrefix(option, "-I"); ok {
			if resolved, _ := filepath.EvalSymlinks(dir); !slices.Contains(skip, resolved) {
				s.Dirs = append(s.Dirs, dir)
			}
		}
		if flag, name, joined := strings.Cut(option, "="); flag == "-include" || flag == "--pre-include" {
			if !joined && i+1 < len(options) {
				name = options[i+1]
			}
			s.PreIncludes = append(s.PreIncludes, name)
		}
	}
	return s
}

const mostCubinBytes = 1 << 30

// Load reads a .cu, .ptx or .cubin file. Any other name counts as CUDA C++.
func Load(w workspace.Workspace, path string, search Search) (*Tree, error) {
	kind := map[string]Kind{".ptx": PTX, ".cubin": Cubin}[strings.ToLower(filepath.Ext(path))]
	if kind == Cubin {
		data, err := textfile.ReadBytes(w, path, mostCubinBytes)
		if err != nil {
			return nil, err
		}
		return &Tree{Workspace: w, Path: path, Kind: kind, Text: string(data), Digest: digest(string(data))}, nil
	}
	text, err := textfile.Read(w, path)
	if err != nil {
		return nil, err
	}
	if kind == PTX {
		return FromPTX(w, path, text), nil
	}
	return FromText(w, path, text, search), nil
}

// Own is for kerf's own CUDA C++, which includes nothing and needs no scan.
func Own(path, text string) *Tree { return &Tree{Path: path, Text: text, Digest: digest(text)} }

// FromPTX is Load for PTX that is not in a file.
func FromPTX(w workspace.Workspace, path, text string) *Tree {
	return &Tree{Workspace: w, Path: path, Kind: PTX, Text: text, Digest: digest(text)}
}

// FromText is Load for CUDA C++ that is not in a file.
func FromText(w workspace.Workspace, path, text string, search Search) *Tree {
	t := &Tree{
		Workspace: w, Path: path, Text: text, fileText: text, search: search,
		words: map[string]int{}, asks: map[string]int{}, bound: map[string]bool{},
		declared: map[string]bool{}, defaults: map[string]bool{}, forced: map[string]string{}, bodies: map[string][]string{},
	}
	s := &scanner{tree: t, search: search, visited: map[string]bool{}}
	for _, name := range search.PreIncludes {
		s.include(path, 0, name, true, false)
	}
	if search.Header != "" {
		s.file(path, search.Header+"\n", true)
		t.Text = "#line 1 \"-H\"\n" + search.Header + "\n#line 1 " + strconv.Quote(w.Abs(path)) + "\n" + text
	}
	s.file(path, text, true)
	t.Digest = digest(s.contents...)
	for _, header := range search.reported {
		s.header(header, header, false)
	}
	return t
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Mentions reports whether name occurs outside comments and strings.
func (t *Tree) Mentions(name string) bool { return t.words[name] > 0 }

// MentionsPrefix reports whether any such name starts with one of the prefixes.
func (t *Tree) MentionsPrefix(prefixes ...string) bool {
	for word := range t.words {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) {
			return true
		}
	}
	return false
}

// Declares reports whether the source has its own macro or type alias of this name.
func (t *Tree) Declares(name string) bool { return t.declared[name] }

// AsksIfDefined reports whether name is a switch that is off when undefined,
// rather than a value that gets a default.
func (t *Tree) AsksIfDefined(name string) bool { return t.asks[name] > 0 && !t.defaults[name] }

// OnlyAsksIfDefined reports whether the source never uses the value of name.
func (t *Tree) OnlyAsksIfDefined(name string) bool {
	return t.asks[name] > 0 && t.asks[name] == t.words[name]
}

// Binds reports whether the source seems to declare a variable, parameter or type of this name.
func (t *Tree) Binds(name string) bool { return t.bound[name] }

// Overrides returns the file:line that sets or unsets the macro whatever its value was, or "".
func (t *Tree) Overrides(name string) string { return t.forced[name] }

// DefinesAs reports whether every #define of the macro gives it just this text.
func (t *Tree) DefinesAs(name, text string) bool {
	return t.bodies[name] != nil && !slices.ContainsFunc(t.bodies[name], func(body string) bool { return body != text })
}

// Owns reports whether an include of this name finds one of the user's headers.
func (t *Tree) Owns(include string) bool {
	return slices.ContainsFunc(t.inclusions, func(in inclusion) bool { return in.name == include })
}

// Files lists the paths that the Tree was read from, and those where a header was not found.
func (t *Tree) Files() []string {
	files := append([]string{t.Path}, t.missing...)
	for _, h := range t.headers {
		files = append(files, h.path)
	}
	return files
}

// Texts yields the path and text of the source, and then of each header.
func (t *Tree) Texts(yield func(path, text string) bool) {
	if !yield(t.Path, cmp.Or(t.fileText, t.Text)) {
		return
	}
	for _, h := range t.headers {
		if !yield(h.path, h.text) {
			return
		}
	}
}

// Changed returns a header that is no longer as it was read, or "".
func (t *Tree) Changed() string {
	for _, h := range t.headers {
		if !h.given && stamp.Of(t.Workspace.Locate(h.path)) != h.stamp {
			return h.path
		}
	}
	return ""
}
