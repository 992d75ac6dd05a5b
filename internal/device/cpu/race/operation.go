package race

import "slices"

// ChunkBytes is the unit in which Operations are recorded.
const ChunkBytes = 16

// Completion stands for the end of some Operations. A warp knows of it by waiting, or from a warp that has waited.
type Completion struct {
	waits []Access
	// Later is a Completion that implies this one.
	Later *Completion
}

// IsAwaited reports whether any warp has waited for c, or for a later one.
func (c *Completion) IsAwaited() bool {
	for ; c != nil; c = c.Later {
		if len(c.waits) > 0 {
			return true
		}
	}
	return false
}

// Operation is an access to shared memory that goes on after its instruction: one side of a bulk copy, or a wgmma's operand.
type Operation struct {
	By     Access // Strong for a reduction
	Writes bool
	Done   *Completion
	// About is for the caller, to describe it by.
	About any
}

// chunkUse is an Operation on some bytes of a chunk.
type chunkUse struct {
	*Operation
	bytes uint16 // a mask
}

// Await records that warp has waited for c.
func (d *Detector) Await(c *Completion, warp int) {
	if !slices.ContainsFunc(c.waits, func(wait Access) bool { return wait.Warp() == warp }) {
		c.waits = append(c.waits, d.Now(warp))
	}
}

// IsOver reports whether warp knows of c.
func (d *Detector) IsOver(c *Completion, warp int) bool {
	for ; c != nil; c = c.Later {
		for _, wait := range c.waits {
			if d.Precedes(wait, warp) {
				return true
			}
		}
	}
	return false
}

// HasOperations reports whether ordinary accesses need CheckOperations.
func (d *Detector) HasOperations() bool { return d.operations != nil }

// chunkMask has the bytes of a chunk that lie in a range.
func chunkMask(chunk, offset, bytes uint32) uint16 {
	start := chunk * ChunkBytes
	return uint16(1<<min(offset+bytes-start, ChunkBytes) - 1<<(max(offset, start)-start))
}

// CheckOperations returns the Operation that an access would race with.
func (d *Detector) CheckOperations(offset, bytes uint32, by Access, writes bool) Conflict {
	for chunk := offset / ChunkBytes; chunk*ChunkBytes < offset+bytes; chunk++ {
		for _, use := range d.operations[chunk] {
			if (writes || use.Writes) && use.By&by&Strong == 0 && use.bytes&chunkMask(chunk, offset, bytes) != 0 && !d.IsOver(use.Done, by.Warp()) {
				return Conflict{With: use.By, Wrote: use.Writes, Operation: use.Operation}
			}
		}
	}
	return Conflict{}
}

// CheckAsync returns the access that an Operation would race with, if by started it.
func (d *Detector) CheckAsync(offset, bytes uint32, by Access, writes bool) Conflict {
	if d.operations == nil {
		d.operations = make([][]chunkUse, len(d.cells)<<d.shift/ChunkBytes+1)
	}
	if conflict := d.CheckOperations(offset, bytes, by, writes); conflict.With != 0 {
		return conflict
	}
	if writes {
		d.beforeWrite()
	}
	cells := d.span(offset, bytes)
	for i := range cells {
		c := &cells[i]
		if conflict := d.unorderedWrite(c, by); conflict.With != 0 && (writes || !c.isAgreed(by)) {
			return conflict
		}
		if writes {
			if conflict := d.unorderedRead(c, by); conflict.With != 0 {
				return conflict
			}
		} else if c.write >= d.start && c.write&Copied == 0 && !d.isProxied(c.write, by.Warp(), InShared) {
			return Conflict{With: c.write, Wrote: true, NeedsProxyFence: true}
		}
	}
	return Conflict{}
}

// Begin records an Operation on bytes that CheckAsync has seen.
func (d *Detector) Begin(op *Operation, offset, bytes uint32) {
	for chunk := offset / ChunkBytes; chunk*ChunkBytes < offset+bytes; chunk++ {
		mask := chunkMask(chunk, offset, bytes)
		// A write comes after all that it was checked against, and a warp's operations of one kind end in order.
		kept := slices.DeleteFunc(d.operations[chunk], func(use chunkUse) bool {
			return use.bytes&^mask == 0 && (op.Writes && op.By&Strong == 0 || use.Writes == op.Writes && use.By.Warp() == op.By.Warp())
		})
		d.operations[chunk] = append(kept, chunkUse{op, mask})
	}
	if !op.Writes {
		return
	}
	cells := d.span(offset, bytes)
	for i := range cells {
		d.setWrite(&cells[i], d.start|Copied)
		if op.By&Strong == 0 {
			cells[i] = cell{write: cells[i].write}
		}
	}
}
