package job

import (
	"slices"

	"kerf/internal/compile/source"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/python"
)

// pythonFile is one that has been read. Its tree stands for it among a result file's inputs.
type pythonFile struct {
	*python.Source
	tree *source.Tree
}

// findPython reads the file of the launch with this index in launches().
func (s *Sources) findPython(d *Pending, index int, l *spec.LaunchPlan) (err error) {
	w := d.Plan.Spec.Workspace
	if s.interpreter.Path == "" {
		if s.interpreter, err = python.Find(w); err != nil {
			return err
		}
	}
	file, known := s.pythonFiles[l.Source]
	if !known {
		if file.Source, err = python.Load(w, l.Source); err != nil {
			return d.failLaunch(index, nil, l.SourcePos.Errorf("%w", err))
		}
		file.tree = &source.Tree{Workspace: w, Path: l.Source, Digest: file.Digest}
		s.pythonFiles[l.Source] = file
	}
	if d.builder.Reads != nil {
		d.builder.Reads(file.Paths...)
	}
	call := d.pythonCall(l, index >= len(d.Plan.Launches))
	call.Interpreter, call.Digest = s.interpreter, file.Digest
	for _, path := range file.Paths {
		call.Files = append(call.Files, w.Abs(path))
	}
	d.sources, d.pythonCalls[l.Python] = append(d.sources, file.tree), call
	return nil
}

// pythonCall keeps from a reference all that differs between configurations, so that it runs once for them all.
func (d *Pending) pythonCall(l *spec.LaunchPlan, isReference bool) *trial.PythonCall {
	call := &trial.PythonCall{Function: l.Python.Function, Outputs: l.Python.Outputs}
	call.Numbers, _ = slices.DeleteFunc(slices.Clone(d.Plan.Names), func(b space.Binding) bool {
		return isReference && d.Plan.Spec.RestsOnParams(b.Name)
	}).MarshalJSON() // Names has only plain values
	for _, b := range d.Plan.Buffers {
		if !isReference || !b.Varies || slices.Contains(call.Outputs, b.Name) {
			call.Buffers = append(call.Buffers, b.Name)
		}
	}
	return call
}

func (b *binder) python(l spec.LaunchPlan) trial.Call {
	call := b.pythonCalls[l.Python]
	return trial.Call{Name: l.Python.File + ":" + call.Function, Code: call.Digest + call.Function, Python: call}
}
