package spec

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
)

var (
	topScalars = []string{"format", "source", "options", "require", "seed", "defines", "compiler"}
	topTables  = []string{"problem", "params", "let", "buffers", "tensor_maps", "setup", "launch", "reference", "work", "timing"}
)

// Read loads a spec file, or a T1 file.
func Read(path string) (*Spec, error) {
	if extension := filepath.Ext(path); slices.Contains([]string{".cu", ".ptx", ".cubin"}, extension) {
		return nil, blame.Input.Errorf("%s is a kernel, not a spec: name it as the source in a .toml file", path)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, blame.Input.Errorf("%v", err)
	}
	if isT1(path) {
		return parseT1(path, text, locateOnDisk)
	}
	return Parse(path, text)
}

// Parse reads a spec whose paths are relative to the folder of path.
// For one out of a bundle, packed lists the files that the bundle was made from.
func Parse(path, text string, packed ...string) (*Spec, error) {
	if isT1(path) {
		return parseT1(path, text, locateAmong(packed))
	}
	root, err := parseTOML(path, []byte(text))
	if err != nil {
		return nil, err
	}
	r := &reader{}
	if n := root.get("format"); n != nil && !expr.Equal(n.scalar, int64(Format)) {
		r.fail(n.pos, "the spec's format is %s, and this kerf reads format %d", n.describe(), Format)
	}
	r.allow(root, "the spec", slices.Concat(topScalars, topTables)...)
	s := &Spec{
		Path:     path,
		Digest:   fmt.Sprintf("%x", sha256.Sum256([]byte(root.canonical()))),
		Compiler: r.choice(root.get("compiler"), "nvrtc", "nvcc"),
		Seed:     r.seed(root.get("seed")),
		Problem:  r.axes(root.get("problem")),
		Params:   r.axes(root.get("params")),
		Work:     r.work(root.get("work")),
		Timing:   r.timing(root.get("timing")),
		files:    map[string]datafile.File{},
	}
	for _, n := range r.list(root.get("options")) {
		s.Options = append(s.Options, r.template(n))
	}
	for _, n := range r.list(root.get("require")) {
		s.Require = append(s.Require, r.expr(n))
	}
	for _, n := range r.entries(root.get("let")) {
		s.Lets = append(s.Lets, Let{n.key, r.expr(n)})
	}
	for _, n := range r.entries(root.get("buffers")) {
		s.Buffers = append(s.Buffers, r.buffer(n))
	}
	for _, n := range r.entries(root.get("tensor_maps")) {
		s.TensorMaps = append(s.TensorMaps, r.tensorMap(n))
	}
	source := r.template(root.get("source"))
	s.Setup = r.launches(s, root.get("setup"), source)
	s.Launches = r.launches(s, root.get("launch"), source)
	s.Reference = r.launches(s, root.get("reference"), source)
	if len(s.Launches) == 0 {
		r.fail(root.pos, "the spec needs a [[launch]] with kernel, grid, block and args")
	}
	if n := root.get("defines"); n != nil {
		s.Defines = []string{}
		for _, item := range r.list(n) {
			s.Defines = append(s.Defines, r.choice(item, s.scalarNames()...))
		}
	}
	if r.err == nil {
		r.resolveNames(s)
	}
	if r.err != nil {
		return nil, r.err
	}
	return s, nil
}

func (r *reader) seed(n *node) uint64 {
	e := r.expr(n)
	if !e.Given() {
		return 0
	}
	value, _ := e.Eval(nil)
	seed, ok := expr.Whole(value)
	if !ok || !seed.IsUint64() {
		r.fail(n.pos, "seed must be a whole number from 0 to 2**64 - 1")
		return 0
	}
	return seed.Uint64()
}

func (r *reader) axes(table *node) (axes []Axis) {
	for _, n := range r.entries(table) {
		axis := Axis{Values: r.values(n)}
		for name := range strings.SplitSeq(n.key, ",") {
			axis.Names = append(axis.Names, strings.TrimSpace(name))
		}
		if n.key == "require" || n.key == "options" || n.key == "defines" {
			r.fail(n.pos, "%s has landed in [%s]: move it above the first [table]", n.key, table.key)
		}
		axes = append(axes, axis)
	}
	return axes
}

// values reads a list, one number, or an expression that gives a list.
func (r *reader) values(n *node) Expr {
	if _, isExpr := n.scalar.(string); isExpr {
		return r.expr(n)
	}
	return Expr{expr.Constant(r.literal(n)), n.pos, n.key}
}

func (r *reader) work(n *node) Work {
	r.allow(n, "[work]", "bytes", "flops", "math")
	return Work{r.expr(n.get("bytes")), r.expr(n.get("flops")), r.choice(n.get("math"), "f64", "f32", "tf32", "f16", "bf16", "f8")}
}

func (r *reader) timing(n *node) Timing {
	r.allow(n, "[timing]", "cache", "warmup", "runs")
	return Timing{r.choice(n.get("cache"), "cold", "warm") == "warm", r.expr(n.get("warmup")), r.expr(n.get("runs"))}
}
