package server

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
)

// Workers is what a server keeps running from one command to the next.
type Workers interface {
	// Rest follows each command, when the caller has its answer.
	Rest()
	// Reset follows a panic, and discards whatever that may have left in a bad state.
	Reset()
}

// survive runs one step of a command. A panic becomes an error, and the workers are reset.
func survive(step func(), workers Workers) error {
	err := catch(step)
	if err != nil {
		workers.Reset()
		runtime.GC() // closes the files that the step left open, which frees their locks
	}
	return err
}

func rest(workers Workers) {
	_ = survive(workers.Rest, workers) // no caller is waiting, and catch has logged it
}

func catch(step func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "kerf: panic: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("a bug in kerf ended this command: %v (the server goes on, and its stderr has the details)", cause)
		}
	}()
	step()
	return nil
}
