package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"

	"golang.org/x/sys/unix"
)

// DefaultPipes starts the paths that QuickRunCUDA's clients know.
const DefaultPipes = "/tmp/quickruncuda"

const (
	largestCommand = 64 << 20
	// pollInterval is how soon a wait notices that the server must end.
	pollInterval = 50 * time.Millisecond
	// quietLimit ends a command whose writer keeps the pipe open.
	quietLimit = time.Second
	// grace is how long a command runs on after another has arrived, which shows that its client has left.
	grace = 2 * time.Second
)

// Pipes speaks QuickRunCUDA's protocol: a client writes a command to one named
// pipe and closes it, then reads the answer from the other until its end.
type Pipes struct {
	commands, answers pipe
	// reading and writing are descriptors, or -1. One is always open for reading, so that no command is lost.
	reading, writing int
}

// pipe is a named pipe, held by a descriptor so that replacing its path gains nobody anything.
type pipe struct {
	path   string
	handle int
}

func makePipe(path string) (pipe, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil && err != unix.EEXIST {
		return pipe{}, fmt.Errorf("making %s: %w", path, err)
	}
	handle, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return pipe{}, fmt.Errorf("opening %s: %w", path, err)
	}
	p := pipe{path, handle}
	var info unix.Stat_t
	switch err = unix.Fstat(handle, &info); {
	case err != nil:
	case info.Mode&unix.S_IFMT == unix.S_IFLNK || info.Nlink > 1:
		err = errors.New("it is a link")
	case int(info.Uid) != os.Geteuid():
		err = errors.New("another user owns it")
	case info.Mode&unix.S_IFMT != unix.S_IFIFO:
		err = errors.New("it is not a named pipe")
	default:
		// One that an earlier server left is kept, since a client may be opening it already.
		err = unix.Chmod(p.held(), 0o600)
	}
	if err != nil {
		unix.Close(handle)
		return pipe{}, fmt.Errorf("refusing %s, because %w: whoever writes to it runs code as you. Remove it, or choose others with --pipes", path, err)
	}
	return p, nil
}

func (p pipe) held() string { return fmt.Sprint("/proc/self/fd/", p.handle) }

