package cupti

import (
	"cmp"
	"encoding/binary"
	"strings"

	nvidia "kerf/internal/device/nvidia/driver"
	"kerf/internal/record"
	"kerf/internal/record/remote"
)

var allocators = map[string]func(*process, *event){
	"cuMemAlloc": allocating(record.OnDevice), "cuMemAllocAsync": allocating(record.OnDevice), "cuMemAllocFromPoolAsync": allocating(record.OnDevice),
	"cuMemAllocHost": allocating(record.Pinned), "cuMemHostAlloc": allocating(record.Pinned), "cuMemAllocManaged": allocating(record.Managed),
	"cuMemAllocPitch": func(p *process, e *event) {
		p.add(record.Allocation{Start: e.Words(e.words[0], 1)[0], Bytes: int64(e.Words(e.words[1], 1)[0] * e.words[3])})
	},
	"cuMemFree": freeing, "cuMemFreeAsync": freeing, "cuMemFreeHost": freeing,
	"cuMemMap": (*process).addMapping, "cuMemUnmap": (*process).removeMapping,
}

func allocating(residence record.Residence) func(*process, *event) {
	return func(p *process, e *event) {
		p.add(record.Allocation{Start: e.Words(e.words[0], 1)[0], Bytes: int64(e.words[1]), Residence: residence})
	}
}

func freeing(p *process, e *event) { p.remove(e.words[0]) }

func (p *process) add(a record.Allocation) {
	if a.Bytes > 0 {
		p.allocations.Add(a)
		p.observer.Allocated(a)
	}
}

func (p *process) remove(start uint64) {
	if _, found := p.allocations.Remove(start); found {
		p.mapped.Remove(start)
		p.observer.Freed(start)
	}
}

func (p *process) addMapped(start, end uint64) {
	if a := (record.Allocation{Start: start, Bytes: int64(end - start)}); a.Bytes > 0 {
		p.add(a)
		p.mapped.Add(a)
	}
}

// addMapping joins mappings that touch, since one array may lie across them.
func (p *process) addMapping(e *event) {
	start, end := e.words[0], e.words[0]+e.words[1]
	for _, edge := range []uint64{start, end} {
		if neighbour, found := p.mapped.Find(edge); found {
			p.remove(neighbour.Start)
			start, end = min(start, neighbour.Start), max(end, neighbour.End())
		}
	}
	p.addMapped(start, end)
}

func (p *process) removeMapping(e *event) {
	if whole, found := p.mapped.Find(e.words[0]); found {
		p.remove(whole.Start)
		p.addMapped(whole.Start, e.words[0])
		p.addMapped(e.words[0]+e.words[1], whole.End())
	}
}

// memory is a record.Memory, for as long as its thread waits.
type memory struct {
	*process
	thread *remote.Thread
}

func (m memory) Read(start uint64, bytes int64, take func([]byte) error) (err error) {
	const windowBytes = 4 << 20
	t := m.thread
	if m.window == nil {
		if m.window, err = t.Share(m.Dir, 0, windowBytes); err != nil {
			return err
		}
	}
	err = describe(t, "waiting for the card", driver(t, "cuCtxSynchronize"))
	for done := int64(0); done < bytes && err == nil; done += windowBytes {
		part := m.window.Data[:min(bytes-done, windowBytes)]
		err = describe(t, "reading the card's memory", driver(t, "cuMemcpy", m.window.Start, start+uint64(done), uint64(len(part))))
		if err = cmp.Or(t.Err(), err); err == nil {
			err = take(part)
		}
	}
	return err
}

// plainCopies are those that a record.Move can describe.
var plainCopies = map[string]bool{"cuMemcpy": true, "cuMemcpyHtoD": true, "cuMemcpyDtoH": true, "cuMemcpyDtoD": true, "cuMemcpy2D": true, "cuMemcpy2DUnaligned": true}

func (p *process) isOnDevice(address uint64) bool {
	a, found := p.allocations.Find(address)
	return found && a.Residence != record.Pinned
}

// moved tells the Observer of a memset or a copy.
func (p *process) moved(e *event) error {
	var m record.Move
	switch w := e.words; {
	case strings.HasPrefix(e.name, "cuMemset"):
		m = memset(e)
	case strings.HasPrefix(e.name, "cuMemcpy2D"):
		var c nvidia.Copy2D
		e.Get(w[0], &c)
		if c.From.MemoryType == nvidia.ArrayMemory || c.To.MemoryType == nvidia.ArrayMemory {
			return p.observer.Unseen(e.name)
		}
		m = record.Move{To: c.To.Start(), ToPitch: c.To.Pitch, From: c.From.Start(), FromPitch: c.From.Pitch, Width: c.Width, Rows: c.Height}
	default:
		m = record.Move{To: w[0], From: w[1], Width: int64(w[2]), Rows: 1, ToPitch: int64(w[2]), FromPitch: int64(w[2])}
	}
	fromHost := m.Pattern == nil && !p.isOnDevice(m.From)
	switch {
	case m.Width == 0 || m.Rows == 0 || fromHost && !p.isOnDevice(m.To):
		return nil
	case m.Pattern == nil && !p.isOnDevice(m.To):
		if fill, replace := p.observer.ReadingBack(); replace {
			driver(e.Thread, "cuCtxSynchronize")
			m.FillHost(e.Thread, fill)
		}
		return nil
	case fromHost:
		m.ReadData(e.Thread)
	}
	m.Modules = p.code.all()
	return p.observer.Moved(m)
}

func memset(e *event) record.Move {
	w, size := e.words, int64(1)
	if strings.Contains(e.name, "D16") {
		size = 2
	} else if strings.Contains(e.name, "D32") {
		size = 4
	}
	pattern := func(word uint64) []byte { return binary.LittleEndian.AppendUint64(nil, word)[:size] }
	if strings.HasPrefix(e.name, "cuMemsetD2D") {
		return record.Move{To: w[0], ToPitch: int64(w[1]), Pattern: pattern(w[2]), Width: size * int64(w[3]), Rows: int64(w[4])}
	}
	return record.Move{To: w[0], Pattern: pattern(w[1]), Width: size * int64(w[2]), ToPitch: size * int64(w[2]), Rows: 1}
}
