package capture

import (
	"bytes"
	"cmp"
	"slices"

	"kerf/internal/device"
	"kerf/internal/ptx/cubin"
	"kerf/internal/record"
)

// snapshot collects the Buffers of one launch.
type snapshot struct {
	*observer
	kept   *Launch
	module *record.Module
	memory record.Memory
	known  map[uint64]bool // by start
}

// keepBefore keeps the code, and all the memory that the arguments and the module's variables lead to.
func (o *observer) keepBefore(kept *Launch, l *record.Launch, memory record.Memory) {
	if l.Module == nil {
		kept.Missing = "the driver did not show its code"
		return
	}
	s := &snapshot{o, kept, l.Module, memory, map[uint64]bool{}}
	for i, arg := range l.Args {
		s.follow(arg)
		for at := range record.Words(arg) {
			if m, isMap := o.maps.At(arg[at:]); isMap {
				kept.Maps = append(kept.Maps, Map{i, at, m})
			}
		}
	}
	err := s.addChangedVariables()
	if err == nil {
		kept.Image, err = o.store.keepImage(l.Module)
	}
	// The list grows as pointers are found.
	for i := 0; err == nil && i < len(kept.Buffers); i++ {
		pointers := false
		path, failure := o.store.keep(memory, kept.Buffers[i].Allocation, func(part []byte) { pointers = s.follow(part) || pointers })
		kept.Buffers[i].Before, kept.Buffers[i].HoldsPointers, err = path, pointers, failure
	}
	if err != nil {
		kept.Missing, kept.Buffers = err.Error(), nil
	}
}

func (o *observer) keepAfter(kept *Launch, memory record.Memory) {
	for i, b := range kept.Buffers {
		var err error
		kept.Buffers[i].After, err = o.store.keep(memory, b.Allocation, func(part []byte) {
			// The kernel may have stored pointers, which its answer then has.
			for word := range o.allocations.MayPoint(part, nil) {
				if kept.Buffers[i].HoldsPointers {
					break
				}
				a, found := o.allocations.Find(word)
				kept.Buffers[i].HoldsPointers = found && slices.ContainsFunc(kept.Buffers, func(other Buffer) bool { return other.Start == a.Start })
			}
		})
		if err != nil {
			kept.Missing, kept.Buffers = err.Error(), nil
			return
		}
	}
}

// follow adds the Buffers that data points into, and reports whether it points into any.
func (s *snapshot) follow(data []byte) (points bool) {
	for word := range s.allocations.MayPoint(data, s.module.Variables) {
		if a, found := s.allocations.Find(word); found {
			s.add(Buffer{Allocation: a})
			points = true
		} else if v, _, found := s.module.VariableAt(word); found {
			s.add(Buffer{Allocation: record.Allocation{Start: uint64(v.At), Bytes: v.Bytes}, Symbol: v.Name})
			points = true
		}
	}
	return points
}

func (s *snapshot) add(b Buffer) {
	if !s.known[b.Start] {
		s.known[b.Start], s.kept.Buffers = true, append(s.kept.Buffers, b)
	}
}

// addChangedVariables leaves out those that a new load of the module would give the same content.
func (s *snapshot) addChangedVariables() error {
	if len(s.module.Variables) == 0 {
		return nil
	}
	file, err := cubin.Open(s.module.Cubin)
	if err != nil {
		return err
	}
	for _, symbol := range file.Variables() {
		at := slices.IndexFunc(s.module.Variables, func(v device.Variable) bool { return v.Name == symbol.Name })
		if at < 0 {
			continue
		}
		v, initial, changed := s.module.Variables[at], file.Initial(symbol), false
		err = cmp.Or(err, s.memory.Read(uint64(v.At), min(v.Bytes, int64(len(initial))), func(part []byte) error {
			changed, initial = changed || !bytes.HasPrefix(initial, part), initial[len(part):]
			return nil
		}))
		if changed {
			s.add(Buffer{Allocation: record.Allocation{Start: uint64(v.At), Bytes: v.Bytes}, Symbol: v.Name})
		}
	}
	return err
}
