package launcher

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"kerf/internal/base/human"
	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/record"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// mostOperations is what a stream can hold while a sample waits to start, with room to spare.
const mostOperations = 500

// steps is the record.Observer that makes a job.Recording.
type steps struct {
	job.Recording
	launcher     *job.Launcher
	target       compile.Target
	margin       uint64
	readBackFill byte

	calls   []trial.Call // of the step under way
	streams []uint64     // of its launches
	// readBack is the place of the first step that read from the device, or "".
	readBack string

	allocations record.Allocations
	names       map[uint64]string // of the buffers, by their start
	workspaces  int
	maps        record.EncodedMaps
	binaries    map[*record.Module]*compile.Binary
	modules     []*record.Module
}

func newSteps(l *job.Launcher, dev device.Info, margin uint64, readBackFill byte) *steps {
	return &steps{
		launcher: l, target: compile.TargetOf(dev), margin: margin, readBackFill: readBackFill,
		names: map[uint64]string{}, maps: record.EncodedMaps{}, binaries: map[*record.Module]*compile.Binary{},
	}
}

func (s *steps) recordingOr(err error) (*job.Recording, error) {
	if err != nil {
		return nil, err
	}
	return &s.Recording, nil
}

// place is that of the step under way, in the spec.
func (s *steps) place() string {
	return s.launcher.Steps[min(len(s.Steps), len(s.launcher.Steps)-1)].String()
}

func (s *steps) failure(status result.Status, format string, args ...any) error {
	return &job.HostFailure{Status: status, Message: s.place() + ": " + fmt.Sprintf(format, args...)}
}

func (s *steps) note(text string) {
	if !slices.Contains(s.Notes, text) {
		s.Notes = append(s.Notes, text)
	}
}

// nextStep ends prepare, or a call.
func (s *steps) nextStep() error {
	if len(s.streams) > 1 {
		s.note(fmt.Sprintf("%s: the host code launches on %d streams, and kerf runs those launches on one, in the order they were made", s.place(), len(s.streams)))
	}
	s.Steps, s.calls, s.streams = append(s.Steps, s.calls), nil, nil
	return nil
}

// adopt makes the latest allocation one of the spec's buffers.
func (s *steps) adopt(b job.LauncherBuffer, start uint64) {
	s.allocations.Add(record.Allocation{Start: start, Bytes: b.Bytes})
	s.names[start] = b.Name
}

func (s *steps) Allocated(a record.Allocation) { s.allocations.Add(a) }
func (s *steps) Encoded(m record.EncodedMap)   { s.maps.Add(m) }

func (s *steps) Freed(start uint64) {
	s.allocations.Remove(start)
	delete(s.names, start)
}

func (s *steps) ReadingBack() (fill byte, replace bool) {
	s.readBack = cmp.Or(s.readBack, s.place())
	return s.readBackFill, true
}

func (s *steps) Unseen(function string) error {
	return s.failure(result.LaunchError, "the host code uses %s, which kerf cannot record", function)
}

// Failed ends the recording, since the launcher may well ignore the error and skip its work.
func (s *steps) Failed(err error) error { return s.failure(result.LaunchError, "%v", err) }

func (s *steps) add(call trial.Call) error {
	s.calls = append(s.calls, call)
	if len(s.calls) > mostOperations {
		return s.failure(result.LaunchError, "the host code makes more than %s launches and copies, which is more than one sample can hold: call one round of its loop", human.Count(mostOperations))
	}
	return nil
}

func (s *steps) Moved(m record.Move) (err error) {
	s.learn(m.Modules...)
	move := trial.Move{Rows: device.Rows{Width: m.Width, Count: m.Rows, Pitch: m.ToPitch}, FromPitch: m.FromPitch, Pattern: m.Pattern}
	if move.To, err = s.needPlace(m.To); err != nil {
		return err
	}
	if m.Data != nil {
		move.Data = new(trial.Arg)
		*move.Data, err = s.relocate(m.Data, 0)
		if len(s.Steps) >= s.launcher.FirstTimed {
			s.note(s.place() + ": the host code copies data to the device; the time has a copy within the device in its place, since no host time is in it")
		}
	} else if m.Pattern == nil {
		move.From = new(trial.Place)
		*move.From, err = s.needPlace(m.From)
	}
	return cmp.Or(err, s.add(trial.Call{Name: "a copy or a memset of " + s.place(), Moves: []trial.Move{move}}))
}

