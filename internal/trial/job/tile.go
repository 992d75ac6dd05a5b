package job

import (
	"fmt"

	"kerf/internal/compile/source"
	"kerf/internal/device"
	"kerf/internal/spec"
)

// settleBlock gives a Tile kernel its block of 1: the compiler has chosen its threads.
func (d *Pending) settleBlock(l *spec.LaunchPlan, tile bool) error {
	one, given := device.Dim3{1, 1, 1}, l.Shape.Block != device.Dim3{}
	switch {
	case !tile && !given:
		return needsBlock(l)
	case !tile:
		return nil
	case given && l.Shape.Block != one && d.builder.Convention.choosesBlock():
		d.Notes = append(d.Notes, fmt.Sprintf("%s: %s is a Tile kernel, so its block is 1, whatever the spec says", l.KernelPos, withoutInstance(l.Kernel)))
	}
	l.Shape.Block = one
	return nil
}

func needsBlock(l *spec.LaunchPlan) error {
	return l.KernelPos.Errorf("the launch of %s needs block; only a Tile kernel does without", l.Kernel)
}

// CheckBlocks finds a missing block without a compiler. It passes over a source that cannot be read.
func CheckBlocks(plan *spec.Plan) error {
	d := &Pending{Plan: plan}
	for i, l := range d.launches() {
		if l.Shape.Block != (device.Dim3{}) || l.Kernel == "" {
			continue
		}
		if tree, err := source.Load(plan.Spec.Workspace, l.Source, source.SearchIn(l.Options, nil)); err == nil && !tree.IsTile(l.Kernel) {
			return d.failLaunch(i, tree, needsBlock(l))
		}
	}
	return nil
}
