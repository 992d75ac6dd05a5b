// Package blame says whose fault an error is, which decides the exit status.
package blame

import (
	"errors"
	"fmt"
)

// Party is who must act. Its value is the exit status.
type Party int

const (
	Kernel      Party = 1
	Input       Party = 2 // the command line, or a file that it names
	Environment Party = 3 // driver, compiler, memory, permission
)

// Error is an error with a Party. Its fields are plain so that it can leave a worker process.
type Error struct {
	Party   Party
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error that is this party's fault.
func (p Party) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

// Of returns err's Party. An error that names none is the environment's.
func Of(err error) Party {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Party
	}
	return Environment
}
