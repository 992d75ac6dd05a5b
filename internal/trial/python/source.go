package python

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
)

// Source is a Python file, with the files beside it that it imports.
type Source struct {
	// Paths has the file itself first.
	Paths  []string
	Digest string
}

var importLine = lazy.Regexp(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t(]+([\w, \t]*)|import[ \t]+([\w., \t]+))`)

// Load follows plain import statements, so that an edit of a module beside the file counts as an edit of the function.
func Load(w workspace.Workspace, path string) (*Source, error) {
	s, hash := &Source{Paths: []string{path}}, sha256.New()
	for i := 0; i < len(s.Paths); i++ {
		text, err := textfile.Read(w, s.Paths[i])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(hash, "%q", text)
		for _, m := range importLine().FindAllStringSubmatch(text, -1) {
			from := filepath.Dir(path)
			if strings.HasPrefix(m[1], ".") {
				from = filepath.Dir(s.Paths[i])
			}
			for name := range strings.FieldsSeq(strings.ReplaceAll(m[2]+m[3], ",", " ")) {
				s.addModule(w, from, m[1]+"."+name)
			}
		}
	}
	s.Digest = fmt.Sprintf("%x", hash.Sum(nil))
	return s, nil
}

// addModule adds the files that a dotted name leads through.
func (s *Source) addModule(w workspace.Workspace, dir, name string) {
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '.' }) {
		dir = filepath.Join(dir, part)
		for _, path := range []string{dir + ".py", filepath.Join(dir, "__init__.py")} {
			if w.IsPlainFile(path) && !slices.Contains(s.Paths, path) {
				s.Paths = append(s.Paths, path)
			}
		}
	}
}
