// Package program runs a whole program, and then makes each of its distinct launches a spec, to time, diagnose or keep.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/record/capture"
	"kerf/internal/record/cupti"
	"kerf/internal/record/process"
	"kerf/internal/record/standin"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"

	"github.com/ianlancetaylor/demangle"
	"github.com/kballard/go-shellquote"
)

// DefaultDiskMB bounds the data of a recording.
const DefaultDiskMB = 4096

// Program says what to run, and which of its launches to take. Each field after Arguments stands for the flag of its name.
type Program struct {
	// Sources are built into the program. Without any, the first of the Arguments is the executable.
	Sources   []string `json:"sources,omitempty"`
	Arguments []string `json:"arguments,omitempty"`
	NVCC      []string `json:"nvcc,omitempty"`
	Kernel    string   `json:"kernel,omitempty"`
	Skip      int      `json:"skip,omitempty"`
	Count     int      `json:"count,omitempty"`
	DiskMB    int64    `json:"disk_mb,omitempty"`
}

// Check finds the errors that need no device.
func (p *Program) Check(w workspace.Workspace) error {
	_, err := regexp.Compile(p.Kernel)
	switch {
	case len(p.Sources)+len(p.Arguments) == 0:
		return blame.Input.Errorf("the program has neither sources nor a command")
	case len(p.Sources) > 0 && !slices.ContainsFunc(p.Sources, IsSource):
		return blame.Input.Errorf("%s is no source of a program: name a .cu file, or put an executable after --", p.Sources[0])
	case len(p.Sources) == 0 && len(p.NVCC) > 0:
		return blame.Input.Errorf("%s is built already, so nvcc's options have nothing to apply to", p.Arguments[0])
	case err != nil:
		return blame.Input.Errorf("--kernel: %v", err)
	case p.Skip < 0 || p.Count < 0 || p.DiskMB < 0 || p.DiskMB > math.MaxInt64>>20:
		return blame.Input.Errorf("--skip, --count and --disk take numbers from 0 up")
	}
	return p.checkFiles(w)
}

func (p *Program) checkFiles(w workspace.Workspace) error {
	for _, path := range p.Sources {
		if !IsSource(path) && !slices.Contains([]string{".o", ".a", ".so"}, filepath.Ext(path)) && !strings.Contains(path, ".so.") {
			return blame.Input.Errorf("%s is no source, object file or library: the program's own arguments go after --", path)
		} else if !IsSource(path) && !w.Exists(path) {
			return blame.Input.Errorf("%s: no such file", path)
		}
	}
	if len(p.Sources) > 0 {
		return nil
	}
	_, err := w.LookPath(p.Arguments[0])
	if failure, is := errors.AsType[*exec.Error](err); is {
		return blame.Input.Errorf("%s: %v", p.Arguments[0], failure.Err)
	}
	return nil
}

// Title names the program in a heading.
func (p *Program) Title() string { return shellquote.Join(slices.Concat(p.Sources, p.Arguments)...) }

// IsSource reports whether a file of this name is compiled, and not only linked.
func IsSource(path string) bool {
	return slices.Contains([]string{".cu", ".cpp", ".cc", ".cxx", ".c"}, filepath.Ext(path))
}

// Setting is what a command gives a program.
type Setting struct {
	Workspace workspace.Workspace
	Backend   experiment.Backend
	Code      *job.Sources // the Backend's
	// Options are for nvcc, beside the Program's own.
	Options []string
	Allow   []device.Hazard
	Timeout time.Duration
	Streams process.Streams
	Listen  event.Listener
	// Reads, if set, learns of the files that the program is built from.
	Reads func(paths ...string)
}

// run is one command's work on a program.
type run struct {
	*Program
	*experiment.Record
	workspace workspace.Workspace
	backend   experiment.Backend
	code      *job.Sources
	options   []string // as words, with absolute paths
	allow     []device.Hazard
	timeout   time.Duration
	streams   process.Streams
	reads     func(paths ...string)
	dir       string // for what lasts as long as the command
}

