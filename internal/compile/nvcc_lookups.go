package compile

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
)

// traceOption has the host's preprocessor list the folders that it searches, and each header that it opens.
// Unlike a dependency file, these lists are also there when a header is missing.
const traceOption = "-Xcompiler=-Xpreprocessor,-v,-H"

var (
	ignoredFolder = lazy.Regexp(`(?m)^ignoring \w+ directory "(.*)"\n(?:  as it is .*\n)?`)
	searchList    = lazy.Regexp(`(?ms)^#include "\.\.\." search starts here:\n(.*?)^End of search list\.\n`)
	openedHeader  = lazy.Regexp(`(?m)^\.+ (.*)\n`)
	traceRemark   = lazy.Regexp(`(?m)^(Multiple include guards may be useful for:\n((/[^:\n]*|[\w./]+)\n)*|clang -cc1 version .*\n)`)
	notFound      = lazy.Regexp(`(?m)fatal error: (?:(.*): No such file or directory|'(.*)' file not found)$`)

	// hostFolder matches the folders of the host compiler's own headers. /usr/local/include is the user's.
	hostFolder = lazy.Regexp(`/include/([^/]+/)?c\+\+/v?\d|/lib(64)?/(gcc|clang)/|/usr(/local)?/include/[^/]+-linux-gnu$|/usr/include$`)
)

// trace is what the host's preprocessor reported during one run of nvcc.
type trace struct {
	userDirs, systemDirs []string
	opened               []string
	missing              []string // names
}

// cutTrace takes the trace out of a log. dir holds the preprocessed files, which also show what pre-includes read.
func cutTrace(r *request, log, dir string) (t trace, rest string) {
	var dirs []string
	for _, m := range searchList().FindAllStringSubmatch(log, -1) {
		for line := range strings.Lines(m[1]) {
			dirs = append(dirs, strings.TrimSpace(line))
		}
	}
	t.sortDirs(r, append(dirs, firstGroups(ignoredFolder(), log)...))
	t.opened, t.missing = firstGroups(openedHeader(), log), firstGroups(notFound(), log)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".ii" {
			text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			t.opened = append(t.opened, enteredFiles(text)...)
		}
	}
	for _, pattern := range []*regexp.Regexp{ignoredFolder(), searchList(), openedHeader(), traceRemark()} {
		log = pattern.ReplaceAllString(log, "")
	}
	return t, log
}

func firstGroups(pattern *regexp.Regexp, text string) (groups []string) {
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, cmp.Or(m[1:]...))
	}
	return groups
}

// enteredFiles reads the lines such as `# 1 "a.h" 1` in preprocessed text.
func enteredFiles(text []byte) (paths []string) {
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, []byte(`# 1 "`)) {
			continue
		}
		quoted, flags, _ := strings.Cut(string(line[len("# 1 "):]), `" 1`)
		if path, err := strconv.Unquote(quoted + `"`); err == nil && flags != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// sortDirs tells the user's folders from those of the toolkit and the host compiler. A relative one is nvcc's scratch folder.
func (t *trace) sortDirs(r *request, dirs []string) {
	nvcc, _ := filepath.EvalSymlinks(r.Path)
	for _, dir := range dirs {
		dir = strings.TrimRight(dir, "/")
		real, _ := filepath.EvalSymlinks(dir)
		switch {
		case !filepath.IsAbs(dir):
		case hostFolder().MatchString(dir) || slices.Contains(r.Includes, real) || isInside(dir, filepath.Dir(r.Path)+"/..", filepath.Dir(nvcc)+"/.."):
			t.systemDirs = appendNew(t.systemDirs, []string{dir, cmp.Or(real, dir)})
		default:
			t.userDirs = appendNew(t.userDirs, []string{dir})
		}
	}
}

// finds reports whether any folder that was searched has a header of this name.
func (t *trace) finds(name string) bool {
	return slices.ContainsFunc(slices.Concat(t.userDirs, t.systemDirs), func(dir string) bool { return reads.Set{}.AddPath(dir + "/" + name) })
}

