package executor

import (
	"context"
	"os"
	"runtime"
	"time"

	"kerf/internal/base/worker"

	"golang.org/x/sys/unix"
)

// connection carries requests to a trialWorker, as a *worker.Process does.
type connection interface {
	Exchange(ctx context.Context, timeout time.Duration, reply any, requests ...any) error
	Kill()
}

// local is a trialWorker on a thread of this process. Nothing can end a kernel that it runs, but the process's own end.
type local struct {
	requests chan *request
	replies  chan *reply
}

func startLocal() *local {
	l := &local{make(chan *request, 2*MostQueued), make(chan *reply, 2*MostQueued)}
	go func() {
		runtime.LockOSThread()
		var w trialWorker
		for r := range l.requests {
			l.replies <- w.answer(r)
		}
	}()
	return l
}

func (l *local) Exchange(ctx context.Context, timeout time.Duration, answer any, requests ...any) error {
	for _, r := range requests {
		l.requests <- r.(*request)
	}
	select {
	case r := <-l.replies:
		*answer.(*reply) = *r
		return nil
	case <-time.After(timeout):
		return worker.ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *local) Kill() {}

// OwnOutput returns stdout and stderr under other descriptors, since an InProcess Executor
// takes 1 and 2 to collect what kernels print.
func OwnOutput() (stdout, stderr *os.File) {
	copyOf := func(file *os.File) *os.File {
		fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return file // it is closed, and has no output to lose
		}
		return os.NewFile(uintptr(fd), file.Name())
	}
	return copyOf(os.Stdout), copyOf(os.Stderr)
}