// examiner is what a command does with the launches.
type examiner interface {
	// dataDir is where their data goes, or "" if it is not needed.
	dataDir(r *run) string
	// examine gives a launch whose data was kept its Result.
	examine(ctx context.Context, r *run, l *replay) (*result.Result, error)
}

// perform builds and runs the program, and has each distinct launch examined.
func perform(ctx context.Context, p *Program, s Setting, e examiner) (*result.Report, error) {
	scratch, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	r := &run{
		Program: p, Record: experiment.NewRecord(&s.Backend.Device, s.Listen), workspace: s.Workspace, backend: s.Backend, code: s.Code,
		options: spec.CompilerWords(s.Workspace, slices.Concat(p.NVCC, s.Options)), allow: s.Allow, timeout: s.Timeout, streams: s.Streams, reads: s.Reads, dir: scratch.Path(),
	}
	if r.reads == nil {
		r.reads = func(...string) {}
	}
	ended := &result.Program{Command: slices.Concat(p.Sources, p.Arguments), Status: result.OK, ExitStatus: -1}
	outcome, err := r.execute(ctx, e.dataDir(r))
	if failure, is := errors.AsType[*compile.Error](err); is {
		r.Report.Program, ended.Status, ended.Message = ended, result.CompileError, failure.Message
		return r.Report, nil
	} else if err != nil {
		return nil, err
	}
	r.Report.Program = ended
	r.conclude(outcome)
	err = r.examineAll(ctx, outcome, e)
	result.ShareOut(r.Report.Results)
	slices.SortStableFunc(r.Report.Results, func(a, b *result.Result) int { return cmp.Compare(b.TotalTime(), a.TotalTime()) })
	if err == nil && ended.Status == result.Unsupported {
		err = blame.Environment.Errorf("%s", ended.Message)
	}
	return r.Report, err
}

func (r *run) kit() *toolkit.Toolkit { return r.code.Compiler.Toolkit() }

// execute builds the program if need be, and runs it.
func (r *run) execute(ctx context.Context, dataDir string) (*process.Outcome, error) {
	p := process.Program{Command: r.Arguments, Streams: r.streams, Capture: capture.Options{
		Kernel: r.Kernel, Skip: r.Skip, Count: r.Count, Dir: dataDir, DiskBytes: cmp.Or(r.DiskMB, DefaultDiskMB) << 20,
	}}
	var runtime linkage
	switch emulated := r.backend.Device.Emulated(); {
	case emulated && len(r.Sources) == 0:
		return nil, blame.Environment.Errorf("%s is built already, and the emulator runs only programs that kerf builds: give it the sources, or run this on a GPU", r.Arguments[0])
	case emulated && r.code.Compiler.Target().SortOptions(r.options).LinksDeviceCode:
		return nil, blame.Environment.Errorf("the emulator cannot link device code (-rdc): leave that option out if no kernel reaches into another source, or run this on a GPU")
	case emulated:
		library, err := standin.Build(ctx, r.workspace, r.kit())
		if err != nil {
			return nil, err
		}
		runtime, p.Runtime = standInLinkage{library}, process.OnEmulator{CC: r.backend.Device.CC, Version: r.kit().Number(), Allow: r.allow, Timeout: r.timeout}
	default:
		setup, err := cupti.Prepare(ctx, r.workspace, r.kit(), r.backend.Device)
		if err != nil {
			return nil, err
		}
		// An extension that the program compiles as it runs then has the PTX and the lines that a diagnosis needs.
		lineInfo := "NVCC_APPEND_FLAGS=" + strings.TrimSpace(r.workspace.Getenv("NVCC_APPEND_FLAGS")+" -lineinfo")
		runtime, p.Runtime, p.Variables = cardLinkage{r.kit()}, process.OnCard{Setup: setup}, []string{setup.Variable(), lineInfo}
	}
	if len(r.Sources) > 0 {
		executable, err := r.build(ctx, r.dir, runtime)
		if err != nil {
			return nil, err
		}
		p.Command = append([]string{executable}, r.Arguments...)
	}
	if r.backend.Device.Emulated() {
		r.Note("the emulator keeps no time, so any time or rate that the program prints means nothing")
	} else {
		r.Note("recording slows the program's launches, so any time that it prints is too long")
	}
	return process.Run(ctx, r.workspace, p)
}

