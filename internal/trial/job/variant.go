package job

import (
	"errors"

	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/spec"
)

// missingDigest stands, among a result file's inputs, for a source that could not be read.
const missingDigest = "missing"

// unusableSource is a variant's source that cannot be given to a compiler, say because it is missing.
type unusableSource struct {
	launch  *spec.LaunchPlan
	digest  string
	failure *compile.Error
}

// failLaunch takes an error in finding the code of the launch with this index in launches(); tree is nil if its
// source could not be read. For a variant's own launch, the error becomes that of Wait and the other variants go on.
func (d *Pending) failLaunch(index int, tree *source.Tree, err error) error {
	if d.Plan.Spec.Variant == nil || index >= len(d.Plan.Launches) {
		return err
	}
	l := &d.Plan.Launches[index]
	if tree == nil {
		tree = &source.Tree{Path: l.Source, Digest: missingDigest}
	}
	d.sources, d.parts = []*source.Tree{tree}, nil
	d.unusable = &unusableSource{l, tree.Digest, &compile.Error{Message: err.Error()}}
	return nil
}

// failPart makes an error in a variant's own source a compile error, so that the other variants go on.
func (d *Pending) failPart(p *part, err error) error {
	if d.Plan.Spec.Variant == nil || p.path != d.Plan.Launches[0].Source {
		return err
	}
	return &compile.Error{Message: err.Error()}
}

// IsSpecError reports whether an error of Wait is a Mismatch that no choice of variant avoids.
func (d *Pending) IsSpecError(err error) bool {
	mismatch, is := errors.AsType[*Mismatch](err)
	return is && !(mismatch.timed && d.Plan.Spec.Variant != nil)
}
