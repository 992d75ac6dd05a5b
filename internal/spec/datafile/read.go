package datafile

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	"kerf/internal/base/blame"
	"kerf/internal/base/stamp"
	"kerf/internal/base/textfile"
	"kerf/internal/spec/dtype"
)

// chunkBytes bounds the memory that a file of any size takes.
const chunkBytes = 1 << 20

// Read passes the elements to use, a chunk at a time, in the buffer's type. They take size bytes in that type.
func (f File) Read(size int64, use func(chunk []byte) error) error {
	file, err := f.Open()
	if err != nil {
		return blame.Input.Errorf("%w", err)
	}
	defer file.Close()
	err = f.readFrom(io.NewSectionReader(file, 0, f.Stamp.Size), size, use)
	if info, statErr := file.Stat(); statErr == nil && stamp.From(info) != f.Stamp {
		return blame.Input.Errorf("%s changed while kerf was running: run it again", f.Path)
	}
	return err
}

func (f File) readFrom(file *io.SectionReader, size int64, use func(chunk []byte) error) error {
	stored, _ := dtype.Named(f.Stored)
	rounded, rounds := dtype.Named(f.Rounded)
	if rounds {
		size = f.Count * int64(stored.Size)
	}
	elements, err := f.open(file, size)
	if err != nil {
		return f.unreadable(err)
	}
	buffer := make([]byte, min(size, chunkBytes))
	for done := int64(0); done < size; done += chunkBytes {
		chunk := buffer[:min(size-done, chunkBytes)]
		if _, err := io.ReadFull(elements, chunk); err != nil {
			return f.unreadable(err)
		}
		if rounds {
			if chunk, err = f.round(chunk, done/int64(stored.Size), stored, rounded); err != nil {
				return err
			}
		}
		if err := use(chunk); err != nil {
			return err
		}
	}
	// An archive compares its checksum at the end of the entry.
	if _, err := io.Copy(io.Discard, elements); err != nil {
		return f.unreadable(err)
	}
	return nil
}

// open returns a reader that stands at the first element.
func (f File) open(file *io.SectionReader, size int64) (io.Reader, error) {
	if f.Entry == "" {
		return io.NewSectionReader(file, f.Offset, size), nil
	}
	entries, err := npzEntries(file)
	if err != nil {
		return nil, err
	}
	if entries[f.Entry] == nil {
		return nil, errors.New("the array is gone")
	}
	content, err := entries[f.Entry].Open()
	if err != nil {
		return nil, err
	}
	_, err = io.CopyN(io.Discard, content, f.Offset)
	return content, err
}

// unreadable blames the system for its own errors, and the file for the rest.
func (f File) unreadable(err error) error {
	if _, system := errors.AsType[*os.PathError](err); system {
		return blame.Environment.Errorf("reading %v", textfile.Describe(f.Path, err))
	}
	return blame.Input.Errorf("%s is damaged: %v", f.Name(), err)
}

// round narrows a chunk in place. first is the index of its first element.
func (f File) round(chunk []byte, first int64, from, to dtype.Type) ([]byte, error) {
	count := len(chunk) / from.Size
	for i := range count {
		var word [8]byte
		copy(word[:from.Size], chunk[i*from.Size:])
		bits, err := to.Encode(from.Decode(binary.LittleEndian.Uint64(word[:])))
		if err != nil {
			return nil, blame.Input.Errorf("%s: element %d: %v", f.Name(), first+int64(i), err)
		}
		binary.LittleEndian.PutUint64(word[:], bits)
		copy(chunk[i*to.Size:], word[:to.Size])
	}
	return chunk[:count*to.Size], nil
}
