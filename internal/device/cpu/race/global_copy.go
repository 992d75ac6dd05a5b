package race

// Range is the bytes of global memory on one side of a bulk copy.
type Range struct {
	Shadow        *Shadow
	Offset, Bytes uint64
	Writes        bool
}

func (r Range) plane() int {
	if r.Writes {
		return lastWrite
	}
	return lastRead
}

// eachCell visits the cells of the range with their page locked, until visit returns a conflict.
func (r Range) eachCell(visit func(p *page, cell, offset uint64) *GlobalConflict) (conflict *GlobalConflict) {
	for offset, end := r.Offset, r.Offset+r.Bytes; offset < end && conflict == nil; {
		p, bytes := r.Shadow.page(offset), min(end-offset, pageBytes-offset%pageBytes)
		p.Lock()
		for cell, last := p.cells(offset, bytes); cell < last && conflict == nil; cell++ {
			conflict = visit(p, cell, offset&^(pageBytes-1)+cell<<p.shift)
		}
		p.Unlock()
		offset += bytes
	}
	return conflict
}

func (d *Detector) unfinishedRecord(by Access) record {
	return d.newRecord(by, Device) | asynchronous | record(d.unfinished()<<d.tickShift)
}

// BeginGlobalCopy records an access that conflicts with every other until EndGlobalCopy, or returns the one that it races with.
// isUnchanged says of a write whether it left memory as it was.
func (d *Detector) BeginGlobalCopy(r Range, by Access, isUnchanged bool) *GlobalConflict {
	begun := d.unfinishedRecord(by)
	return r.eachCell(func(p *page, cell, offset uint64) *GlobalConflict {
		last := p.get(lastWrite, cell)
		if r.Writes {
			if conflict := d.checkWrite(p, cell, cell+1, begun, offset); conflict != nil && !(isUnchanged && conflict.Wrote) {
				return conflict
			}
		} else if write := d.unorderedWriteIn(p, cell, begun); write != 0 && !d.mayHaveWritten(p, cell, begun) {
			return d.conflict(write, begun, true, offset)
		} else if last != 0 && last&asynchronous == 0 && d.isOwn(last) && !d.isProxied(d.time(last), by.Warp(), InGlobal) {
			conflict := d.conflict(last, begun, true, offset)
			conflict.NeedsProxyFence = true
			return conflict
		}
		d.note(p, r.plane(), cell, begun)
		return nil
	})
}

// EndGlobalCopy makes the copy that by began an ordinary access, which has the time of done.
func (d *Detector) EndGlobalCopy(r Range, by, done Access) {
	begun, ended := d.unfinishedRecord(by), d.newRecord(done&inFlight|by&^inFlight, Device)|asynchronous
	r.eachCell(func(p *page, cell, _ uint64) *GlobalConflict {
		for plane := r.plane(); plane <= r.plane()+1; plane++ {
			if p.get(plane, cell) == begun {
				p.set(plane, cell, ended)
			}
		}
		return nil
	})
}
