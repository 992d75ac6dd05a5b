package compile

import (
	"fmt"
	"os"
	"sync"
	"time"

	"kerf/internal/device/nvidia/nvrtc"

	"golang.org/x/sys/unix"
)

// headStart is a compile that begins before its source is known. NVRTC reads its
// own declarations and the toolkit's headers, a quarter of a small kernel's
// compile and most of one that uses CUB. It then waits to open an included file,
// on which this process holds a lease: it refuses a pipe.
type headStart struct {
	key string

	mutex sync.Mutex
	file  *os.File // nil once it has been given up
	out   nvrtcOutput
	done  chan struct{}
}

// beginHeadStart returns nil where the file system has no leases.
func beginHeadStart(r *request, dir string, compile func(nvrtc.Program) nvrtcOutput) *headStart {
	h := &headStart{key: r.headKey(), file: leasedFile(dir), done: make(chan struct{})}
	if h.file == nil {
		return nil
	}
	go func(file *os.File) {
		defer close(h.done)
		for file != nil {
			program, started := r.Program, time.Now()
			program.Source += fmt.Sprintf("#include \"/proc/self/fd/%d\"\n#ifndef KERF_WHOLE\n#error\n#endif\n", file.Fd())
			h.out = compile(program)
			h.mutex.Lock()
			file.Close()
			// The kernel ends a lease that is kept waiting, by default after 45 s.
			file = nil
			if h.file != nil && time.Since(started) > 10*time.Second {
				file = leasedFile(dir)
			}
			h.file = file
			h.mutex.Unlock()
		}
	}(h.file)
	return h
}

func leasedFile(dir string) *os.File {
	file, err := os.CreateTemp(dir, "source-")
	if err != nil {
		return nil
	}
	_ = os.Remove(file.Name()) // it goes with the folder otherwise
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		file.Close()
		return nil
	}
	return file
}

// finish gives the compile its source if r is the request that it was begun for,
// and ends it otherwise. Only an output that is OK means anything.
func (h *headStart) finish(r *request) nvrtcOutput {
	h.mutex.Lock()
	if h.file != nil {
		if r.Body != "" && r.headKey() == h.key {
			_, _ = h.file.WriteString(r.Body + "#define KERF_WHOLE\n")
		}
		_, _ = unix.FcntlInt(h.file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
		h.file = nil
	}
	h.mutex.Unlock()
	<-h.done
	return h.out
}

// headKey is equal for requests that differ only in their Body.
func (r *request) headKey() string { return hash(r.Path, r.Dir, r.Program) }
