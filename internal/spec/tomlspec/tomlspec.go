// Package tomlspec reads kerf's own spec format.
package tomlspec

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/suggest"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/document"
	"kerf/internal/spec/expr"
)

var (
	topScalars = []string{"format", "source", "options", "require", "seed", "defines", "compiler", "prepare", "link", "allow"}
	topTables  = []string{"problem", "params", "let", "buffers", "tensor_maps", "setup", "launch", "reference", "variant", "work", "timing"}
)

// reader adds the tables of a spec to what any document has.
type reader struct{ document.Reader }

// Parse reads a spec whose paths are relative to the folder of path.
func Parse(w workspace.Workspace, path, text string) (*spec.Spec, error) {
	root, err := document.ParseTOML(path, []byte(text))
	if err != nil {
		return nil, err
	}
	return Read(w, path, root)
}

// Read is Parse for a document that is at hand.
func Read(w workspace.Workspace, path string, root *document.Node) (*spec.Spec, error) {
	r := &reader{}
	if n := root.Get("format"); n != nil && !expr.Equal(n.Scalar, int64(spec.Format)) {
		r.Fail(n.Pos, "the spec's format is %s, and this kerf reads format %d", n.Describe(), spec.Format)
	}
	r.allow(root, "the spec", slices.Concat(topScalars, topTables)...)
	s := &spec.Spec{
		Workspace: w,
		Path:      path,
		Dir:       filepath.Dir(path),
		Digest:    fmt.Sprintf("%x", sha256.Sum256([]byte(root.Canonical()))),
		Compiler:  r.Choice(root.Get("compiler"), "nvrtc", "nvcc"),
		Seed:      r.seed(root.Get("seed")),
		Problem:   r.axes(root.Get("problem")),
		Params:    r.axes(root.Get("params")),
		Work:      r.work(root.Get("work")),
		Timing:    r.timing(root.Get("timing")),
	}
	s.Options, s.Require, s.Lets = r.options(root.Get("options")), r.require(root.Get("require")), r.lets(root.Get("let"))
	for _, n := range r.List(root.Get("allow")) {
		s.Allow = append(s.Allow, device.Hazard(r.Choice(n, device.HazardNames()...)))
	}
	for _, n := range r.Entries(root.Get("buffers")) {
		s.Buffers = append(s.Buffers, r.buffer(n))
	}
	s.TensorMaps = r.tensorMaps(root.Get("tensor_maps"))
	source := r.Template(root.Get("source"))
	s.Setup = r.launches(s, root.Get("setup"), source)
	if root.Get("variant") != nil {
		r.variants(s, root)
	} else {
		s.Launches = r.launches(s, root.Get("launch"), source)
	}
	s.Reference = r.launches(s, root.Get("reference"), source)
	if len(s.Launches) == 0 && s.Variants == nil {
		r.Fail(root.Pos, "the spec needs a [[launch]] with kernel, grid, block and args, or with call")
	}
	r.hostCode(s, root)
	s.Defines = r.defines(root.Get("defines"), s)
	if r.Err == nil {
		r.Err = s.ResolveNames()
	}
	if r.Err != nil {
		return nil, r.Err
	}
	return s, nil
}

func (r *reader) options(list *document.Node) (options []spec.Template) {
	for _, n := range r.List(list) {
		options = append(options, r.Template(n))
	}
	return options
}

func (r *reader) require(list *document.Node) (conditions []spec.Expr) {
	for _, n := range r.List(list) {
		conditions = append(conditions, r.Expr(n))
	}
	return conditions
}

func (r *reader) lets(table *document.Node) (lets []spec.Let) {
	for _, n := range r.Entries(table) {
		lets = append(lets, spec.Let{Name: n.Key, Value: r.Expr(n)})
	}
	return lets
}

// defines returns nil only if the key is left out.
func (r *reader) defines(list *document.Node, s *spec.Spec) []string {
	if list == nil {
		return nil
	}
	var known []string
	for _, version := range s.Versions() {
		known = append(known, slices.DeleteFunc(version.ScalarNames(), func(name string) bool { return slices.Contains(known, name) })...)
	}
	names := []string{}
	for _, item := range r.List(list) {
		names = append(names, r.Choice(item, known...))
	}
	return names
}

func (r *reader) seed(n *document.Node) uint64 {
	e := r.Expr(n)
	if !e.Given() {
		return 0
	}
	value, _ := e.Eval(nil)
	seed, ok := expr.Whole(value)
	if !ok || !seed.IsUint64() {
		r.Fail(n.Pos, "seed must be a whole number from 0 to 2**64 - 1")
		return 0
	}
	return seed.Uint64()
}

func (r *reader) axes(table *document.Node) (axes []spec.Axis) {
	for _, n := range r.Entries(table) {
		axis := spec.Axis{Values: r.Values(n)}
		for name := range strings.SplitSeq(n.Key, ",") {
			axis.Names = append(axis.Names, strings.TrimSpace(name))
		}
		if n.Key == "require" || n.Key == "options" || n.Key == "defines" {
			r.Fail(n.Pos, "%s has landed in [%s]: move it above the first [table]", n.Key, table.Key)
		}
		axes = append(axes, axis)
	}
	return axes
}

func (r *reader) work(n *document.Node) spec.Work {
	r.allow(n, "[work]", "bytes", "flops", "math")
	return spec.Work{Bytes: r.Expr(n.Get("bytes")), Flops: r.Expr(n.Get("flops")), Math: r.Choice(n.Get("math"), device.Maths...)}
}

func (r *reader) timing(n *document.Node) spec.Timing {
	r.allow(n, "[timing]", "cache", "warmup", "runs")
	return spec.Timing{Warm: r.Choice(n.Get("cache"), "cold", "warm") == "warm", Warmup: r.Expr(n.Get("warmup")), Runs: r.Expr(n.Get("runs"))}
}

// allow fails for any other key than the known ones.
func (r *reader) allow(table *document.Node, where string, known ...string) {
	for _, entry := range r.Entries(table) {
		if slices.Contains(known, entry.Key) {
			continue
		}
		hint := suggest.Hint(entry.Key, known)
		if slices.Contains(topScalars, entry.Key) && where != "the spec" {
			hint = ": move it above the first [table]"
		}
		r.Fail(entry.Pos, "%s has no key %s%s", where, entry.Key, hint)
	}
}
