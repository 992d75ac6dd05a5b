// Package remote lets Go answer calls that C code makes in another process, so that the C code can stay thin.
//
// Each thread of that process has its own connection. It sends a function's name and 12 words, and then obeys
// commands until it is given a result: read or write its memory, or call one of its functions.
package remote

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync"
)

// Header is the C side, which a source includes by the name HeaderName.
//
//go:embed remote.h
var Header string

// HeaderName is what sources call Header.
const HeaderName = "remote.h"

// Words is how many arguments a call carries. Those that the function lacks, and the upper half of an int, are undefined.
const Words = 12

// Call is a call that waits for its result.
type Call struct {
	*Thread
	Name string
	Args [Words]uint64
}

// Int returns an argument of 32 bits.
func (c *Call) Int(i int) int { return int(int32(c.Args[i])) }

// Server answers the processes that have its Variable in their environment.
type Server struct {
	listener net.Listener
	answer   func(*Call) (uint64, error)
	serving  sync.WaitGroup

	mutex       sync.Mutex
	processes   map[uint64]*Process
	connections map[net.Conn]bool // nil once the Server is closed
	failure     error
}

// Listen makes a socket in dir, a folder that only this user can enter. answer runs on a goroutine for each thread.
func Listen(dir string, answer func(*Call) (uint64, error)) (*Server, error) {
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return nil, fmt.Errorf("making a socket for the host code: %w (TMPDIR moves it)", err)
	}
	s := &Server{listener: listener, answer: answer, processes: map[uint64]*Process{}, connections: map[net.Conn]bool{}}
	s.serving.Go(s.accept)
	return s, nil
}

// Variable is the NAME=VALUE that leads a process to the Server.
func (s *Server) Variable() string { return "KERF_RECORDER=" + s.listener.Addr().String() }

// Close ends every connection, and waits for the answers under way. It returns the first error of an answer.
func (s *Server) Close() error {
	s.listener.Close()
	s.mutex.Lock()
	for connection := range s.connections {
		connection.Close()
	}
	s.connections = nil
	s.mutex.Unlock()
	s.serving.Wait()
	return s.failure
}

func (s *Server) accept() {
	for {
		connection, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.mutex.Lock()
		if s.connections == nil {
			connection.Close()
		} else {
			s.connections[connection] = true
			s.serving.Go(func() { s.serve(connection) })
		}
		s.mutex.Unlock()
	}
}

func (s *Server) serve(connection net.Conn) {
	t := &Thread{connection: connection, in: bufio.NewReader(connection), answer: s.answerOrEnd}
	hello := t.receiveWords(4)
	s.mutex.Lock()
	if s.processes[hello[0]] == nil {
		s.processes[hello[0]] = &Process{ID: int(hello[0]), dlopen: hello[2], dlsym: hello[3]}
	}
	t.Process, t.Scratch = s.processes[hello[0]], hello[1]
	s.mutex.Unlock()
	t.awaitResult()
	if t.AtEnd != nil {
		t.AtEnd()
	}
	s.mutex.Lock()
	delete(s.connections, connection)
	s.mutex.Unlock()
	connection.Close()
}

// answerOrEnd keeps an answer's error, unless that only follows from the process's end.
func (s *Server) answerOrEnd(c *Call) {
	result, err := s.answer(c)
	if err == nil {
		c.command(commandReturn, result)
		return
	}
	s.mutex.Lock()
	if s.failure == nil && !errors.Is(c.Err(), ErrGone) {
		s.failure = err
	}
	s.mutex.Unlock()
	c.command(commandExit, 0)
}
