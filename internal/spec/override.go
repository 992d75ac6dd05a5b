package spec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec/expr"
	"kerf/internal/spec/space"
)

// The default counts of NVIDIA's Tile autotuner. One applies if neither a flag nor the spec gives that count.
const (
	usualWarmup = 5
	usualRuns   = 20
)

// amend adds an override to the Digest, so that results with and without it are never mixed.
func (s *Spec) amend(change ...any) {
	s.UnamendedDigest = s.FileDigest()
	s.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln([]byte(s.Digest), change...)))
}

// UseCompiler overrides the spec's compiler, unless name is "".
func (s *Spec) UseCompiler(name string) {
	if name != "" && name != s.Compiler {
		s.Compiler = name
		s.amend("compiler", name)
	}
}

// AllowMore adds to the spec's Allow.
func (s *Spec) AllowMore(hazards []device.Hazard) {
	for _, h := range device.Hazards {
		if slices.Contains(hazards, h) && !slices.Contains(s.Allow, h) {
			s.Allow = append(slices.Clone(s.Allow), h)
			s.amend("allow", string(h))
		}
	}
}

// seedName is what --set calls the seed, unless the spec has that name for something of its own.
const seedName = "seed"

func (s *Spec) namesSeed() bool {
	return slices.ContainsFunc(s.Versions(), func(version *Spec) bool {
		return slices.Contains(slices.Concat(version.ScalarNames(), version.BufferNames()), seedName)
	})
}

// UseSeed overrides the spec's seed, if the Pins have one.
func (s *Spec) UseSeed(pins space.Point) {
	value, _ := pins.Get(seedName)
	if seed, pinned := expr.Whole(value); pinned && !s.namesSeed() && seed.Uint64() != s.Seed {
		s.Seed = seed.Uint64()
		s.amend(seedName, s.Seed)
	}
}

// FixCounts overrides [timing]'s warmup and runs, except where one is Adaptive. Afterwards both are fixed.
func (s *Spec) FixCounts(warmup, runs int) {
	fix := func(e *Expr, flag string, count, usual int) {
		if count == Adaptive && e.Given() {
			return
		} else if count == Adaptive {
			count = usual
		}
		*e = Expr{expr.Constant(int64(count)), Pos{File: s.Path}, flag}
		s.amend(flag, count)
	}
	fix(&s.Timing.Warmup, "--warmup", warmup, usualWarmup)
	fix(&s.Timing.Runs, "--iters", runs, usualRuns)
}

// UseAxes puts axes ahead of the spec's other parameters, and in place of any with their names.
// If only some variants have those names, the others stay as they are.
// Like a pin it leaves the Digest alone, since each result names its own parameters.
func (s *Spec) UseAxes(axes []Axis) (err error) {
	from, names := axes[0].Values.Pos, axisNames(axes)
	isNew := func(name string) bool { return slices.Contains(names, name) }
	for _, version := range s.Versions() {
		for _, name := range slices.Concat(version.ScalarNames(), version.BufferNames()) {
			if isNew(name) && !slices.Contains(version.ParamNames(), name) {
				return from.Errorf("it sets %s, which %s defines outside [params]", name, s.Path)
			}
		}
	}
	inVariant := false
	for _, v := range s.Variants {
		if slices.ContainsFunc(v.ParamNames(), isNew) {
			inVariant = true
			if v.Params, err = replaceAxes(v.Params, axes); err != nil {
				return err
			}
		}
	}
	if !inVariant || slices.ContainsFunc(s.ParamNames(), isNew) {
		s.Params, err = replaceAxes(s.Params, axes)
	}
	return err
}

func replaceAxes(params, axes []Axis) ([]Axis, error) {
	names, replaced := axisNames(axes), slices.Clone(axes)
	isNew := func(name string) bool { return slices.Contains(names, name) }
	for _, own := range params {
		if !slices.ContainsFunc(own.Names, isNew) {
			replaced = append(replaced, own)
		} else if at := slices.IndexFunc(own.Names, func(name string) bool { return !isNew(name) }); at >= 0 {
			return nil, own.Values.Pos.Errorf("%s is grouped with names that %s sets: give it an entry of its own", own.Names[at], axes[0].Values.Pos)
		}
	}
	return replaced, nil
}

// FileDigest is that of the spec file alone, whatever flags changed.
func (s *Spec) FileDigest() string { return cmp.Or(s.UnamendedDigest, s.Digest) }