// conclude says how the program ended.
func (r *run) conclude(o *process.Outcome) {
	ended := r.Report.Program
	ended.Launches, ended.DiskBytes, ended.ExitStatus = o.Total, o.DiskBytes, o.State.ExitCode()
	for _, note := range o.Notes {
		r.Note(r.shorten(note))
	}
	switch status := o.State.Sys().(syscall.WaitStatus); {
	case o.Status != "":
		ended.Status, ended.Message, ended.ExitStatus = o.Status, r.shorten(o.Message), -1
	case o.Fault != "":
		ended.Status, ended.Message = result.Fault, "a kernel of the program's faulted: "+o.Fault
	case status.Signaled():
		ended.Status, ended.Message = result.Failed, fmt.Sprint("the program was ended by a signal: ", status.Signal())
	case !o.State.Success():
		ended.Status, ended.Message = result.Failed, fmt.Sprint("the program exited with status ", ended.ExitStatus)
	case o.Total == 0:
		r.Note("the program launched no kernel")
	case len(o.Launches) == 0:
		r.Note("--kernel and --skip leave none of the program's launches")
	}
}

// shorten names files from the request's folder.
func (r *run) shorten(message string) string { return experiment.ShortenPaths(r.workspace, message) }

func (r *run) examineAll(ctx context.Context, o *process.Outcome, e examiner) error {
	ended := r.Report.Program
	r.Listen(event.Planned{Problems: len(o.Launches), Trials: len(o.Launches)})
	for _, l := range o.Launches {
		found := &result.Result{Status: result.Unchecked}
		var replayed result.Replay
		var err error
		switch {
		case l.Number == o.Latest && o.Status != "" && o.Status != result.Unsupported || !l.Finished && ended.Status != result.OK && ended.Status != result.Failed:
			found.Status, found.Message = ended.Status, ended.Message
		case e.dataDir(r) == "":
		case !l.Finished || l.Missing != "":
			found.Message, replayed = "it was not kept: "+cmp.Or(l.Missing, "the program's own launch did not finish"), result.NotReplayed
		default:
			replay := newReplay(l, r.allow)
			if found, err = e.examine(ctx, r, replay); err != nil {
				return err
			}
			replayed = replay.outcome
		}
		found.Problem, found.Params = space.Point{{Name: "launch", Value: int64(l.Number)}}, space.Point{}
		found.Recorded = cmp.Or(found.Recorded, &result.Recorded{})
		*found.Recorded = result.Recorded{
			Kernel: nameOf(l), Symbol: l.Symbol, Grid: l.Grid, Block: l.Block, SharedBytes: l.SharedBytes, Count: l.Repeats, Replay: replayed, Spec: found.Recorded.Spec,
		}
		if found.Recorded.Spec == "" {
			// Only a spec shows its buffers, and lets the user act on such a note.
			found.Notes = slices.DeleteFunc(found.Notes, func(note string) bool {
				return strings.HasPrefix(note, "the right answer for ") || strings.HasPrefix(note, "the tolerance of ")
			})
		}
		r.Report.Results = append(r.Report.Results, found)
		r.Note(found.Notes...)
		r.Listen(event.Tried{Result: found})
	}
	return nil
}

func nameOf(l *capture.Launch) string { return demangle.Filter(l.Symbol, demangle.NoParams) }
