package run

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/quickrun"
	"kerf/internal/trial/job"
)

// Bare runs a bare kernel as Spec runs a spec. It also writes the kernel's cubin, and adds the user's own rate to the result.
func Bare(ctx context.Context, backend experiment.Backend, request experiment.Request, k quickrun.Kernel, meter result.Meter, listen event.Listener) (*result.Report, error) {
	w := request.Spec.Workspace
	inUse := &usedFiles{paths: []string{k.Path, k.Load, k.Reference, request.Out}, next: request.Reads}
	request.Reads = inUse.add
	x := experiment.New(backend, request, listen)
	found, err := x.Finish(x.EachProblem(ctx, "run", func(ctx context.Context, pending *job.Pending) (*result.Result, error) {
		if _, _, err := pending.Wait(ctx); err == nil && filepath.Ext(k.Path) != ".cubin" {
			if err := keepCubin(w, pending.Cubin(), inUse.paths); err != nil {
				listen(event.Note{Text: "--reuse-cubin will not find this kernel: " + err.Error()})
			}
		}
		r, err := timeWithCare(ctx, x, pending)
		if r != nil && r.Time != nil {
			r.Perf = meter.Perf(r.Time.Headline(), k.Threads, k.BlocksOn(x.Device))
		}
		return r, err
	}))
	if k.Dump != "" && (err != nil || slices.ContainsFunc(found.Results, func(r *result.Result) bool { return !r.Status.Passed() })) {
		outfile.RemoveAbandoned(w, k.Dump) // the worker may have been killed in the middle of it
	}
	return found, err
}

// usedFiles collects the paths that a run reads, and passes them on.
type usedFiles struct {
	paths []string
	next  func(...string) // may be nil
}

func (u *usedFiles) add(paths ...string) {
	u.paths = append(u.paths, paths...)
	if u.next != nil {
		u.next(paths...)
	}
}

// keepCubin writes output.cubin, unless it is as it should be, or is one of the files in use.
func keepCubin(w workspace.Workspace, cubin []byte, inUse []string) error {
	if w.IsPlainFile(quickrun.CubinFile) {
		if old, _ := os.ReadFile(w.Locate(quickrun.CubinFile)); bytes.Equal(old, cubin) {
			return nil
		}
	}
	if slices.ContainsFunc(inUse, func(path string) bool { return outfile.Same(w, path, quickrun.CubinFile) }) {
		return fmt.Errorf("this command uses %s for something else", quickrun.CubinFile)
	}
	return outfile.WriteUnsynced(w, quickrun.CubinFile, cubin)
}