func (s *steps) Launching(l *record.Launch, _ record.Memory) (func() error, error) {
	if l.Module == nil {
		return nil, s.failure(result.LaunchError, "the driver did not show the code of %s", l.Name())
	}
	s.learn(l.Module)
	binary := s.binary(l.Module)
	call := trial.Call{Name: l.Name(), Image: binary.Hash, Symbol: l.Symbol, Code: binary.CodeOf(l.Symbol, s.launcher.Options), Shape: spec.Shape{
		Grids: []device.Dim3{l.Grid}, Block: l.Block, Cluster: l.Cluster, Shared: l.SharedBytes, Carveout: l.Carveout, Cooperative: l.Cooperative, Attributes: l.Attributes,
	}}
	for _, data := range l.Args {
		arg, err := s.relocate(data, s.margin)
		if err != nil {
			return nil, err
		}
		call.Args = append(call.Args, arg)
	}
	if !slices.Contains(s.streams, l.Stream) {
		s.streams = append(s.streams, l.Stream)
	}
	return nil, s.add(call)
}

func (s *steps) learn(modules ...*record.Module) {
	for _, m := range modules {
		if m != nil && !slices.Contains(s.modules, m) {
			s.modules = append(s.modules, m)
		}
	}
}

// binary adds a module to the Recording on its first use.
func (s *steps) binary(m *record.Module) *compile.Binary {
	if s.binaries[m] == nil {
		s.binaries[m] = s.target.Recorded(m.Cubin, m.PTX)
		s.Binaries = append(s.Binaries, s.binaries[m])
	}
	return s.binaries[m]
}

func (s *steps) needPlace(address uint64) (trial.Place, error) {
	place, found, err := s.placeOf(address, 0)
	if !found && err == nil {
		err = s.failure(result.LaunchError, "the host code copies or sets memory that it did not allocate, and that is none of the buffers")
	}
	return place, err
}

// placeOf finds the buffer or the variable that an address belongs to. Memory that the host code allocated becomes a buffer when it is first used.
func (s *steps) placeOf(address, margin uint64) (place trial.Place, found bool, err error) {
	for _, m := range s.modules {
		if v, offset, found := m.VariableAt(address); found {
			return trial.Place{Image: s.binary(m).Hash, Variable: v.Name, Offset: offset}, true, nil
		}
	}
	a, found := s.allocations.Near(address, margin)
	switch {
	case !found:
		return place, false, nil
	case a.Residence != record.OnDevice:
		return place, false, s.failure(result.LaunchError, "the host code gives the device pinned or managed memory, whose content a recording cannot know: use a buffer, or cudaMalloc")
	case s.names[a.Start] == "":
		s.workspaces++
		s.names[a.Start] = fmt.Sprintf("%sworkspace %d", s.launcher.Owner, s.workspaces)
		bytes, _ := dtype.Named("u8")
		s.Workspaces = append(s.Workspaces, spec.BufferPlan{Name: s.names[a.Start], Type: bytes, Len: a.Bytes, Align: 256, Role: spec.Scratch, Varies: true})
	}
	return trial.Place{Buffer: s.names[a.Start], Offset: int64(address - a.Start)}, true, nil
}

// relocate makes a hole of each address and each tensor map in data.
func (s *steps) relocate(data []byte, margin uint64) (trial.Arg, error) {
	arg := trial.Arg{Bytes: slices.Clone(data)}
	for at := 0; at+8 <= len(data); at += 8 {
		place, found, err := s.placeOf(binary.LittleEndian.Uint64(data[at:]), margin)
		if err != nil {
			return arg, err
		} else if !found {
			continue
		}
		hole, size := trial.Hole{At: at, Place: place}, 8
		if m, isMap := s.maps.At(data[at:]); isMap {
			m.Base = 0
			hole.TensorMap, size = &m, record.TensorMapBytes
		}
		clear(arg.Bytes[at:][:size])
		arg.Holes, at = append(arg.Holes, hole), at+size-8
	}
	return arg, nil
}
