// Package server lets commands run in a kerf that is already there: behind a
// private socket, or behind QuickRunCUDA's two named pipes.
package server

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

// Call is a command, with what it needs to run as it would have in its caller.
type Call struct {
	Args     []string // the program's name first
	Dir      string
	Env      []string
	Umask    int
	Terminal bool // standard error is one
	Colour   bool // for standard output
}

// A frame is a kind, the length of what follows, and that. Both ends are the
// same build, and those of any other build need understand only the first and frameDecline.
const (
	frameBuild = iota // the client's
	frameStop
	frameDecline

	frameArgs
	frameEnv
	frameDir
	frameUmask
	frameColour
	frameTerminal // the last of a Call

	frameAccept
	frameStdout
	frameStderr
	frameExit
)

const largestFrame = 16 << 20

func appendFrame(frames []byte, kind byte, data string) []byte {
	return append(binary.LittleEndian.AppendUint32(append(frames, kind), uint32(len(data))), data...)
}

func readFrame(from *bufio.Reader) (kind byte, data string, err error) {
	var head [5]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return 0, "", err
	}
	length := binary.LittleEndian.Uint32(head[1:])
	if length > largestFrame {
		return 0, "", errors.New("a frame is too long")
	}
	body := make([]byte, length)
	_, err = io.ReadFull(from, body)
	return head[0], string(body), err
}

// Neither an argument nor a variable can hold a NUL.
func joinList(items []string) string { return strings.Join(items, "\x00") }

func splitList(data string) []string {
	if data == "" {
		return nil
	}
	return strings.Split(data, "\x00")
}

// frameWriter turns writes into frames of one kind.
type frameWriter struct {
	to   io.Writer
	kind byte
}

func (w frameWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		part := data[written:min(len(data), written+largestFrame)]
		_, err = w.to.Write(appendFrame(nil, w.kind, string(part)))
		written += len(part)
	}
	return written, err
}
