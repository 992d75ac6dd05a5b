package cli

import (
	"cmp"
	"fmt"
	"io"

	"kerf/internal/base/outfile"
	"kerf/internal/engine"
	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/result/report"
)

// console is where a command writes, with the Engine that it uses.
type console struct {
	engine   *engine.Engine
	stdout   *checkedOutput
	stderr   io.Writer
	errors   io.Writer // stderr, unless the caller cannot see that
	terminal bool      // of stderr
	colour   bool      // of stdout
	// piped is set for a command that came through QuickRunCUDA's pipes.
	piped bool
}

func (c *console) note(text string) { fmt.Fprintln(c.stderr, "note:", text) }

// showNotes is the Listener of a command that has no other events to show.
func (c *console) showNotes(e event.Event) {
	if note, is := e.(event.Note); is {
		c.note(note.Text)
	}
}

func (c *console) text(all, verbose bool) report.Text {
	return report.Text{To: c.stdout, All: all, Verbose: verbose, Colour: c.colour}
}

func (c *console) printJSON(value any) error { return result.NewEncoder(c.stdout).Encode(value) }

// conclude prints the JSON, if asked for, and returns the command's error. reply may be nil after an error.
func (c *console) conclude(asJSON bool, reply *engine.Reply, err error) error {
	if reply == nil {
		reply = &engine.Reply{Report: engine.FailedReport(err)}
	}
	if asJSON {
		err = cmp.Or(err, c.printJSON(reply.Report))
	}
	if err == nil && !reply.Passed {
		return errNotPassed
	}
	return err
}

// checkedOutput remembers the first write that failed, so that the code that prints need not check each one.
type checkedOutput struct {
	to  io.Writer
	err error
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	n, err := o.to.Write(data)
	o.err = cmp.Or(o.err, outfile.Failure("to stdout", err))
	if err != nil {
		return n, o.err
	}
	return n, nil
}
