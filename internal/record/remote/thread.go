package remote

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
)

// The commands, as remote.h numbers them.
const (
	commandReturn = iota
	commandRead
	commandWrite
	commandInvoke
	commandExit
)

const nameBytes = 96

// TextBytes is how much of a Thread's Scratch lies before its Results.
const TextBytes = 4096 - 64

// ErrGone is the error of a Thread whose process has ended.
var ErrGone = errors.New("the process has ended")

// Process is what its Threads share.
type Process struct {
	ID            int
	dlopen, dlsym uint64
	symbols       sync.Map
}

// Thread is a thread of the host code, which waits in a Call. Once its process has ended,
// every method does nothing and returns zeros, and Err says so.
type Thread struct {
	Process *Process
	// Scratch is the address of memory for the arguments of Invoke. Symbol and Load overwrite it.
	Scratch uint64
	// AtEnd, unless it is nil, is called when the thread or its process has ended.
	AtEnd func()

	connection net.Conn
	in         *bufio.Reader
	answer     func(*Call)
	err        error
}

// Span is memory of the process.
type Span struct {
	Start uint64
	Bytes int64
}

// Err is nil or ErrGone.
func (t *Thread) Err() error { return t.err }

// Results is the address of 64 bytes for what a function gives back through pointers.
func (t *Thread) Results() uint64 { return t.Scratch + TextBytes }

func (t *Thread) send(data []byte) {
	if t.err != nil {
		return
	}
	if _, err := t.connection.Write(data); err != nil {
		t.err = ErrGone
	}
}

func (t *Thread) receive(data []byte) {
	if t.err != nil {
		return
	}
	if _, err := io.ReadFull(t.in, data); err != nil {
		t.err = ErrGone
	}
}

func toWords(data []byte) []uint64 {
	words := make([]uint64, len(data)/8)
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(data[8*i:])
	}
	return words
}

func (t *Thread) receiveWords(count int) []uint64 {
	data := make([]byte, 8*count)
	t.receive(data)
	return toWords(data)
}

func (t *Thread) command(kind, first uint64, rest ...uint64) {
	var message [8 * (2 + Words)]byte
	for i, word := range slices.Concat([]uint64{kind, first}, rest) {
		binary.LittleEndian.PutUint64(message[8*i:], word)
	}
	t.send(message[:])
}

// awaitResult answers calls until a message has no name, which makes it the result of an Invoke.
func (t *Thread) awaitResult() uint64 {
	for {
		c := &Call{Thread: t, Args: [Words]uint64(t.receiveWords(Words))}
		name := make([]byte, nameBytes)
		t.receive(name)
		name, _, _ = bytes.Cut(name, []byte{0})
		if t.err != nil || len(name) == 0 {
			return c.Args[0]
		}
		c.Name = string(name)
		t.answer(c)
	}
}

// ReadInto fills data from the process's memory. A bad address ends the process with SIGSEGV.
func (t *Thread) ReadInto(data []byte, start uint64) {
	if len(data) > 0 {
		t.command(commandRead, 1, start, uint64(len(data)))
		t.receive(data)
	}
}

// ReadAt makes the process's memory an io.ReaderAt.
func (t *Thread) ReadAt(data []byte, start int64) (int, error) {
	t.ReadInto(data, uint64(start))
	if t.err != nil {
		return 0, t.err
	}
	return len(data), nil
}

// Read returns memory of the process.
func (t *Thread) Read(start uint64, bytes int64) []byte {
	data := make([]byte, bytes)
	t.ReadInto(data, start)
	return data
}

// Words reads an array of 64-bit values.
func (t *Thread) Words(start uint64, count int) []uint64 {
	return toWords(t.Read(start, int64(8*count)))
}

// Gather reads several spans, with one wait for them all.
func (t *Thread) Gather(spans []Span) (parts [][]byte) {
	// More commands at once could fill the socket in both directions.
	const perCommand, commandsAtOnce = Words / 2, 16
	for batch := range slices.Chunk(spans, perCommand*commandsAtOnce) {
		for some := range slices.Chunk(batch, perCommand) {
			var words []uint64
			for _, span := range some {
				words = append(words, span.Start, uint64(span.Bytes))
			}
			t.command(commandRead, uint64(len(some)), words...)
		}
		for _, span := range batch {
			parts = append(parts, make([]byte, span.Bytes))
			t.receive(parts[len(parts)-1])
		}
	}
	return parts
}

// Text reads a C string, or returns "" for a null pointer.
func (t *Thread) Text(start uint64) string {
	const page = 4096 // the string's own pages are all that is sure to be mapped
	var text []byte
	for start != 0 && t.err == nil {
		part, _, ended := bytes.Cut(t.Read(start, int64(page-start%page)), []byte{0})
		text, start = append(text, part...), start+uint64(len(part))
		if ended {
			break
		}
	}
	return string(text)
}

// Write changes the process's memory.
func (t *Thread) Write(start uint64, data []byte) {
	if len(data) > 0 {
		t.command(commandWrite, 0, start, uint64(len(data)))
		t.send(data)
	}
}

// Get reads a number, or a struct or array of numbers with no padding.
func (t *Thread) Get(start uint64, into any) {
	if _, err := binary.Decode(t.Read(start, int64(binary.Size(into))), binary.LittleEndian, into); err != nil {
		panic(err)
	}
}

// Put writes what Get reads.
func (t *Thread) Put(start uint64, value any) {
	data, err := binary.Append(nil, binary.LittleEndian, value)
	if err != nil {
		panic(err)
	}
	t.Write(start, data)
}

// Invoke calls a function of the process on this thread. Calls that it makes meanwhile are answered as usual.
func (t *Thread) Invoke(function uint64, args ...uint64) uint64 {
	t.command(commandInvoke, function, args...)
	return t.awaitResult()
}

// The flags of dlopen.
const (
	lazyBinding = 1
	global      = 0x100
)

// Load adds a shared library to the process, where Symbol and later libraries find its names.
func (t *Thread) Load(path string) error {
	lastError := t.Symbol("", "dlerror")
	t.Write(t.Scratch, []byte(path+"\x00"))
	if t.Invoke(t.Process.dlopen, t.Scratch, lazyBinding|global) == 0 {
		return errors.New(t.Text(t.Invoke(lastError)))
	}
	return nil
}

// Symbol returns the address of a name in a shared library, or with "" in the whole process. It returns 0 if there is none.
func (t *Thread) Symbol(library, name string) uint64 {
	key := library + " " + name
	if known, found := t.Process.symbols.Load(key); found {
		return known.(uint64)
	}
	var handle uint64
	if library != "" {
		t.Write(t.Scratch, []byte(library+"\x00"))
		handle = t.Invoke(t.Process.dlopen, t.Scratch, lazyBinding)
	}
	t.Write(t.Scratch, []byte(name+"\x00"))
	address := t.Invoke(t.Process.dlsym, handle, t.Scratch)
	if address != 0 {
		t.Process.symbols.Store(key, address)
	}
	return address
}
