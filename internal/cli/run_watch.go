package cli

import (
	"context"
	"fmt"
	"io"

	"kerf/internal/cli/watch"
	"kerf/internal/engine"
	"kerf/internal/engine/event"
	"kerf/internal/result/report"
)

// watch runs again after each save, until ctx ends or stdout fails.
func (c *console) watch(ctx context.Context, f *runFlags, request engine.RunRequest) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var history report.History
	var historyTo io.Writer = c.stdout
	if f.json || f.format == quickRunFormat {
		historyTo = c.stderr
	}
	c.engine.AnticipateEdits()
	request.ReportReads = true
	watch.Repeat(ctx, func(ctx context.Context, reads func(...string)) {
		defer c.engine.Rest(c.showNotes)
		results, err := c.runOnce(ctx, f, c.runnerThatTells(reads), request)
		if ctx.Err() != nil {
			return
		}
		if err != nil && err != errNotPassed {
			fmt.Fprintln(c.errors, "kerf:", err)
		}
		history.Add(historyTo, results)
		if c.stdout.err != nil {
			stop()
			return
		}
		fmt.Fprintln(c.stderr, "watching for a save; Ctrl-C ends")
	})
	return c.stdout.err
}

// runnerThatTells is the Engine's Run, with its Read events going to reads.
func (c *console) runnerThatTells(reads func(...string)) runner {
	return func(ctx context.Context, request engine.RunRequest, listen event.Listener) (*engine.Reply, error) {
		return c.engine.Run(ctx, request, func(e event.Event) {
			if read, is := e.(event.Read); is {
				reads(read.Paths...)
			} else {
				listen(e)
			}
		})
	}
}
