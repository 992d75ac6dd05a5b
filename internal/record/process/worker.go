package process

import (
	"encoding/gob"
	"errors"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/record"
	"kerf/internal/record/capture"
	"kerf/internal/record/cupti"
	"kerf/internal/record/remote"
	"kerf/internal/record/standin"
	"kerf/internal/result"
)

const workerRole = "record"

// Runtime is the plain data from which the worker makes a record.Runtime: an OnEmulator or an OnCard.
type Runtime interface {
	start(dir string, s *capture.Collector) record.Runtime
}

// OnEmulator is for a program that is linked to the stand-in runtime.
type OnEmulator struct {
	CC      int // that the emulator stands in for
	Version int // of CUDA, as 13000
	Allow   []device.Hazard
	Timeout time.Duration // of each launch
}

// OnCard is for any program, which needs the Setup's Variable.
type OnCard struct{ cupti.Setup }

func init() {
	gob.Register(OnEmulator{})
	gob.Register(OnCard{})
}

func (e OnEmulator) start(dir string, s *capture.Collector) record.Runtime {
	return standin.New(cpu.Describe(e.CC), e.Version, standin.NewEmulated(e.CC, e.Allow, dir, e.Timeout), s.NewObserver())
}

func (c OnCard) start(dir string, s *capture.Collector) record.Runtime {
	return &cupti.Runtime{Setup: c.Setup, Dir: dir, NewObserver: s.NewObserver}
}

// request starts the recording or, without a Runtime, ends it.
type request struct {
	Runtime Runtime
	Capture capture.Options
}

type reply struct {
	Err      *blame.Error
	Variable string
	Summary  *capture.Summary
	Status   result.Status
	Message  string
}

// ServeIfWorker never returns in a process that was started to record a program.
func ServeIfWorker() {
	if args, ok := worker.Role(workerRole); ok {
		w := &recordWorker{dir: args[0]}
		worker.Serve(w.dir, w.answer)
	}
}

type recordWorker struct {
	dir       string
	collector *capture.Collector
	server    *remote.Server
}

func (w *recordWorker) answer(r *request) *reply {
	if r.Runtime == nil {
		return w.finish()
	}
	var err error
	if w.collector, err = capture.New(r.Capture); err != nil {
		return &reply{Err: blame.Describe(blame.Input.Errorf("--kernel: %v", err))}
	}
	if w.server, err = remote.Listen(w.dir, r.Runtime.start(w.dir, w.collector).Answer); err != nil {
		return &reply{Err: blame.Describe(err)}
	}
	return &reply{Variable: w.server.Variable()}
}

func (w *recordWorker) finish() *reply {
	err := w.server.Close()
	answer := &reply{Summary: w.collector.Summary()}
	_, missing := errors.AsType[*standin.Missing](err)
	switch {
	case err == nil:
		return answer
	case device.Is(err, device.Fault):
		answer.Status = result.Fault
	case errors.Is(err, standin.ErrTimeout):
		answer.Status = result.Timeout
	case device.Is(err, device.Refused):
		answer.Status = result.LaunchError
	case missing || device.Is(err, device.Unsupported):
		answer.Status = result.Unsupported
	default:
		answer.Err = blame.Describe(err)
	}
	answer.Message = err.Error()
	return answer
}
