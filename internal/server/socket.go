package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"kerf/internal/base/blame"
)

// Socket is a server that has its place.
type Socket struct {
	listener *net.UnixListener
	lock     *os.File
	// closed ends with Close, and the connections with it. `kerf serve --stop` waits for that.
	closed context.Context
	close  context.CancelFunc
}

// Listen takes this user's socket, which no one else may use.
func Listen() (*Socket, error) {
	path, err := filepath.Abs(SocketPath())
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("making the socket's folder: %w (KERF_SOCKET moves it)", err)
	}
	if dir, err := os.Lstat(filepath.Dir(path)); err != nil || os.Getenv("KERF_SOCKET") == "" && (!dir.IsDir() || !isOurs(dir)) {
		return nil, fmt.Errorf("%s is a link or another user's: remove it, or set KERF_SOCKET", filepath.Dir(path))
	}
	lock, err := os.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	s := &Socket{lock: lock}
	if err := s.bind(path); err != nil {
		lock.Close()
		return nil, err
	}
	s.closed, s.close = context.WithCancel(context.Background())
	return s, nil
}

func (s *Socket) bind(path string) (err error) {
	if syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		return blame.Input.Errorf("a server is already running on %s: `kerf serve --stop` ends it", path)
	}
	if old, err := os.Lstat(path); err == nil && (old.Mode().Type() != os.ModeSocket || !isOurs(old)) {
		return fmt.Errorf("%s is no socket of yours: remove it, or set KERF_SOCKET", path)
	}
	_ = os.Remove(path) // left by a server that was killed
	defer syscall.Umask(syscall.Umask(0o177))
	if s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path}); err != nil {
		return fmt.Errorf("%w (KERF_SOCKET moves it, and must be under 108 bytes)", err)
	}
	return nil
}

// Close gives up the socket.
func (s *Socket) Close() {
	s.listener.Close()
	s.lock.Close()
	s.close()
}

// ServeSocket returns when the Server is stopped, or after idle without a request.
func (s *Server) ServeSocket(socket *Socket, idle time.Duration) {
	go func() {
		for {
			client, err := socket.listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				go s.serveClient(socket, client)
			} else {
				time.Sleep(10 * time.Millisecond) // out of descriptors, until some client has been served
			}
		}
	}()
	s.work(idle)
	socket.listener.Close()
	s.declineQueued()
}

// serveClient cancels a client's requests when it disconnects.
func (s *Server) serveClient(socket *Socket, client *net.UnixConn) {
	defer client.Close()
	defer context.AfterFunc(socket.closed, func() { client.Close() })()
	if !sameUser(client) {
		return
	}
	from := bufio.NewReader(client)
	start, _ := from.Peek(len(earlyStop)) // if that fails, so does the first message
	if string(start) == earlyStop {
		s.stop()
		<-socket.closed.Done()
		return
	} else if bytes.HasPrefix(start, []byte{0}) {
		return // a command of a release without JSON-RPC, which will now run it by itself
	}
	c := s.connect(from, client)
	// A client that no longer reads must not keep the Server from stopping.
	context.AfterFunc(c.ctx, func() { _ = client.SetWriteDeadline(time.Now().Add(time.Second)) })
	c.read()
	c.leave()
	c.unanswered.Wait()
}
