package trial

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"kerf/internal/device"
	"kerf/internal/spec/datafile"
)

// transferBytes bounds the host memory that reading a buffer of any size takes.
const transferBytes = 16 << 20

func (r *Runner) upload(dst device.Ptr, from datafile.File, b *buffer) {
	if from.Card != (device.Exported{}) {
		r.do(func() error {
			sharer, is := r.dev.(device.Sharer)
			if !is {
				return b.Pos.Errorf("%s is in a card's memory, which the emulator cannot read", b.Name)
			}
			return sharer.CopyExported(dst, from.Card, b.Bytes())
		})
		return
	}
	relocations := r.relocations(b)
	r.do(func() error {
		return from.Read(b.Bytes(), func(chunk []byte) error {
			relocate(chunk, relocations)
			r.write(dst, chunk)
			dst += device.Ptr(len(chunk))
			return r.err
		})
	})
}

// download writes a buffer's content.
func (r *Runner) download(b *buffer, to io.Writer) {
	chunk := make([]byte, min(b.Bytes(), transferBytes))
	for done := int64(0); done < b.Bytes() && r.err == nil; done += transferBytes {
		chunk = chunk[:min(b.Bytes()-done, transferBytes)]
		r.fail(r.dev.Read(chunk, b.at+device.Ptr(done)))
		r.do(func() error {
			_, err := to.Write(chunk)
			return err
		})
	}
}

// relocation says where a buffer was when its spec was captured, and where it is now.
type relocation struct {
	From, To, Bytes uint64
}

// relocations is nil unless the files of b hold pointers. They are sorted by From.
func (r *Runner) relocations(b *buffer) (list []relocation) {
	for _, other := range r.buffers {
		if b.HoldsPointers && other.Address != 0 {
			list = append(list, relocation{other.Address, uint64(other.at), uint64(other.Bytes())})
		}
	}
	slices.SortFunc(list, func(a, b relocation) int { return cmp.Compare(a.From, b.From) })
	return list
}

// relocate moves each aligned word that points into a buffer, or just past its end.
func relocate(data []byte, relocations []relocation) {
	for at := 0; relocations != nil && at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		i := sort.Search(len(relocations), func(i int) bool { return relocations[i].From > word }) - 1
		if i >= 0 && word-relocations[i].From <= relocations[i].Bytes {
			binary.LittleEndian.PutUint64(data[at:], word-relocations[i].From+relocations[i].To)
		}
	}
}