// lookups adds to the opened headers the places that the preprocessor tried without reporting them: each name in each folder.
func (t *trace) lookups(r *request) Lookups {
	s := &nameSearch{trace: t, Lookups: Lookups{States: reads.Set{}, Dirs: t.userDirs}, seen: map[string]bool{}}
	s.addNames(r.Program.Source, filepath.Dir(r.Program.Name))
	for _, word := range r.Words {
		s.macroNames = append(s.macroNames, source.HeaderNamesIn(word)...)
	}
	for _, name := range optionValues(slices.Concat(r.Words, optionValues(r.Words, "-Xcompiler", "--compiler-options")), "-include", "--pre-include", "-imacros") {
		s.addName(name, t.userDirs...)
	}
	names := slices.Clone(t.missing)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(t.opened))) {
		if filepath.IsAbs(path) {
			names = append(names, s.addOpened(path)...)
		}
	}
	if s.macroAsks {
		names = append(names, s.macroNames...)
	}
	for _, name := range names {
		s.addName(name, slices.Concat(t.userDirs, s.macroDirs)...)
	}
	return s.Lookups
}

// nameSearch tries the names of headers in the user's folders.
type nameSearch struct {
	*trace
	Lookups
	seen map[string]bool // the files whose names have been tried

	macroDirs  []string // of the files that name a header by a macro
	macroNames []string // that a macro may stand for
	macroAsks  bool     // some __has_include takes a macro
}

// addOpened returns the names that a header of the user's may have been included by.
func (s *nameSearch) addOpened(path string) (names []string) {
	nearest := ""
	for _, dir := range slices.Concat(s.systemDirs, s.userDirs) {
		if isInside(path, dir) && len(dir) > len(nearest) {
			nearest = dir
		}
	}
	if slices.Contains(s.systemDirs, nearest) {
		for _, dir := range s.userDirs {
			if !strings.HasSuffix(dir, "/usr/local/include") { // it comes after nearly all of the system's
				s.States.AddPath(dir + path[len(nearest):])
			}
		}
		return nil
	}
	s.addHeader(path)
	s.addFile(path)
	for _, dir := range s.userDirs {
		real, _ := filepath.EvalSymlinks(dir) // gcc resolves the links to an -isystem folder
		for _, spelling := range []string{dir, cmp.Or(real, dir)} {
			if isInside(path, spelling) {
				names = append(names, path[len(spelling)+1:])
			}
		}
	}
	return names
}

func (s *nameSearch) addName(name string, dirs ...string) {
	if filepath.IsAbs(name) {
		s.addFile(name)
		return
	}
	for _, dir := range dirs {
		s.addFile(dir + "/" + name)
	}
}

// addFile also follows a file that the trace lacks, as it does a second path to a header with #pragma once.
func (s *nameSearch) addFile(path string) {
	if !s.States.AddPath(path) {
		return
	}
	dir, base := path[:strings.LastIndexByte(path, '/')], filepath.Base(path)
	real, _ := filepath.EvalSymlinks(dir + "/")
	if !s.seen[real+"/"+base] {
		s.seen[real+"/"+base] = true
		text, _ := textfile.Read(workspace.Workspace{}, path) // nvcc says what is wrong with a file that it needs
		s.addNames(text, dir)
	}
}

// addNames tries the headers that a file in dir names.
func (s *nameSearch) addNames(text, dir string) {
	names := source.HeaderNames(text)
	for _, name := range names.Quoted {
		s.addName(name, dir)
	}
	for _, name := range slices.Concat(names.Quoted, names.Angled) {
		s.addName(name, s.userDirs...)
	}
	if names.MacroIncludes || names.MacroAsks {
		s.macroDirs = appendNew(s.macroDirs, []string{dir})
	}
	s.macroNames, s.macroAsks = append(s.macroNames, names.InMacros...), s.macroAsks || names.MacroAsks
}
