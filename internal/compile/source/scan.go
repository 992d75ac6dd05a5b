package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/stamp"
	"kerf/internal/base/textfile"
)

var (
	directive  = lazy.Regexp(`^\s*#\s*(\w+)\s*(.*)`)
	headerName = lazy.Regexp(`^(?:"([^"]+)"|<([^>]+)>)`)
	hasInclude = lazy.Regexp(`__has_include\s*\(\s*(?:"([^"]+)"|<([^>]+)>)`)
	definedOf  = lazy.Regexp(`\bdefined\s*\(?\s*(\w+)`)
	// configures matches the macros by which a user configures NVIDIA's headers.
	configures = lazy.Regexp(`^(_|CUB_|CUDA_NO|CCCL_|THRUST_|LIBCU|NV_|NDEBUG$)`)
)

// ConfiguresLibraries reports whether a macro may change what NVIDIA's headers declare.
func ConfiguresLibraries(macro string) bool { return configures().MatchString(macro) }

// scanner follows includes in the order that the preprocessor would.
type scanner struct {
	tree       *Tree
	search     Search
	visited    map[string]bool
	contents   []string
	configured bool // NVIDIA's headers can no longer be moved up
}

// file scans one file, which is reached under no condition if certain.
func (s *scanner) file(path, text string, certain bool) {
	s.contents = append(s.contents, text)
	withStrings, bare := blank(text)
	var conditions [][]string // the words of each open #if
	var code []string
	guard, guardDepth, directives := "", 0, 0
	lines := strings.Split(withStrings, "\n")
	for i, line := range strings.Split(bare, "\n") {
		match := directive().FindStringSubmatch(line)
		if match == nil {
			code = append(code, tokens(line)...)
			continue
		}
		directives++
		verb, words := match[1], tokens(match[2])
		unconditional := certain && len(conditions) == guardDepth
		for _, m := range hasInclude().FindAllStringSubmatch(lines[i], -1) {
			s.include(path, i+1, m[1]+m[2], m[1] != "", false)
		}
		for _, m := range definedOf().FindAllStringSubmatch(line, -1) {
			s.tree.asks[m[1]]++
		}
		switch verb {
		case "include", "include_next":
			_, operand, _ := strings.Cut(lines[i], verb)
			if m := headerName().FindStringSubmatch(strings.TrimSpace(operand)); m != nil {
				s.include(path, i+1, m[1]+m[2], m[1] != "", unconditional)
				continue
			}
			s.tree.Untracked = true
		case "if", "ifdef", "ifndef":
			conditions = append(conditions, words)
			if verb != "if" && len(words) > 0 {
				s.tree.asks[words[0]]++
			}
			if verb == "ifndef" && directives == 1 && len(words) > 0 {
				guard = words[0]
			}
		case "endif":
			conditions = conditions[:max(len(conditions)-1, 0)]
			guardDepth = min(guardDepth, len(conditions))
		case "define", "undef":
			if verb == "define" && len(words) > 0 {
				s.tree.bodies[words[0]] = append(s.tree.bodies[words[0]], strings.TrimSpace(strings.TrimPrefix(match[2], words[0])))
			}
			if directives == 2 && verb == "define" && slices.Equal(words, []string{guard}) {
				guardDepth = len(conditions)
			} else if len(words) > 0 {
				s.macro(words[0], verb == "define", conditions, unconditional, fmt.Sprintf("%s:%d", path, i+1))
			}
		}
		s.mention(words)
	}
	s.mention(code)
	s.tree.readDeclarations(code)
}

func (s *scanner) mention(words []string) {
	for _, word := range words {
		s.tree.words[word]++
	}
}

func (s *scanner) macro(name string, defines bool, conditions [][]string, unconditional bool, at string) {
	t := s.tree
	s.configured = s.configured || configures().MatchString(name)
	if defines {
		t.defaults[name] = t.defaults[name] || slices.ContainsFunc(conditions, func(words []string) bool { return slices.Contains(words, name) })
		// An #undef alone, at the end of a file, is only tidiness.
		if unconditional && t.forced[name] == "" {
			t.forced[name] = at
		}
		t.declared[name] = true
	}
}

func (s *scanner) include(from string, line int, name string, quoted, unconditional bool) {
	dirs := s.search.Dirs
	if quoted {
		dirs = slices.Concat([]string{filepath.Dir(from)}, dirs, []string{filepath.Dir(s.tree.Path)})
	}
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		// Not Join, which would undo "link/.." without asking the file system.
		path := strings.TrimPrefix(dir+"/"+name, "./")
		if s.header(path, name, unconditional) {
			return
		}
		s.tree.missing = append(s.tree.missing, path)
	}
	for _, dir := range s.search.reportedDirs {
		if path := dir + "/" + name; s.isReported(path) && s.header(path, name, unconditional) {
			return
		}
	}
	s.contents = append(s.contents, "outside "+name)
	absolute := s.tree.Workspace.Abs(from)
	at := slices.IndexFunc(s.tree.Outside, func(i Include) bool { return i.Name == name })
	if at < 0 {
		s.tree.Outside = append(s.tree.Outside, Include{Name: name, From: absolute, Line: line, Movable: unconditional && !s.configured})
	} else if unconditional {
		earlier := &s.tree.Outside[at]
		earlier.From, earlier.Line, earlier.NeededLater = absolute, line, true
	}
}

// isReported allows for a compiler that names a header with its links resolved.
func (s *scanner) isReported(path string) bool {
	resolved, _ := filepath.EvalSymlinks(s.tree.Workspace.Locate(path))
	return slices.Contains(s.search.reported, path) || slices.Contains(s.search.reported, resolved)
}

// header scans the file at path, once, and reports whether there is one.
func (s *scanner) header(path, name string, unconditional bool) bool {
	w := s.tree.Workspace
	h := header{path: path, resolved: w.Abs(path)}
	_, h.given = w.Given(path)
	if !h.given {
		info, err := w.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return false
		}
		h.stamp = stamp.From(info)
		h.resolved, _ = filepath.EvalSymlinks(w.Locate(path))
	}
	s.tree.inclusions = append(s.tree.inclusions, inclusion{name, h.resolved})
	if s.visited[h.resolved] {
		return true
	}
	s.visited[h.resolved] = true
	var err error
	h.text, err = textfile.Read(w, path)
	h.marked = !h.given && int64(len(h.text)) != h.stamp.Size && hasByteOrderMark(w.Locate(path))
	s.tree.headers = append(s.tree.headers, h)
	s.tree.Untracked = s.tree.Untracked || err != nil // the compiler will say why
	s.file(path, h.text, unconditional)
	return true
}
