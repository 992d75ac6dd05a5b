package quickrun

import (
	"math"

	"kerf/internal/base/workspace"
	"kerf/internal/spec"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/expr"
)

// Spec returns a spec that launches the kernel as QuickRunCUDA does.
func (k Kernel) Spec(w workspace.Workspace) (*spec.Spec, error) {
	if err := k.check(); err != nil {
		return nil, err
	}
	pos := spec.Pos{File: k.Path}
	constant := func(key string, v expr.Value) spec.Expr { return spec.Expr{Expr: expr.Constant(v), Pos: pos, Key: key} }
	named := func(name string) spec.Expr {
		e, _ := expr.Parse(name)
		return spec.Expr{Expr: e, Pos: pos, Key: name}
	}
	text := func(s string) spec.Template {
		if s == "" {
			return spec.Template{}
		}
		return spec.Template{Text: []string{s}, Pos: pos}
	}
	s := &spec.Spec{
		Workspace: w, Path: k.Path, Digest: k.digest(), Seed: uint64(k.Seed),
		Options: []spec.Template{text("-use_fast_math"), text("-std=c++17"), text("-lineinfo")},
		Timing:  spec.Timing{Warm: k.Flush != FlushEveryRun},
	}
	launch := spec.Launch{
		Source: text(k.Path), Kernel: text("kernel"), ArgsPos: pos,
		Grid: constant("-b", k.Blocks), Block: constant("-t", k.Threads), Shared: constant("-s", k.Shared), Carveout: constant("-o", k.Carveout),
	}
	if k.Persistent {
		launch.Grid = named("device.sms")
	}
	drawn := int64(0)
	for i, name := range []string{"A", "B", "C"} {
		buffer := spec.Buffer{Name: name, Pos: pos, Type: text("u32"), Size: constant("-"+name, k.Lengths[i]), Role: spec.State}
		if i < len(k.Random) && k.Random[i] {
			buffer.Distribution, buffer.Fill = spec.Twister, constant(name, []expr.Value{int64(k.Mask), drawn})
			drawn = k.Lengths[i]
		}
		s.Buffers, launch.Args = append(s.Buffers, buffer), append(launch.Args, spec.Arg{Pos: pos, Value: named(name)})
	}
	c := &s.Buffers[2]
	c.File, c.ExpectFile = text(k.Load), text(k.Reference)
	if k.Tolerance > 0 {
		c.Type, c.RTol, c.ATol = text("f32"), constant("rtol", 0.0), constant("--compare-tolerance", k.Tolerance)
	}
	for _, bits := range k.Integers {
		launch.Args = append(launch.Args, spec.Arg{Pos: pos, Value: constant("integer", int64(bits)), Type: "u32"})
	}
	s.Launches = []spec.Launch{launch}
	if k.Init {
		launch.Kernel = text("init")
		s.Setup = []spec.Launch{launch}
	}
	return s, k.useFiles(s, c.Type.Text[0])
}

// useFiles finds C's content and its answer. Both are raw words whatever they start with, and the content may be longer than C.
func (k Kernel) useFiles(s *spec.Spec, typeName string) error {
	const wordBytes = 4
	length, pos := k.Lengths[2], spec.Pos{File: k.Path}
	if length < 0 || length > math.MaxInt64/wordBytes {
		return nil // planning says what is wrong with -C
	}
	for _, path := range []string{k.Load, k.Reference} {
		if path == "" {
			continue
		}
		file, err := datafile.Raw(s.Workspace, path)
		if err != nil {
			return pos.Errorf("%w", err)
		}
		if size := file.Stamp.Size; size < wordBytes*length || size > wordBytes*length && path == k.Reference {
			return pos.Errorf("%s has %d bytes, but C has %d (-C %d)", path, size, wordBytes*length, length)
		}
		file.Count = length
		s.UseFile(path, typeName, file)
	}
	return nil
}
