package server

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ServeStream serves one client. It returns once the input has ended and every request has its response,
// or else when the output breaks or the Server is stopped.
func (s *Server) ServeStream(from io.Reader, to io.Writer) {
	client := s.connect(io.MultiReader(from, strings.NewReader("\n")), to) // the last line need not be ended
	context.AfterFunc(client.ctx, s.stop)
	go func() {
		client.read()
		client.unanswered.Wait()
		s.stop()
	}()
	s.work(math.MaxInt64)
	s.declineQueued()
}

// StopWhenUnread stops the Server once nothing reads a pipe, as when its client was killed. A trial that hangs writes nothing that would show that.
func (s *Server) StopWhenUnread(output *os.File) {
	watched := []unix.PollFd{{Fd: int32(output.Fd())}}
	go func() {
		for {
			if _, err := unix.Poll(watched, -1); err != unix.EINTR {
				break
			}
		}
		if watched[0].Revents&unix.POLLERR != 0 {
			s.stop()
		}
	}()
}

// declineQueued answers the calls that a stopped Server will not run.
func (s *Server) declineQueued() {
	for c := s.next(); c != nil; c = s.next() {
		c.client.finish(c, nil, s.whyNotStarted())
	}
}

// TakeStdout returns the process's standard output under another descriptor, and points descriptor 1 at standard error.
// So nothing that a library prints, and no path such as /dev/stdout, can get among the messages.
func TakeStdout() (*os.File, error) {
	fd, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.Dup3(unix.Stderr, unix.Stdout, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("taking over stdout: %w", err)
	}
	return os.NewFile(uintptr(fd), "stdout"), nil
}
