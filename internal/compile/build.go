package compile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
)

// compile finishes every member of b, or queues them again one by one so that
// a bad instance fails alone.
func (c *Compiler) compile(b *batch, precompile bool) {
	tree := b.members[0].unit.Source
	lookups := Lookups{States: reads.Set{}}
	out, err := c.produce(b, precompile, &lookups)
	// Without its toolkit, a source still works if #if hides its Tile kernels.
	if _, failed := errors.AsType[*Error](err); failed && b.program.noTile != nil {
		err = b.program.noTile
	}
	if changed := cmp.Or(tree.Changed(), string(lookups.States.Changed(tree.Workspace, reads.Set{}))); changed != "" {
		err = ChangedMeanwhile(changed)
	}
	err = cmp.Or(refuseUnusedText(tree, lookups), err)
	if _, unitsFault := errors.AsType[*Error](err); unitsFault && len(b.members) > 1 {
		var singles []*batch
		for _, member := range b.members {
			singles = append(singles, &batch{b.program, []*Pending{member}})
		}
		c.enqueue(singles, true)
		return
	}
	for _, member := range b.members {
		member.lookups = lookups
		if err != nil {
			member.finish(nil, err)
			continue
		}
		binary, err := c.binary(member.unit, out)
		member.finish(binary, err)
		if err == nil && tree.Kind != source.Cubin {
			c.cache.store(member.key, entry{binary, lookups})
		}
	}
}

// refuseUnusedText is an error if a compiler read a header from the disk although the request has another text for it.
func refuseUnusedText(tree *source.Tree, lookups Lookups) error {
	for _, path := range lookups.Headers {
		if _, given := tree.Workspace.Given(path); given {
			return blame.Input.At(path, 0, "the compiler read this from the disk, and not the request's text: include it by one plain name that no other header has")
		}
	}
	return nil
}

// produce runs whichever compiler the batch needs, and adds what each looked at to lookups.
func (c *Compiler) produce(b *batch, precompile bool, lookups *Lookups) (*output, error) {
	unit := b.members[0].unit
	if unit.Source.Kind == source.Cubin {
		cubin, ptx := SplitCubin([]byte(unit.Source.Text))
		return &output{Cubin: cubin, PTX: ptx}, nil
	}
	if unit.Tile && b.program.noTile != nil {
		return nil, b.program.noTile
	}
	if err := checkLimits(unit.Source); err != nil {
		return nil, err
	}
	build := &batchBuild{program: b.program, compiler: c, first: unit, precompile: precompile, lookups: lookups}
	for _, member := range b.members {
		for _, q := range member.unit.questions() {
			build.names = append(build.names, q.expression)
		}
		build.wanted = slices.Concat(build.wanted, member.unit.Kernels, member.unit.Symbols)
	}
	build.names = slices.Compact(slices.Sorted(slices.Values(build.names)))
	if unit.Host != nil {
		return build.compileHostCode()
	} else if unit.Source.Kind == source.CUDA {
		out, err := build.compileCUDA()
		if needsTorchOptions(unit, err) {
			unit.Options = slices.Concat(torchOptions, unit.Options)
			build.program = c.prepare(unit)
			return build.compileCUDA()
		}
		return out, err
	}
	if c.kit.JitLink == "" {
		return nil, blame.Environment.Errorf("%s needs nvJitLink, which the toolkit in %s lacks", unit.Source.Path, c.kit.Root)
	}
	return build.call(b.program.main)
}

// call runs one compiler, and adds what it looked at to the lookups.
func (b *batchBuild) call(r request) (*output, error) {
	// A resident worker's own folder and environment are another caller's.
	r.Dir, r.Includes = folderOf(b.unit.Source.Workspace), b.kit.Includes
	var settings nvccSettings
	if r.Tool == nvccTool {
		settings = readNVCCSettings(b.unit.Source.Workspace, r.Program.Options)
		r.Environment, r.Words = settings.environment, settings.words
		b.lookups.States.Merge(settings.states)
	}
	r.Program.Names, r.Precompile = b.names, b.precompile
	out, err := b.compiler.run(r, b.first, b.lookups)
	if err == nil {
		out.settings = settings.states
	}
	return out, err
}

// folderOf is the root for a folder that has been removed.
func folderOf(w workspace.Workspace) string {
	if dir := w.Abs("."); filepath.IsAbs(dir) {
		return dir
	}
	return "/"
}

func (c *Compiler) run(r request, unit Unit, lookups *Lookups) (*output, error) {
	out, err := c.pool.call(c.ctx, c.timeout, &r)
	if crash, ok := errors.AsType[*worker.Crash](err); ok {
		return nil, &Error{Message: "the compiler crashed: " + crash.How}
	}
	switch {
	case errors.Is(err, worker.ErrTimeout):
		return nil, &Error{Message: fmt.Sprintf("the compiler was still running after %v (--compile-timeout allows more)", c.timeout)}
	case err != nil:
		return nil, err
	case out.Broken != "":
		return nil, blame.Environment.Errorf("%s", out.Broken)
	}
	lookups.merge(out.Lookups)
	log := tidy(out.Log, unit.Source)
	if failure := redefinition(log, unit); failure != nil {
		return nil, failure
	}
	if !out.OK {
		return nil, explain(log, unit)
	}
	out.notes = warnings(log, r.Includes)
	return out, nil
}

// binary picks out of a program's output what one Unit asked for.
func (c *Compiler) binary(unit Unit, out *output) (*Binary, error) {
	if unit.Host != nil {
		return hostBinary(out), nil
	}
	b := &Binary{Image: out.Cubin, Notes: slices.Concat(out.notes, unfilledNotes(unit, out.filled)), Kernels: map[string]Kernel{}, Symbols: map[string]string{}, Fields: map[string]Param{}}
	if c.target.PTX && out.PTX != nil || out.Cubin == nil {
		b.Image = out.PTX
		if unit.Cubin {
			b.Cubin = out.Cubin
		}
		if unit.Registers {
			b.Image = withRegisterCounts(out.PTX, out.Cubin)
		}
	}
	if unit.Inspect {
		b.Listing = &Listing{out.PTX, out.Cubin, out.Log}
	}
	b.Hash = fmt.Sprintf("%x", sha256.Sum256(b.Image))
	b.Stateful = out.PTX == nil || len(unit.Symbols) > 0 || hasVariables(out.PTX)
	b.Heap = callsMalloc(b.Image)
	if unit.Source.Kind != source.CUDA || unit.Cubin {
		return b, b.readCubin(unit, out.Cubin)
	}
	for _, q := range unit.questions() {
		if err := q.record(b, out.Lowered[q.expression]); err != nil {
			return nil, err
		}
	}
	b.digestKernels(unit, out)
	if unit.Source.HasTile() {
		return b, b.dropOtherImage(unit)
	}
	return b, nil
}
