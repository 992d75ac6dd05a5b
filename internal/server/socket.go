package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/device/deny"
)

// Handler runs commands, one at a time, in the caller's folder and environment, and under its umask.
type Handler interface {
	// Decline says why the command would not give its usual results here, or returns "".
	Decline() string
	Run(ctx context.Context, call Call, stdout, stderr io.Writer) (status int)
	Workers
}

// Workers is what a server keeps running from one command to the next.
type Workers interface {
	// Rest follows each command, when the caller has its answer.
	Rest()
	// Reset follows a panic, and discards whatever that may have left in a bad state.
	Reset()
}

// Socket is a server that has its place.
type Socket struct {
	listener *net.UnixListener
	lock     *os.File
	env      []string // its own

	mutex    sync.Mutex
	stoppers []*net.UnixConn // of `kerf serve --stop`, waiting for Close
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
	s := &Socket{lock: lock, env: os.Environ()}
	if err := s.bind(path); err != nil {
		lock.Close()
		return nil, err
	}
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
	for _, connection := range s.stoppers {
		connection.Close()
	}
}

// request is a Call that waits for its turn.
type request struct {
	Call
	ctx        context.Context // ends with the connection
	connection *net.UnixConn
}

// Serve returns when ctx ends, when asked to stop, or after idle without a command.
func (s *Socket) Serve(ctx context.Context, idle time.Duration, handler Handler) {
	ctx, stop := context.WithCancel(ctx)
	var receivers sync.WaitGroup
	defer receivers.Wait()
	defer s.listener.Close()
	defer stop()
	requests := make(chan request)
	receivers.Go(func() {
		for {
			connection, err := s.listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				receivers.Go(func() { s.receive(ctx, connection, requests, stop) })
			} else {
				time.Sleep(10 * time.Millisecond) // out of descriptors, until some client has been served
			}
		}
	})
	for {
		select {
		case r := <-requests:
			s.answer(r, handler)
		case <-time.After(idle):
			return
		case <-ctx.Done():
			return
		}
	}
}

// receive reads a Call and queues it, then watches for the client to leave.
func (s *Socket) receive(ctx context.Context, connection *net.UnixConn, requests chan<- request, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() {
		_ = connection.SetReadDeadline(time.Now())
		_ = connection.SetWriteDeadline(time.Now().Add(time.Second))
	})
	from := bufio.NewReader(connection)
	call, err := readCall(from)
	if !sameUser(connection) {
		err = errors.New("it is another user's")
	} else if err == nil && driverVariables(call.Env) != driverVariables(s.env) {
		err = errors.New("it has other CUDA_* or LD_* variables")
	}
	if err == errStop {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.stoppers = append(s.stoppers, connection)
		stop()
		return
	} else if err != nil {
		decline(connection, err.Error())
		return
	}
	go func() {
		_, _ = from.ReadByte() // a client says nothing more
		cancel()
	}()
	select {
	case requests <- request{call, ctx, connection}:
		<-ctx.Done()
	case <-ctx.Done():
		connection.Close()
	}
}

var errStop = errors.New("stop")

func readCall(from *bufio.Reader) (call Call, err error) {
	kind, data, err := readFrame(from)
	if err == nil && kind == frameStop {
		return call, errStop
	} else if err == nil && (kind != frameBuild || data != build()) {
		return call, errors.New("it is another version of kerf")
	}
	for err == nil && kind != frameTerminal {
		switch kind, data, err = readFrame(from); kind {
		case frameArgs:
			call.Args = splitList(data)
		case frameEnv:
			call.Env = splitList(data)
		case frameDir:
			call.Dir = data
		case frameUmask:
			call.Umask, err = strconv.Atoi(data)
		case frameColour:
			call.Colour = data == "true"
		case frameTerminal:
			call.Terminal = data == "true"
		}
	}
	if err == nil && len(call.Args) == 0 {
		err = errors.New("it got no command")
	}
	return call, err
}

func decline(connection *net.UnixConn, reason string) {
	_, _ = connection.Write(appendFrame(nil, frameDecline, reason))
	connection.Close()
}

func (s *Socket) answer(r request, handler Handler) {
	defer s.become(s.env, "/")
	defer syscall.Umask(syscall.Umask(r.Umask))
	if err := s.become(r.Env, r.Dir); err != nil {
		decline(r.connection, "it cannot enter "+r.Dir)
		return
	}
	var reason string
	if err := survive(func() { reason = handler.Decline() }, handler); err != nil {
		reason = err.Error()
	}
	if reason != "" {
		decline(r.connection, reason)
		return
	}
	// A write fails only if the client has left, and that cancels r.ctx.
	_, _ = r.connection.Write(appendFrame(nil, frameAccept, ""))
	stdout, stderr := frameWriter{r.connection, frameStdout}, frameWriter{r.connection, frameStderr}
	var status int
	if err := survive(func() { status = handler.Run(r.ctx, r.Call, stdout, stderr) }, handler); err != nil {
		fmt.Fprintln(stderr, "kerf:", err)
		status = int(blame.Environment)
	}
	_, _ = r.connection.Write(appendFrame(nil, frameExit, strconv.Itoa(status)))
	r.connection.Close()
	rest(handler)
}

// become gives this process a caller's folder and environment. What the server denies stays denied.
func (s *Socket) become(env []string, dir string) error {
	want := parseEnv(env)
	if own := parseEnv(s.env)[deny.Variable]; own != "" && own != want[deny.Variable] {
		want[deny.Variable] = own + "," + want[deny.Variable]
	}
	// Only the differences, since C's setenv never frees.
	for name := range parseEnv(os.Environ()) {
		if _, wanted := want[name]; !wanted {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range want {
		if old, set := os.LookupEnv(name); !set || old != value {
			_ = os.Setenv(name, value)
		}
	}
	return os.Chdir(dir)
}

func parseEnv(env []string) map[string]string {
	variables := make(map[string]string, len(env))
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	return variables
}
