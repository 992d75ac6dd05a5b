package trial

import "kerf/internal/device"

// Move is a memset or a copy that host code asked for.
type Move struct {
	To   Place
	Rows device.Rows // at To; its Start is not set

	// One of From, Data and Pattern is set.
	From      *Place
	FromPitch int64
	// Data came from the host. It is put on the device beforehand, so that a run only copies it there.
	Data    *Arg
	Pattern []byte
}

// places lists what the Move reads and writes.
func (m Move) places() []Place {
	places := []Place{m.To}
	if m.From != nil {
		places = append(places, *m.From)
	} else if m.Data != nil {
		places = append(places, m.Data.places()...)
	}
	return places
}

// readyMove returns the step that queues a Move.
func (r *Runner) readyMove(m Move) func() error {
	rows := m.Rows
	rows.Start = r.address(m.To)
	if m.Pattern != nil {
		return func() error { return r.dev.Fill(rows, m.Pattern) }
	}
	var from device.Ptr
	if m.From != nil {
		from = r.address(*m.From)
	} else {
		from, m.FromPitch = r.uploadForJob(r.resolve([]Arg{*m.Data})[0]), rows.Width
	}
	return func() error { return r.dev.CopyRows(rows, from, m.FromPitch) }
}
