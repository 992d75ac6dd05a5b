package launcher

import (
	"kerf/internal/record"
	"kerf/internal/record/cupti"
	"kerf/internal/record/standin"
)

// environment is the runtime that a launcher's process gets.
type environment interface {
	// load lists the shared libraries that supply CUDA's functions.
	load() []string
	variables() []string
	// margin is how far outside its buffer an argument may point.
	margin() uint64
	runtime(dir string, observer record.Observer) record.Runtime
}

type standInEnvironment struct{ *Recorder }

func (e standInEnvironment) load() []string    { return []string{e.standIn.Path} }
func (standInEnvironment) variables() []string { return nil }
func (standInEnvironment) margin() uint64      { return standin.DryMargin }

func (e standInEnvironment) runtime(_ string, observer record.Observer) record.Runtime {
	return standin.New(e.Device, e.Toolkit.Number(), &standin.Dry{}, observer)
}

// cardEnvironment is CUDA's own runtime, on the card.
type cardEnvironment struct {
	setup     cupti.Setup
	libraries []string
}

func (e cardEnvironment) load() []string { return e.libraries }
func (cardEnvironment) margin() uint64   { return 0 }

func (e cardEnvironment) variables() []string {
	return []string{e.setup.Variable(), "CUDA_DEVICE_MAX_CONNECTIONS=1"}
}

func (e cardEnvironment) runtime(dir string, observer record.Observer) record.Runtime {
	return &cupti.Runtime{Setup: e.setup, Mode: cupti.Dry, Dir: dir, NewObserver: func() record.Observer { return observer }}
}
