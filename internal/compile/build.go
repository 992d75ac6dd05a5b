package compile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"kerf/internal/blame"
	"kerf/internal/source"
	"kerf/internal/toolkit"
	"kerf/internal/worker"
)

// compile finishes every member of b, or queues them again one by one so that
// a bad instance fails alone.
func (c *Compiler) compile(b *batch, precompile bool) {
	tree := b.members[0].unit.Source
	out, err := c.produce(b, precompile)
	// Without its toolkit, a source still works if #if hides its Tile kernels.
	if _, failed := errors.AsType[*Error](err); failed && b.program.noTile != nil {
		err = b.program.noTile
	}
	if changed := tree.Changed(); changed != "" {
		err = blame.Input.Errorf("%s changed while kerf was running: run it again", changed)
	}
	if _, unitsFault := errors.AsType[*Error](err); unitsFault && len(b.members) > 1 {
		var singles []*batch
		for _, member := range b.members {
			singles = append(singles, &batch{b.program, []*Pending{member}})
		}
		c.enqueue(singles, true)
		return
	}
	for _, member := range b.members {
		if err != nil {
			member.finish(nil, err)
			continue
		}
		binary, err := c.binary(member.unit, out)
		member.finish(binary, err)
		if err == nil && !tree.Untracked {
			c.cache.store(member.key, binary)
		}
	}
}

// produce runs whichever compiler the batch needs.
func (c *Compiler) produce(b *batch, precompile bool) (*output, error) {
	unit := b.members[0].unit
	if unit.Source.Kind == source.Cubin {
		cubin, ptx, _ := bytes.Cut([]byte(unit.Source.Text), []byte(ptxMark))
		return &output{Cubin: cubin, PTX: ptx}, nil
	}
	if unit.Tile && b.program.noTile != nil {
		return nil, b.program.noTile
	}
	names := map[string]bool{}
	for _, member := range b.members {
		for _, q := range member.unit.questions() {
			names[q.expression] = true
		}
	}
	run := func(r request) (*output, error) {
		if r.Tool == hostCompiler {
			r.Environment = os.Environ() // a resident worker's own is another caller's
		}
		r.Program.Names, r.Precompile = slices.Sorted(maps.Keys(names)), precompile
		if r.Tool == runtimeCompiler && b.program.plain && !namesRuntime(r.Program.Names...) {
			r.Program.Options = append(slices.Clone(r.Program.Options), "-minimal")
		}
		return c.run(r, unit, b.program.kit)
	}
	if unit.Source.Kind == source.PTX && c.kit.JitLink == "" {
		return nil, blame.Environment.Errorf("%s needs nvJitLink, which the toolkit in %s lacks", unit.Source.Path, c.kit.Root)
	}
	getNVCC := "run `kerf setup --nvcc`"
	if b.program.kit != c.kit {
		getNVCC = "install that release's nvcc beside its tileiras"
	}
	if unit.Compiler == "nvcc" && unit.Source.Kind == source.CUDA {
		if b.program.nvcc.Path == "" {
			return nil, blame.Environment.Errorf("the compiler is to be nvcc, and %s has none: %s", b.program.kit.Root, getNVCC)
		}
		return run(b.program.nvcc)
	}
	out, err := run(b.program.main)
	failure, failed := errors.AsType[*Error](err)
	if !failed || unit.Compiler != "" || !needsHostCompiler(unit.Source, failure) {
		return out, err
	}
	if b.program.nvcc.Path == "" {
		failure.Message += "\n" + unit.Source.Path + " holds host code, and NVRTC compiles device code only: move the kernels into a file of their own, or " + getNVCC
		return nil, failure
	}
	if out, err = run(b.program.nvcc); err == nil {
		out.notes = append(out.notes, unit.Source.Path+" holds host code, so nvcc compiled it rather than NVRTC")
	}
	return out, err
}

func (c *Compiler) run(r request, unit Unit, kit *toolkit.Toolkit) (*output, error) {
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
	log := tidy(out.Log, unit.Source)
	if failure := redefinition(log, unit); failure != nil {
		return nil, failure
	}
	if !out.OK {
		return nil, explain(log, unit)
	}
	out.notes = warnings(log, kit.Includes)
	return out, nil
}

// binary picks out of a program's output what one Unit asked for.
func (c *Compiler) binary(unit Unit, out *output) (*Binary, error) {
	b := &Binary{Image: out.Cubin, Notes: out.notes, Kernels: map[string]Kernel{}, Symbols: map[string]string{}, Fields: map[string]Param{}}
	if c.target.PTX && out.PTX != nil || out.Cubin == nil {
		if b.Image = out.PTX; unit.Cubin {
			b.Cubin = out.Cubin
		}
	}
	if unit.Inspect {
		b.Listing = &Listing{out.PTX, out.Cubin, out.Log}
	}
	b.Hash = fmt.Sprintf("%x", sha256.Sum256(b.Image))
	b.Stateful = out.PTX == nil || hasVariables(out.PTX)
	b.Heap = bytes.Contains(b.Image, []byte("malloc")) && mallocCall.Match(b.Image)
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
		return b, b.keepOwn(unit)
	}
	return b, nil
}
