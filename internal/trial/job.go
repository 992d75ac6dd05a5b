// Package trial fills the inputs, poisons the outputs, launches, checks and then
// times one configuration on a Device.
package trial

import (
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/trial/timing"
)

// Job is one configuration, compiled. It is plain data, so that it can travel to a worker process.
type Job struct {
	Images []Image
	// Toolbox has the hash of the image of each of kerf's own kernels. An older bundle lacks the newer ones.
	Toolbox map[string]string
	Buffers []Buffer

	// Setup gives the buffers their first content, and so need not run again for a job that shares it.
	// Opening runs at the start of every trial, and what it prints is shown.
	Setup, Opening, Launches, Reference []Call

	// Allow lists the mistakes that a device.Checker is to pass over.
	Allow []device.Hazard

	Exercise Exercise
	Timing   Timing
}

// Image is a cubin or PTX.
type Image struct {
	Hash string
	// Bytes may be left out if the previous Job had this image.
	Bytes    []byte
	Heap     bool              // it calls malloc, and what it does not free lasts as long as the process
	Stateful bool              // it has variables, so each trial loads it afresh
	Tile     bool              // it holds Tile kernels
	Symbols  map[string]string // the mangled variable that mirrors a buffer, by buffer
}

// Buffer is a buffer with the kernels made from its each, expect and where.
// Those take (out, mask, length, seed) ahead of their Args, and have no Shape.
type Buffer struct {
	spec.BufferPlan
	Each, Expect, Where *Call
}

// Call is a launch that lacks only addresses.
type Call struct {
	Name   string // for messages
	Image  string // its hash
	Symbol string
	Code   string // equal for kernels that compute alike, whatever else their images hold
	Shape  spec.Shape
	Args   []Arg
	// Moves takes the place of a kernel, in a Call that has no Symbol.
	Moves []Move
	// So does Python.
	Python *PythonCall `json:",omitempty"`
}

// Arg is a parameter's bytes, with holes for what only the device knows.
type Arg struct {
	Bytes []byte
	Holes []Hole
}

// Hole is the place in an Arg for an address in a buffer, or for a tensor map over that address.
type Hole struct {
	At int
	Place
	TensorMap *device.TensorMap
	ByPointer bool // the hole takes the tensor map's address
}

// Place is an address in a buffer or, if Buffer is "", in a variable.
type Place struct {
	Buffer          string
	Image, Variable string
	Offset          int64 // bytes
}

// Timing says how to time a Job.
type Timing struct {
	spec.TimingPlan
	// Careful asks for a figure to report rather than one to rank by.
	Careful bool
	// Sustain is that of a timing.Goal.
	Sustain time.Duration
	// Budget is that of a timing.Goal.
	Budget time.Duration
	// Repeats is the number of runs in each sample, or 0 to let the trial choose.
	Repeats int
	// Beat is the best time so far in microseconds, or 0. A job far slower gets few samples.
	Beat float64
	// FollowsRival is set if the last trial's time counts towards Beat, but was not yet known when this job was made.
	FollowsRival bool
	// Proven is set if the job has had a Thorough Outcome, and need only be checked after its timing.
	Proven bool
	// Restored is set if an earlier Outcome of this job was.
	Restored bool
	// Companions counts the other processes on the card that only wait for the result.
	Companions int
	// Limit is when the trial will be killed. Sampling stops well before.
	Limit time.Duration
}

// Outcome is what a trial found.
type Outcome struct {
	Status  result.Status
	Message string
	// Refusal is set, rather than Status, if the spec or the machine is at fault.
	Refusal *blame.Error
	// OutOfMemory is set if that is the reason for the Refusal.
	OutOfMemory bool
	// Unprepared is set if the trial ended before its first [[launch]].
	Unprepared bool

	timing.Samples
	// Restored is set if a warm run gains from what the last one left, so that each sample restored that.
	Restored bool
	// Thorough is set if the job has passed the checks that a sweep keeps for its leaders.
	Thorough bool
	Counted  *result.Counted  // after a QuickRun
	Listed   []float64        // the time of each of those runs, if they were asked for
	Energy   *result.Energy   // after a Metered
	Transfer *result.Transfer // after a Transfer

	Checked    bool
	MaxError   float64
	Difference *result.Difference

	Launched    []Launched          // if the Exercise was Inspected
	Probed      Counted             // after a Probed
	Observation *device.Observation // if the Exercise was Observed
	Overwritten int64               // the elements that an Overwritten found written
	Resources   result.Resources
	Footprint   int64 // bytes, of the buffers that the launches are given
	Notes       []string
	Output      string
	Spent       Spent
}

// Spent is where a trial's time went, by the host's clock. Checking includes loading the kernels, and the launches that are not timed.
type Spent struct{ Preparing, Checking, Timing time.Duration }

// NeedsNewProcess reports whether the device can run nothing more in this process.
func (o *Outcome) NeedsNewProcess() bool {
	return o.Status == result.Fault || o.Refusal != nil && o.Refusal.Party == blame.Environment && !o.OutOfMemory
}

// Preparation is equal for jobs that make their data and right answers in just the same way.
func (j *Job) Preparation() string { return digest(j.Buffers, j.Setup, j.Reference) }

// Buffers lists those that the call is given, with repeats.
func (c Call) Buffers() []string { return buffersOf(c) }

// buffersOf lists the buffers that calls are given, with repeats.
func buffersOf(calls ...Call) (names []string) {
	for _, call := range calls {
		names = append(names, call.Shape.Zero...)
		if call.Python != nil {
			names = append(names, call.Python.Buffers...)
		}
		for _, place := range call.places() {
			if place.Buffer != "" {
				names = append(names, place.Buffer)
			}
		}
	}
	return names
}

// WithImage returns the call with another image in place of the one with this hash.
func (c Call) WithImage(hash, other string) Call {
	swap := func(image *string) {
		if *image == hash {
			*image = other
		}
	}
	swapHoles := func(arg *Arg) {
		arg.Holes = slices.Clone(arg.Holes)
		for i := range arg.Holes {
			swap(&arg.Holes[i].Image)
		}
	}
	swap(&c.Image)
	c.Args, c.Moves = slices.Clone(c.Args), slices.Clone(c.Moves)
	for i := range c.Args {
		swapHoles(&c.Args[i])
	}
	for i := range c.Moves {
		m := &c.Moves[i]
		swap(&m.To.Image)
		if m.From != nil {
			m.From = new(*m.From)
			swap(&m.From.Image)
		} else if m.Data != nil {
			m.Data = new(*m.Data)
			swapHoles(m.Data)
		}
	}
	return c
}

// places lists the addresses that the call is given.
func (c Call) places() (places []Place) {
	for _, move := range c.Moves {
		places = append(places, move.places()...)
	}
	for _, arg := range c.Args {
		places = append(places, arg.places()...)
	}
	return places
}

func (a Arg) places() (places []Place) {
	for _, hole := range a.Holes {
		places = append(places, hole.Place)
	}
	return places
}
