package trial

import (
	"encoding/binary"
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec"
	"kerf/internal/spec/dtype"
)

const (
	pointerBytes = 8
	// A larger buffer of floats is taken for data, and not searched for pointers.
	largestFloatTable = 1 << 20
)

// pointerTable is memory in which a setup has left the addresses of buffers.
type pointerTable struct {
	buffer *buffer // nil for a variable
	at     device.Ptr
	bytes  int64
}

// followPointers lists the buffers that the launches reach, through their arguments or through stored pointers, and keeps the tables on the way.
func (t *transferRuns) followPointers() (reached []string) {
	reached = buffersOf(t.job.Launches...)
	search := func(table pointerTable, copies ...device.Ptr) {
		found := false
		eachPointer(t.readWhole(table), func(word []byte, address device.Ptr) {
			for _, b := range t.buffers {
				if b.holds(address) {
					found = true
					if !slices.Contains(reached, b.Name) {
						reached = append(reached, b.Name)
					}
				}
			}
		})
		for _, at := range append(copies, table.at) {
			if found && at != 0 {
				t.tables = append(t.tables, pointerTable{table.buffer, at, table.bytes})
			}
		}
	}
	for _, v := range t.variables() {
		var first device.Ptr
		for _, l := range t.leftovers {
			if kept, is := l.(*variableLeftover); is && kept.At == v.At {
				first = kept.first
			}
		}
		search(pointerTable{at: v.At, bytes: v.Bytes}, first)
	}
	for i := 0; i < len(reached); i++ {
		if b := t.buffer(reached[i]); slices.Index(reached, b.Name) == i && t.mayHoldPointers(b) {
			search(pointerTable{b, b.at, b.Bytes()}, b.first)
		}
	}
	return reached
}

func (t *transferRuns) mayHoldPointers(b *buffer) bool {
	knowsAddresses := slices.Contains(buffersOf(slices.Concat(t.job.Setup, t.job.Opening)...), b.Name) ||
		b.Each != nil && len(b.Each.Buffers()) > 0 || len(t.relocations(b)) > 0
	return knowsAddresses && (b.Type.Class != dtype.Float || b.Bytes() <= largestFloatTable)
}

func (t *transferRuns) isTable(b *buffer) bool {
	return slices.ContainsFunc(t.tables, func(table pointerTable) bool { return table.buffer == b })
}

// holds counts the address just past the end too, as C does.
func (b *buffer) holds(address device.Ptr) bool {
	return b.Len > 0 && address >= b.at && address <= b.at+device.Ptr(b.Bytes())
}

func (t *transferRuns) readWhole(table pointerTable) []byte {
	content := make([]byte, table.bytes)
	t.fail(t.dev.Read(content, table.at))
	return content
}

func eachPointer(content []byte, visit func(word []byte, address device.Ptr)) {
	for word := range slices.Chunk(content[:len(content)/pointerBytes*pointerBytes], pointerBytes) {
		visit(word, device.Ptr(binary.LittleEndian.Uint64(word)))
	}
}

// redirectTables points the stored pointers at the buffers that the host shares or, to undo that, back at the device's own.
func (t *transferRuns) redirectTables(toShared bool) {
	for _, table := range t.tables {
		content, changed := t.readWhole(table), false
		eachPointer(content, func(word []byte, address device.Ptr) {
			for _, c := range t.moving {
				from, to := c.buffer, c.shared
				if !toShared {
					from, to = to, from
				}
				if c.shared != nil && from.holds(address) {
					binary.LittleEndian.PutUint64(word, uint64(address-from.at+to.at))
					changed = true
				}
			}
		})
		if b := table.buffer; changed && toShared && b != nil && (b.role == spec.Out || b.role == spec.InOut) {
			t.fail(device.Errorf(device.Unsupported, "%s is an output that holds pointers, which this strategy would change", b.Name))
		} else if changed {
			t.fail(t.dev.Write(table.at, content))
		}
	}
}
