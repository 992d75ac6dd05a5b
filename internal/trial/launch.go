package trial

import (
	"cmp"
	"encoding/binary"
	"slices"

	"kerf/internal/device"
)

// readyLaunch is a Call with its addresses.
type readyLaunch struct {
	name  string
	zero  []*buffer
	moves []func() error
	// Launch has no Kernel if there are only moves.
	device.Launch
}

// ready resolves calls, and holds them to the device's limits.
func (r *Runner) ready(calls []Call) (launches []*readyLaunch) {
	r.copyToSymbols(calls)
	for _, call := range calls {
		shape := call.Shape
		l := &readyLaunch{name: call.Name, Launch: device.Launch{
			Block: shape.Block, Cluster: shape.Cluster, SharedBytes: shape.Shared,
			Carveout: shape.Carveout, Cooperative: shape.Cooperative, Attributes: shape.Attributes,
		}}
		for _, name := range shape.Zero {
			l.zero = append(l.zero, r.buffer(name))
		}
		r.within(call.Name, func() {
			for _, move := range call.Moves {
				l.moves = append(l.moves, r.readyMove(move))
			}
			if call.Python != nil {
				l.moves = append(l.moves, r.asFunction(func() { r.callPython(call.Python) }))
			}
			if call.Symbol == "" {
				return
			}
			l.Kernel, l.Grid, l.Args = r.kernel(call.Image, call.Symbol), shape.Grids[0], r.resolve(call.Args)
			r.do(func() error { return fit(&l.Launch, shape.Grids, r.info) })
		})
		launches = append(launches, l)
	}
	return launches
}

// resolve fills the holes in arguments.
func (r *Runner) resolve(args []Arg) (resolved [][]byte) {
	for _, arg := range args {
		data := slices.Clone(arg.Bytes)
		for _, hole := range arg.Holes {
			p := r.address(hole.Place)
			if hole.TensorMap == nil {
				binary.LittleEndian.PutUint64(data[hole.At:], uint64(p))
			} else if encoded := r.encodeTensorMap(*hole.TensorMap, p); hole.ByPointer {
				binary.LittleEndian.PutUint64(data[hole.At:], uint64(r.uploadForJob(encoded)))
			} else {
				copy(data[hole.At:], encoded)
			}
		}
		resolved = append(resolved, data)
	}
	return resolved
}

func (r *Runner) address(p Place) (start device.Ptr) {
	if p.Buffer != "" {
		return r.buffer(p.Buffer).at + device.Ptr(p.Offset)
	}
	m := r.module(p.Image)
	r.do(func() (err error) {
		start, _, err = m.Variable(p.Variable)
		return err
	})
	return start + device.Ptr(p.Offset)
}

func (r *Runner) encodeTensorMap(m device.TensorMap, base device.Ptr) (encoded []byte) {
	m.Base = base
	r.do(func() (err error) {
		if encoded, err = r.dev.EncodeTensorMap(m); device.Is(err, device.Refused) {
			return cmp.Or(m.Check(), err) // the driver names no rule
		}
		return err
	})
	r.tensorMaps[string(encoded)] = m
	return encoded
}

// uploadForJob puts data on the device until the next job.
func (r *Runner) uploadForJob(data []byte) device.Ptr {
	p := r.allocForJob(int64(len(data)))
	r.write(p, data)
	return p
}

// allocForJob returns memory that lasts until the next job.
func (r *Runner) allocForJob(bytes int64) device.Ptr {
	p := r.alloc(bytes)
	r.jobMemory = append(r.jobMemory, &p)
	return p
}

func (r *Runner) queue(launches ...*readyLaunch) {
	for _, l := range launches {
		for _, b := range l.zero {
			r.zero(b.at, b.Bytes())
		}
		for _, move := range l.moves {
			r.do(move)
		}
		if l.Kernel != nil {
			r.launch(&l.Launch)
		}
	}
}

// runOneByOne waits for each launch, so that a fault is blamed on the right kernel.
func (r *Runner) runOneByOne(launches []*readyLaunch) {
	for _, l := range launches {
		run := func() {
			r.queue(l)
			r.sync()
		}
		if r.info.Emulated() && l.Kernel != nil {
			run() // its messages name the kernel
		} else {
			r.within(l.name, run)
		}
	}
}

// runUntimed runs the setup or the reference.
func (r *Runner) runUntimed(table string, calls []Call) {
	if len(calls) == 0 {
		return
	}
	r.within(table, func() {
		for i, l := range r.ready(calls) {
			if call := calls[i]; call.Python != nil {
				r.answerFromPython(call.Name, call.Python)
			} else {
				r.runOneByOne([]*readyLaunch{l})
			}
		}
		r.requireGuards()
	})
}
