package bundle

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// mostParamBytes is all that a launch can pass.
const mostParamBytes = 32764

// check makes sure of what the users of a Manifest index and allocate by.
func (m *Manifest) check(has func(entry string) bool) error {
	for _, data := range m.Data {
		if !has(dataFolder + data.Digest) {
			return fmt.Errorf("it lacks the data of %s", data.Path)
		}
	}
	for _, t := range m.Targets {
		if t == nil || slices.Contains(t.Formulas, nil) || slices.Contains(t.Sources, nil) {
			return errNull
		}
		var all []Compiled
		for _, image := range t.Tools {
			all = append(all, Compiled{Image: image})
		}
		for _, f := range t.Formulas {
			all = append(all, f.Compiled)
		}
		for _, s := range t.Sources {
			for _, p := range s.Programs {
				if err := p.check(); err != nil {
					return err
				}
				all = append(all, p.Compiled)
			}
		}
		for _, c := range all {
			if c.Failure == nil && !has(imageFolder+c.Image) {
				return fmt.Errorf("it lacks the image %q", c.Image)
			}
		}
	}
	return nil
}

var errNull = errors.New("its manifest has a null in a list")

func (p *Program) check() error {
	if p == nil {
		return errNull
	}
	fits := func(param Param, room int) bool {
		return param.Size >= 0 && param.Offset >= 0 && param.Offset <= room && param.Size <= room-param.Offset && (param.Pointee == "" || param.Size == 8)
	}
	for name, k := range p.Kernels {
		for _, param := range k.Params {
			if param.Offset != 0 || !fits(param, mostParamBytes) {
				return fmt.Errorf("a parameter of %s has an impossible size", name)
			}
		}
	}
	for _, f := range p.Fields {
		if !fits(f.Param, math.MaxInt32) {
			return fmt.Errorf("the field %s has an impossible size", f.Path)
		}
	}
	return nil
}
