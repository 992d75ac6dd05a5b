package ptx

import (
	"path/filepath"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
)

// Triton's PTX says where a function was inlined only in a comment: `.loc 2 293 36 // standard.py:293:36 @[ k.py:8:31 ]`.
var commentedCaller = lazy.Regexp(`@\[ (\S+):(\d+):(\d+)`)

// callerFile is the file of a Loc that a comment names. Its number is known only at the end of the module.
type callerFile struct {
	loc  *Loc
	base string
}

// readCallers gives a Loc the callers that the rest of its line names.
func (p *parser) readCallers(loc *Loc, rest string) {
	rest, _, _ = strings.Cut(rest, "\n")
	if !strings.Contains(rest, "@[") {
		return
	}
	for _, m := range commentedCaller().FindAllStringSubmatch(rest, -1) {
		loc.InlinedAt = &Loc{}
		loc = loc.InlinedAt
		loc.Line, _ = strconv.Atoi(m[2])
		loc.Column, _ = strconv.Atoi(m[3])
		p.callers = append(p.callers, callerFile{loc, m[1]})
	}
}

// numberCallers prefers the lowest number, which is the kernel's own file, where two files have one name.
func (p *parser) numberCallers() {
	numbers := map[string]int{}
	for number, path := range p.module.Files {
		if known, taken := numbers[filepath.Base(path)]; !taken || number < known {
			numbers[filepath.Base(path)] = number
		}
	}
	for _, c := range p.callers {
		c.loc.File = numbers[c.base]
	}
}

// IsPython reports whether a module's file is a Python source of the user's, and so not part of Triton.
func IsPython(path string) bool { return strings.HasSuffix(path, ".py") && !IsTritonLibrary(path) }

// IsTritonLibrary reports whether a module's file defines a part of Triton's language.
func IsTritonLibrary(path string) bool { return strings.Contains(path, "/triton/language/") }