// open returns -1 if it fails, as it does for writing while there is no reader.
func (p pipe) open(mode int) int {
	fd, err := unix.Open(p.held(), mode|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	return fd
}

// OpenPipes makes prefix_cmd and prefix_resp, for their owner alone.
func OpenPipes(prefix string) (*Pipes, error) {
	commands, err := makePipe(prefix + "_cmd")
	if err != nil {
		return nil, err
	}
	if fd := commands.open(unix.O_WRONLY); fd >= 0 {
		unix.Close(fd)
		unix.Close(commands.handle)
		return nil, blame.Input.Errorf("another server is reading %s: stop it, or choose other pipes with --pipes", commands.path)
	}
	answers, err := makePipe(prefix + "_resp")
	if err != nil {
		unix.Close(commands.handle)
		return nil, errors.Join(err, os.Remove(commands.path))
	}
	p := &Pipes{commands, answers, commands.open(unix.O_RDONLY), -1}
	if p.reading < 0 {
		p.Close()
		return nil, fmt.Errorf("%s cannot be opened", commands.path)
	}
	return p, nil
}

// Close removes the pipes.
func (p *Pipes) Close() {
	for _, named := range []pipe{p.commands, p.answers} {
		_ = os.Remove(named.path) // someone may have already
	}
	for _, fd := range []int{p.commands.handle, p.answers.handle, p.reading, p.writing} {
		unix.Close(fd)
	}
}

// Serve answers commands until "exit", or until ctx ends.
func (p *Pipes) Serve(ctx context.Context, answer func(ctx context.Context, command string) []byte, workers Workers) error {
	for ctx.Err() == nil {
		command, err := p.read(ctx)
		switch {
		case errors.Is(err, errTooLong):
			p.reply(ctx, []byte("kerf: "+err.Error()+"\n"))
		case err != nil:
			return err
		case strings.TrimSpace(command) == "exit":
			return nil
		case command != "":
			p.reply(ctx, p.run(ctx, command, answer, workers))
			rest(workers)
		}
	}
	return nil
}

// wait reports which of the events came within the time, for each descriptor.
func wait(limit time.Duration, fds ...unix.PollFd) []unix.PollFd {
	timeout := unix.NsecToTimespec(int64(limit))
	for {
		if _, err := unix.Ppoll(fds, &timeout, nil); err != unix.EINTR {
			return fds
		}
	}
}

func (p *Pipes) input() unix.PollFd { return unix.PollFd{Fd: int32(p.reading), Events: unix.POLLIN} }

// hasCommand reports whether another command is there, or comes within the time.
func (p *Pipes) hasCommand(limit time.Duration) bool {
	events := wait(limit, p.input())[0].Revents
	if events == unix.POLLHUP {
		time.Sleep(limit) // a writer came and went, and the poll would return at once from now on
	}
	return events&unix.POLLIN != 0
}

var errTooLong = fmt.Errorf("the command is longer than %d MiB", largestCommand>>20)

func (p *Pipes) read(ctx context.Context) (string, error) {
	var command []byte
	var chunk [16 << 10]byte
	for last := time.Now(); ctx.Err() == nil && (len(command) == 0 || time.Since(last) < quietLimit); {
		if wait(pollInterval, p.input())[0].Revents == 0 {
			continue
		}
		n, err := unix.Read(p.reading, chunk[:])
		if n == 0 {
			break
		} else if err != nil && err != unix.EAGAIN && err != unix.EINTR {
			return "", fmt.Errorf("reading %s: %w", p.commands.path, err)
		}
		last = time.Now()
		if n > 0 && len(command) <= largestCommand {
			command = append(command, chunk[:n]...)
		}
	}
	// Only a fresh descriptor waits for the next writer.
	next := p.commands.open(unix.O_RDONLY)
	if next < 0 {
		return "", fmt.Errorf("%s cannot be opened again", p.commands.path)
	}
	unix.Close(p.reading)
	p.reading = next
	if len(command) > largestCommand {
		return "", errTooLong
	}
	return string(command), nil
}

// run cancels a command that is still running well after the next one has come.
func (p *Pipes) run(ctx context.Context, command string, answer func(context.Context, string) []byte, workers Workers) []byte {
	ctx, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	watcher := time.AfterFunc(grace, func() {
		defer close(watched)
		for ctx.Err() == nil && !p.hasCommand(pollInterval) {
		}
		cancel()
	})
	var text []byte
	if err := survive(func() { text = answer(ctx, command) }, workers); err != nil {
		text = fmt.Appendln(nil, "kerf:", err)
	}
	cancel()
	if !watcher.Stop() {
		<-watched
	}
	return text
}

// reply gives up when another command comes: this one's client has then left,
// and whoever reads next wants that one's answer.
func (p *Pipes) reply(ctx context.Context, text []byte) {
	for pause := 50 * time.Microsecond; p.writing < 0; pause = min(2*pause, 5*time.Millisecond) {
		p.writing = p.answers.open(unix.O_WRONLY)
		if p.writing < 0 && (p.hasCommand(pause) || ctx.Err() != nil) {
			return
		}
	}
	// A client writes before it reads, so a reader that is there for the next command has been seen by now.
	if p.hasCommand(0) {
		return
	}
	// What a client leaves unread vanishes only once this end is closed too, so that should be at once.
	const roomiest = 1 << 20
	_, _ = unix.FcntlInt(uintptr(p.writing), unix.F_SETPIPE_SZ, min(len(text), roomiest))
	for len(text) > 0 && ctx.Err() == nil && !p.hasCommand(0) {
		n, err := unix.Write(p.writing, text)
		if err == nil {
			text = text[n:]
		} else if err != unix.EAGAIN && err != unix.EINTR {
			break
		} else {
			wait(pollInterval, unix.PollFd{Fd: int32(p.writing), Events: unix.POLLOUT})
		}
	}
	unix.Close(p.writing)
	p.writing = -1
}

// word is one of a command. QuickRunCUDA knows no escapes and no double quotes, so a shell's rules would change its commands.
var word = lazy.Regexp(`'([^']*)('?)|[^\s\v]+`)

// Split cuts a command at white space. A word that starts with ' runs to the next one.
func Split(command string) (words []string, err error) {
	for _, match := range word().FindAllStringSubmatch(command, -1) {
		switch {
		case match[0][0] != '\'':
			words = append(words, match[0])
		case match[2] == "":
			return nil, blame.Input.Errorf("the command has a ' that is not closed")
		default:
			words = append(words, match[1])
		}
	}
	return words, nil
}
