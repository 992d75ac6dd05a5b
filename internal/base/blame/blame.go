// Package blame says whose fault an error is, which decides the exit status, and where in a file the fault lies.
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

var partyNames = map[Party]string{Kernel: "kernel", Input: "input", Environment: "environment"}

// MarshalText gives the Party's name in JSON.
func (p Party) MarshalText() ([]byte, error) { return []byte(partyNames[p]), nil }

// UnmarshalText takes a name that it does not know for the Environment's.
func (p *Party) UnmarshalText(name []byte) error {
	*p = Environment
	for party, known := range partyNames {
		if known == string(name) {
			*p = party
		}
	}
	return nil
}

// Error is an error with a Party. Its exported fields are plain, so that it can leave a process.
type Error struct {
	Message string `json:"message"`
	Party   Party  `json:"party"`
	// File and Line say where the fault lies, if that is known. Line is 0 for a whole file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Cause is the message of the innermost error, if that says something else than Message.
	Cause string `json:"cause,omitempty"`

	wrapped error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.wrapped }

// Errorf returns an error that is this party's fault. As in fmt.Errorf, %w keeps a cause.
func (p Party) Errorf(format string, args ...any) error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Party: p, Message: formatted.Error(), wrapped: errors.Unwrap(formatted)}
}

// At returns an error whose message starts with its place: "file:line: ", or "file: " if line is 0.
func (p Party) At(file string, line int, format string, args ...any) error {
	place := file
	if line > 0 {
		place = fmt.Sprintf("%s:%d", file, line)
	}
	formatted := fmt.Errorf(format, args...)
	return &Error{Party: p, Message: place + ": " + formatted.Error(), File: file, Line: line, wrapped: errors.Unwrap(formatted)}
}

// Of returns err's Party. An error that names none is the environment's.
func Of(err error) Party {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Party
	}
	return Environment
}

// Describe flattens any error into one Error: the whole message, the outermost Party and place, and the innermost cause.
func Describe(err error) *Error {
	flat := &Error{Message: err.Error(), Party: Of(err), wrapped: err}
	for link := err; link != nil; link = firstWrapped(link) {
		flat.Cause = link.Error()
		if e, is := link.(*Error); is && e.Cause != "" {
			flat.Cause = e.Cause
		}
		if e, is := link.(*Error); is && flat.File == "" {
			flat.File, flat.Line = e.File, e.Line
		}
	}
	if flat.Cause == flat.Message {
		flat.Cause = ""
	}
	return flat
}

func firstWrapped(err error) error {
	if joined, is := err.(interface{ Unwrap() []error }); is {
		return joined.Unwrap()[0]
	}
	return errors.Unwrap(err)
}
