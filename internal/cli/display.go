package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/engine"
	"kerf/internal/engine/event"
	"kerf/internal/result"
	"kerf/internal/result/report"
)

// display shows what comes up while trials run: notes, and what kernels print, each text once.
type display struct {
	*console
	// printed gets what kernels print.
	printed  io.Writer
	progress *report.Progress // nil unless a command shows it
	shown    map[[sha256.Size]byte]bool

	started event.Started
	tried   []*result.Result
}

// newDisplay sends what kernels print to stderr if stdout is to hold data.
func (c *console) newDisplay(stdoutHoldsData bool) *display {
	d := &display{console: c, printed: c.stdout, shown: map[[sha256.Size]byte]bool{}}
	if stdoutHoldsData {
		d.printed = c.stderr
	}
	return d
}

func (d *display) listen(e event.Event) {
	switch e := e.(type) {
	case event.Note:
		d.progress.Clear()
		d.note(e.Text)
	case event.Started:
		d.started = e
	case event.Tried:
		d.tried = append(d.tried, e.Result)
		d.showPrinted(e.Result.Output)
	}
}

func (d *display) showPrinted(text string) {
	if text == "" {
		return
	}
	key := sha256.Sum256([]byte(text))
	if !d.shown[key] {
		d.shown[key] = true
		d.progress.Clear()
		fmt.Fprintln(d.printed, strings.TrimSuffix(text, "\n"))
	}
}

// listenWithProgress is listen for a command with many trials.
func (d *display) listenWithProgress(e event.Event) {
	d.listen(e)
	switch e := e.(type) {
	case event.Planned:
		d.progress.Clear()
		d.progress = report.NewProgress(d.stderr, d.terminal, e.Trials, e.Done)
	case event.Tried:
		d.progress.Step(e.Result.Status.Passed() || e.Result.Status == result.Unavailable)
	case event.Working:
		if d.progress == nil {
			d.progress = report.NewRemarks(d.stderr, d.terminal)
		}
		d.progress.Remark(e.Text)
	case event.Queued:
		if d.progress == nil {
			d.progress = report.NewProgress(d.stderr, d.terminal, e.Trials, e.Done)
		}
		d.progress.Set(e.Trials, e.Done, e.Failed, e.Tasks)
	}
}

// tableDisplay adds a heading, and each problem's table as it is finished.
type tableDisplay struct {
	*display
	json  bool
	table report.Text
}

func (c *console) newTableDisplay(json, all, verbose bool) tableDisplay {
	return tableDisplay{c.newDisplay(json), json, c.text(all, verbose)}
}

func (d tableDisplay) listen(e event.Event) {
	if !d.json {
		d.showTables(e)
	}
	if t, is := e.(event.Totals); is && d.table.Verbose {
		d.progress.Clear()
		fmt.Fprintf(d.stderr, "the card's time: %.2f s waiting for the compiler, %.2f making data and answers, %.2f checking, %.2f timing, %.2f other waiting\n",
			t.Compiling, t.Preparing, t.Checking, t.Timing, t.Waiting)
		fmt.Fprintf(d.stderr, "the compiler's time: %.2f s, added up over the cores\n", t.CompilerWork)
	}
	d.listenWithProgress(e)
}

func (d tableDisplay) showTables(e event.Event) {
	switch e := e.(type) {
	case event.Planned:
		d.heading(e.Problems, e.Trials)
	case event.Loaded:
		d.heading(e.Problems, e.Results)
	case event.Solved:
		d.progress.Clear()
		d.table.Problem(e.Results, e.Winner)
	}
}

func (d tableDisplay) heading(problems, trials int) {
	d.progress.Clear()
	fmt.Fprintf(d.stdout, "%s: %s", d.started.Title, human.Of(problems, "problem"))
	if trials > 0 {
		fmt.Fprintf(d.stdout, ", %s in all", human.Of(trials, "trial"))
	}
	fmt.Fprintln(d.stdout)
}

func (d tableDisplay) conclude(reply *engine.Reply, err error) error {
	d.progress.Clear()
	if !d.json {
		d.table.Winners(reply.Best)
		d.table.Overall(reply.Overall)
	}
	return d.console.conclude(d.json, reply, err)
}
