package record

import (
	"kerf/internal/record/remote"
)

// Move is a memset or a copy. It covers Rows rows of Width bytes each.
type Move struct {
	To          uint64
	Width, Rows int64
	ToPitch     int64
	// Modules includes those in whose Variables To or From lies. It may hold nil.
	Modules []*Module

	// Exactly one of From, Data and Pattern is set.
	From      uint64 // on the device
	FromPitch int64
	Data      []byte // from the host, with no gaps between the rows
	Pattern   []byte // of 1, 2 or 4 bytes
}

// ReadData takes a Move whose From is the host's, and puts what lies there in Data.
func (m *Move) ReadData(t *remote.Thread) {
	m.Data = make([]byte, m.Rows*m.Width)
	for row := range m.Rows {
		t.ReadInto(m.Data[row*m.Width:][:m.Width], m.From+uint64(row*m.FromPitch))
	}
	m.From, m.FromPitch = 0, 0
}

// FillHost takes a Move whose To is the host's, and puts this byte all over it.
func (m Move) FillHost(t *remote.Thread, fill byte) {
	for row := range m.Rows {
		t.Invoke(t.Symbol("", "memset"), m.To+uint64(row*m.ToPitch), uint64(fill), uint64(m.Width))
	}
}
