package executor

import (
	"runtime"

	"kerf/internal/base/blame"
	"kerf/internal/base/worker"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/gpu"
	"kerf/internal/trial"
)

const workerRole = "trial"

type step int

const (
	describe step = iota // cheap, so that compiling can start before the device has
	open
	prepare
	run
	release
)

type request struct {
	Step   step
	Choice Choice
	Job    *trial.Job
}

type reply struct {
	Info    device.Info
	Note    string
	Err     *blame.Error
	Outcome *trial.Outcome // nil after a prepare that went well
}

// ServeIfWorker never returns in a process that was started as a trial worker.
func ServeIfWorker() {
	if _, ok := worker.Role(workerRole); ok {
		runtime.LockOSThread()
		worker.Serve("", new(trialWorker).answer)
	}
}

type trialWorker struct {
	runner   *trial.Runner
	prepared bool
}

func (w *trialWorker) answer(r *request) *reply {
	var answer reply
	var err error
	switch r.Step {
	case describe:
		answer.Info, answer.Note, err = describeDevice(r.Choice)
	case open:
		err = w.open(r.Choice)
	case prepare:
		answer.Outcome = w.runner.Prepare(r.Job)
		w.prepared = answer.Outcome == nil
	case release:
		w.runner.Release()
	case run:
		if w.prepared {
			answer.Outcome = w.runner.Run()
		}
	}
	if err != nil {
		answer.Err = &blame.Error{Party: blame.Environment, Message: err.Error()}
	}
	return &answer
}

func describeDevice(choice Choice) (info device.Info, note string, err error) {
	if choice.Kind == device.KindCPU {
		return cpu.Describe(choice.EmulatedCC()), "", nil
	}
	info, err = gpu.Describe(choice.Ordinal)
	switch {
	case err == nil:
		return info, "", nil
	case choice.Kind == "" && device.Is(err, device.NoDevice):
		return cpu.Describe(choice.EmulatedCC()), err.Error() + ", so kernels run on the emulator, which checks them but keeps no time", nil
	}
	return info, "", blame.Environment.Errorf("%v (--device cpu checks kernels without a GPU)", err)
}

func (w *trialWorker) open(choice Choice) error {
	if choice.Kind == device.KindCPU {
		w.runner = trial.NewRunner(cpu.OpenAs(choice.EmulatedCC()))
		return nil
	}
	card, err := gpu.Open(choice.Ordinal)
	if err != nil {
		return err
	}
	w.runner = trial.NewRunner(card)
	return card.CaptureOutput()
}
