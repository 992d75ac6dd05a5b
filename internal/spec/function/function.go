// Package function makes a spec of a kernel and the arguments that a program calls it with, as the Python package does.
package function

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/tomlspec"
)

// Function is a kernel, with how to launch it.
type Function struct {
	// Spec has a spec's top-level keys, but for problem, buffers and launch. Launch has the keys of its one [[launch]].
	Spec   json.RawMessage `json:"spec"`
	Launch json.RawMessage `json:"launch"`
	// Defined is where the caller's own code says that, and Called where it gives the arguments. Errors name them.
	Defined spec.Pos `json:"defined"`
	Called  spec.Pos `json:"called"`
}

// Stored is what a result file keeps of a Function, so that its winners can be called later.
type Stored struct {
	Function
	Dir   string            `json:"dir"`
	Files map[string]string `json:"files,omitempty"`
}

var lengthOf = lazy.Regexp(`\blen\(\s*(\w+)\s*\)`)

// ToSpec makes each array a buffer, each whole number a size of the problem, and each other number a [let].
func (f *Function) ToSpec(w workspace.Workspace, arguments []Argument) (*spec.Spec, error) {
	root, err := parseTable("spec", f.Spec, f.Defined)
	if err != nil {
		return nil, err
	}
	launch, err := parseTable("launch", f.Launch, f.Defined)
	if err != nil {
		return nil, err
	}
	for _, ofCall := range []*document.Node{launch.Get("args"), root.Get("params"), root.Get("work")} {
		place(ofCall, f.Called)
	}
	digest := digestOf(root, launch)
	problem, buffers, lets := f.table("problem"), f.table("buffers"), f.table("let")
	measured := lengthOf().FindAllStringSubmatch(string(f.Spec)+string(f.Launch), -1)
	for _, a := range arguments {
		if a.Array == nil {
			value, err := a.number()
			if err != nil {
				return nil, f.Called.Errorf("%w", err)
			} else if _, isFloat := value.(float64); isFloat {
				lets.Items = append(lets.Items, f.scalar(a.Name, value))
			} else {
				problem.Items = append(problem.Items, f.scalar(a.Name, value))
			}
			continue
		}
		buffers.Items, digest = append(buffers.Items, f.buffer(a)), digest+a.Name+a.Array.Type
		if slices.ContainsFunc(measured, func(m []string) bool { return m[1] == a.Name }) {
			problem.Items = append(problem.Items, f.scalar("len_"+a.Name, a.Array.Len()))
		}
	}
	if own := root.Get("let"); own != nil {
		own.Items = append(lets.Items, own.Items...)
	} else {
		root.Items = append(root.Items, lets)
	}
	root.Items = append(root.Items, problem, buffers, launch)
	s, err := tomlspec.Read(w, f.Defined.File, root)
	if err != nil {
		return nil, err
	}
	s.Path, s.Dir, s.Digest = strings.Join(s.Launches[0].Source.Text, ""), "", fmt.Sprintf("%x", sha256.Sum256([]byte(digest)))
	return s, giveArrays(s, arguments, f.Called)
}

// digestOf leaves out what may differ between the tunings in one result file.
func digestOf(root, launch *document.Node) string {
	kept := *root
	kept.Items = slices.DeleteFunc(slices.Clone(root.Items), func(n *document.Node) bool { return n.Key == "params" || n.Key == "work" })
	return kept.Canonical() + launch.Canonical()
}

func parseTable(key string, text json.RawMessage, pos spec.Pos) (*document.Node, error) {
	n, err := document.ParseJSON(pos.File, string(text))
	if err != nil || n.Kind != document.Table {
		return nil, blame.Input.Errorf("a function's %s must be an object", key)
	}
	for _, own := range []string{"problem", "buffers", "launch", "variant"} {
		if n.Get(own) != nil {
			return nil, pos.Errorf("%s is for a spec file: a function's comes from its arguments", own)
		}
	}
	n.Key = key
	place(n, pos)
	return n, nil
}

// place puts a node, which may be nil, and all that it holds at one line.
func place(n *document.Node, pos spec.Pos) {
	if n == nil {
		return
	}
	n.Pos = pos
	for _, item := range n.Items {
		place(item, pos)
	}
}

func (f *Function) table(key string, items ...*document.Node) *document.Node {
	return &document.Node{Key: key, Pos: f.Called, Kind: document.Table, Items: items}
}

func (f *Function) scalar(key string, value expr.Value) *document.Node {
	return &document.Node{Key: key, Pos: f.Called, Scalar: value}
}

func (f *Function) buffer(a Argument) *document.Node {
	n := f.table(a.Name, f.scalar("type", a.Array.Type), f.scalar("size", a.Array.Len()))
	if a.Role != "" {
		n.Items = append(n.Items, f.scalar("role", string(a.Role)))
	}
	if a.RTol != nil {
		n.Items = append(n.Items, f.scalar("rtol", *a.RTol))
	}
	if a.ATol != nil {
		n.Items = append(n.Items, f.scalar("atol", *a.ATol))
	}
	return n
}
