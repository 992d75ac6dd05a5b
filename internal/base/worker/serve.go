package worker

import (
	"encoding/gob"
	"os"
	"runtime/debug"
	"syscall"
)

// MostAhead requests may be sent while the worker is busy with another.
const MostAhead = 3

// Role reports whether this process is a worker of this role, and its arguments if so.
func Role(role string) (args []string, ok bool) {
	if len(os.Args) < 2 || os.Args[1] != rolePrefix+role {
		return nil, false
	}
	return os.Args[2:], true
}

// Serve answers requests on the calling goroutine, and never returns. When the
// parent goes away, even in the middle of a request, it removes the scratch
// folder, if any, and kills the worker's process group.
func Serve[Request, Reply any](scratch string, answer func(*Request) Reply) {
	const requestsFD, repliesFD = 3, 4
	syscall.CloseOnExec(requestsFD)
	syscall.CloseOnExec(repliesFD)
	_ = os.WriteFile("/proc/self/comm", []byte("kerf"), 0) // for ps, which would show "exe"
	_ = debug.SetCrashOutput(os.Stderr, debug.CrashOptions{})
	exit := func() {
		if scratch != "" {
			_ = os.RemoveAll(scratch)
		}
		if syscall.Getpgrp() == os.Getpid() {
			_ = syscall.Kill(0, syscall.SIGKILL)
		}
		os.Exit(1)
	}
	// The channel has room for the requests that were sent ahead, so the reader sees the parent exit even while an earlier one hangs.
	requests := make(chan *Request, MostAhead)
	go func() {
		for decoder := gob.NewDecoder(os.NewFile(requestsFD, "requests")); ; {
			request := new(Request)
			if decoder.Decode(request) != nil {
				exit()
			}
			requests <- request
		}
	}()
	encoder := gob.NewEncoder(os.NewFile(repliesFD, "replies"))
	for request := range requests {
		if encoder.Encode(answer(request)) != nil {
			exit()
		}
	}
}
