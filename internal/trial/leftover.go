package trial

import (
	"maps"
	"slices"

	"kerf/internal/device"
	"kerf/internal/ptx"
	"kerf/internal/spec"
)

// leftover is memory in which a run of the launches can leave something for the next run.
type leftover interface {
	name() string
	span() (start device.Ptr, bytes int64)
	// promised reports whether the spec says what the memory holds at the start of every run.
	promised() bool
	// changed reports whether the memory may differ from what it was before the first launch.
	changed() bool
	// restore makes the memory what it was before the first launch.
	restore()
}

// bufferLeftover is an output or a scratch buffer.
type bufferLeftover struct {
	runner *Runner
	*buffer
}

func (l bufferLeftover) name() string              { return l.Name }
func (l bufferLeftover) span() (device.Ptr, int64) { return l.at, l.Bytes() }
func (l bufferLeftover) promised() bool            { return l.start() != 0 }
func (l bufferLeftover) restore()                  { l.runner.restore(l.buffer) }

func (l bufferLeftover) changed() bool {
	return l.role != spec.Scratch || l.first == 0 || l.runner.differ(l.buffer, l.first, 0).count > 0
}

// variableLeftover is a __device__ or __constant__ variable.
type variableLeftover struct {
	runner *Runner
	device.Variable
	first    device.Ptr // a copy of it
	checksum uint64
}

func (l *variableLeftover) name() string              { return ptx.SourceName(l.Name) }
func (l *variableLeftover) span() (device.Ptr, int64) { return l.At, l.Bytes }
func (l *variableLeftover) promised() bool            { return false }
func (l *variableLeftover) changed() bool             { return l.sum() != l.checksum }
func (l *variableLeftover) restore()                  { l.runner.copy(l.At, l.first, l.Bytes) }

// sum reads the widest words that the variable's address and size allow.
func (l *variableLeftover) sum() uint64 {
	size := int64(8)
	for (int64(l.At)|l.Bytes)%size != 0 {
		size /= 2
	}
	return l.runner.collect(1, "kerf_checksum", l.Bytes/size, l.At, l.Bytes/size, int(size))[0]
}

// listLeftovers must come just before the first launch, since it copies the variables.
// It leaves out what the spec calls state, and buffers that a zero clears before any launch gets them.
func (r *Runner) listLeftovers() {
	r.leftovers = nil
	for _, b := range r.buffers {
		if b.role != spec.In && b.role != spec.State && b.Len > 0 && !r.isZeroedFirst(b) {
			r.leftovers = append(r.leftovers, bufferLeftover{r, b})
		}
	}
	if r.sampler == nil {
		return // only a time could gain from variables
	}
	for _, v := range r.variables() {
		l := &variableLeftover{runner: r, Variable: v, first: r.allocForJob(v.Bytes)}
		r.copy(l.first, v.At, v.Bytes)
		l.checksum = l.sum()
		r.leftovers = append(r.leftovers, l)
	}
}

func (r *Runner) isZeroedFirst(b *buffer) bool {
	at := slices.IndexFunc(r.job.Launches, func(call Call) bool { return slices.Contains(call.Buffers(), b.Name) })
	return at >= 0 && b.role != spec.InOut && slices.Contains(r.job.Launches[at].Shape.Zero, b.Name)
}

// variables lists those of the timed launches' modules, but for the symbols of state buffers.
func (r *Runner) variables() (variables []device.Variable) {
	for _, hash := range imagesOf(r.job.Launches) {
		m := r.modules[hash]
		if !m.Stateful {
			continue
		}
		var all []device.Variable
		r.do(func() (err error) {
			all, err = m.loaded.ListVariables()
			return err
		})
		state := maps.Clone(m.Symbols)
		maps.DeleteFunc(state, func(name, _ string) bool { return r.buffer(name).role != spec.State })
		for _, v := range all {
			if v.Bytes > 0 && !slices.Contains(slices.Collect(maps.Values(state)), v.Name) {
				variables = append(variables, v)
			}
		}
	}
	return variables
}

// changedLeftovers lists those that the launches have changed, other than the known ones.
func (r *Runner) changedLeftovers(known []leftover) []leftover {
	return slices.DeleteFunc(slices.Clone(r.leftovers), func(l leftover) bool { return slices.Contains(known, l) || !l.changed() })
}

func onlyPromised(all []leftover) []leftover {
	return slices.DeleteFunc(slices.Clone(all), func(l leftover) bool { return !l.promised() })
}

func restoreAll(leftovers []leftover) {
	for _, l := range leftovers {
		l.restore()
	}
}
