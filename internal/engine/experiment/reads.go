package experiment

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/reads"
	"kerf/internal/spec"
)

// readMark starts the names, among a result file's inputs, of what a compiler looked at.
const readMark = "read "

// project names what a compiler looked at in a way that still holds after the spec's folder has moved.
type project struct {
	folder string
	spec   *spec.Spec
}

func projectOf(s *spec.Spec) project {
	return project{s.Workspace.Abs(filepath.Dir(s.Path)), s}
}

var absolutePath = lazy.Regexp(`(?:^|[\s=,:]|-I)(/[^\s,:]+)`)

// inputs gives the entries for a result file.
func (p project) inputs(states reads.Set) map[string]string {
	var settings []string
	for _, version := range p.spec.Versions() {
		for _, option := range version.Options {
			settings = append(settings, option.Text...)
		}
	}
	for key, state := range states {
		if key.IsVariable() {
			settings = append(settings, state)
		}
	}
	var fixed []string
	for _, m := range absolutePath().FindAllStringSubmatch(strings.Join(settings, " "), -1) {
		fixed = append(fixed, strings.TrimRight(m[1], "/")+"/")
	}
	inputs := map[string]string{}
	for key, state := range states {
		// The host compiler is left out, since the machines of a cluster each have their own copy.
		if key.IsVariable() {
			inputs[readMark+string(key)] = p.digestValue(state)
		} else if key.IsPath() {
			inputs[readMark+p.name(string(key), fixed)] = state
		}
	}
	return inputs
}

func (p project) digestValue(value string) string {
	if value == "" {
		return reads.Absent
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.ReplaceAll(value+"/", p.folder+"/", "./"))))
}

// name is a path from the spec's folder, unless the settings give its folder in full or it lies far away.
// Only the .. at its start are to be taken literally: others may follow a link.
func (p project) name(path string, fixed []string) string {
	if !filepath.IsAbs(path) {
		path = p.spec.Workspace.Abs(".") + path[len("."):]
	}
	isFixed := slices.ContainsFunc(fixed, func(dir string) bool { return strings.HasPrefix(path+"/", dir) || strings.HasPrefix(dir, path) })
	for dir, steps := p.folder, "./"; dir != "/"; dir, steps = filepath.Dir(dir), strings.TrimPrefix(steps, "./")+"../" {
		if rest, inside := strings.CutPrefix(path, dir+"/"); inside {
			return steps + rest
		} else if isFixed {
			break
		}
	}
	return path
}

// key undoes name.
func (p project) key(name string) reads.Key {
	if !strings.HasPrefix(name, ".") {
		return reads.Key(name)
	}
	dir := p.folder
	for strings.HasPrefix(name, "../") {
		dir, name = filepath.Dir(dir), name[len("../"):]
	}
	return reads.Key(dir + "/" + strings.TrimPrefix(name, "./"))
}

// change says what a compiler would now find otherwise than a result file's inputs tell, or returns "".
func (p project) change(inputs map[string]string, now reads.Set) string {
	for _, input := range slices.Sorted(maps.Keys(inputs)) {
		name, isRead := strings.CutPrefix(input, readMark)
		if !isRead {
			continue
		}
		key := p.key(name)
		state := now.Add(p.spec.Workspace, key)
		if key.IsVariable() {
			state = p.digestValue(state)
		}
		name = strings.TrimPrefix(name, "./")
		switch {
		case state == inputs[input]:
		case key.IsPath() && inputs[input] == reads.Absent:
			return name + " has appeared where the compiler looks for a header"
		default:
			return name + " has changed"
		}
	}
	return ""
}

// ChangedOnThisMachine says what a compiler would now find otherwise than a result file's inputs tell, or returns "".
// It passes over folders that only another machine has, and adds what it looks at to now.
func ChangedOnThisMachine(s *spec.Spec, inputs map[string]string, now reads.Set) string {
	return projectOf(s).change(onThisMachine(inputs), now)
}

// onThisMachine drops the files in folders that only another machine has, such as a library on a cluster's nodes.
func onThisMachine(inputs map[string]string) map[string]string {
	kept := maps.Clone(inputs)
	maps.DeleteFunc(kept, func(input, _ string) bool {
		path := strings.TrimPrefix(input, readMark)
		return filepath.IsAbs(path) && reads.File(filepath.Dir(path)+"/").State(workspace.Workspace{}) == reads.Absent
	})
	return kept
}
