package slurm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/outfile"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
)

// Tuning is a request that a cluster is to carry out.
type Tuning struct {
	experiment.Request
	Search tune.Search
	Shards int
	// Command is the program with its flags, but for --shard, --out and the spec.
	Command []string
	GPUs    int      // for each task, unless Options ask for some
	Options []string // of sbatch
}

type submission struct {
	Tuning
	*folder
	listen    event.Listener
	inspector tune.Inspector
}

// Run submits the shards that are not finished, merges all into Out, and has the finalists timed on one card.
// It returns what results there are, with an error too. If ctx ends, it cancels the jobs.
func (t Tuning) Run(ctx context.Context, listen event.Listener) (*result.File, error) {
	f, err := openFolder(t.Spec.Workspace, t.Out, t.Shards)
	if err != nil {
		return nil, err
	}
	defer f.latest.Close()
	c := &submission{t, f, listen, tune.Inspector{Request: t.Request, Search: t.Search}}
	if err := c.resume(ctx); err != nil {
		return nil, err
	}
	unfinished := c.runShards(ctx)
	if _, named := errors.AsType[*unfinishedError](unfinished); unfinished != nil && !named {
		return nil, unfinished
	}
	var paths []string
	for shard := range t.Shards {
		if c.look(shard).header != nil {
			paths = append(paths, c.file(shard, "jsonl"))
		}
	}
	if paths == nil {
		return nil, unfinished
	}
	merged, _, err := result.Merge(c.workspace, paths, t.Out, false)
	if err != nil || unfinished != nil || merged.Decided() {
		return merged, errors.Join(unfinished, err)
	}
	return c.runFinal(ctx, merged)
}

// resume deals with what an earlier command left, before anything is submitted.
func (c *submission) resume(ctx context.Context) error {
	if info, err := c.workspace.Stat(c.Out); err == nil && !info.Mode().IsRegular() {
		return blame.Input.Errorf("--out %s: with --slurm it must be a plain file", c.Out)
	} else if err == nil && info.Size() > 0 {
		earlier, err := result.Read(c.workspace, c.Out)
		if err != nil {
			return blame.Input.Errorf("%v, and --out would overwrite it: name another file", err)
		} else if _, err := c.inspector.Finished(c.Out, earlier.Header); err != nil && !c.Fresh {
			return err
		}
	}
	if err := c.clearShards(false); err != nil && !c.Fresh {
		return err
	}
	if a := c.remembered(); a != "" {
		c.listen(event.Note{Text: "an earlier command left job " + a.id() + " in Slurm's care, so that comes first"})
		if c.Fresh {
			_ = a.cancel(c.workspace) // it may be long gone
		}
		if _, err := c.follow(ctx, a); err != nil {
			return err
		}
	}
	if !c.Fresh {
		return nil
	}
	if err := os.Truncate(c.workspace.Locate(c.Out), 0); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return c.clearShards(true)
}

func (c *submission) missing() (shards []int, err error) {
	for shard := range c.Shards {
		s, finished := c.look(shard), false
		err = s.err
		if s.header != nil {
			finished, err = c.inspector.Finished(c.file(shard, "jsonl"), *s.header)
		}
		if err != nil {
			return nil, err
		} else if !finished {
			shards = append(shards, shard)
		}
	}
	return shards, nil
}

// unfinishedError names the shards that ended too soon.
type unfinishedError struct{ error }

func (c *submission) runShards(ctx context.Context) error {
	shards, err := c.missing()
	if err != nil || shards == nil {
		return err
	}
	const index = `"$SLURM_ARRAY_TASK_ID"`
	own := func(extension string) string { return quote(c.dir+"/") + index + quote(c.suffix(extension)) }
	flags := fmt.Sprintf("--shard=%s/%d --out=%s", index, c.Shards, own("jsonl"))
	tasks, err := c.runScript(ctx, fmt.Sprintf("shard %s of %d", ranges(shards), c.Shards), "shard.sh", flags, own("log"), shards)
	if err != nil {
		return err
	}
	err = awaitFile(ctx, func() (bool, error) {
		shards, err = c.missing()
		return !slices.ContainsFunc(shards, func(shard int) bool { return tasks[shard].state == "COMPLETED" && c.look(shard).header != nil }), err
	})
	if err != nil || shards == nil {
		return err
	}
	const shown = 8
	var text strings.Builder
	for _, shard := range shards[:min(len(shards), shown)] {
		fmt.Fprintf(&text, "\n  shard %d/%d: %s", shard, c.Shards, c.describeEnd(tasks[shard], c.file(shard, "log")))
	}
	return &unfinishedError{fmt.Errorf("%s of %d did not finish (%s); the same command runs only what is missing%s", human.Of(len(shards), "shard"), c.Shards, ranges(shards), &text)}
}

// awaitFile waits for a file that a task has written to show here, which on a network file system can take a minute.
func awaitFile(ctx context.Context, shows func() (bool, error)) error {
	for end := time.Now().Add(time.Minute); ; {
		if done, err := shows(); done || err != nil || time.Now().After(end) {
			return err
		} else if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (c *submission) runFinal(ctx context.Context, merged *result.File) (*result.File, error) {
	answer, log := c.path("final.json"), c.path("final.log")
	if err := os.Remove(c.workspace.Locate(answer)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return merged, err
	}
	tasks, err := c.runScript(ctx, "the finalists", "final.sh", "--finalists --json --out="+quote(c.Out)+" >"+quote(answer), quote(log), []int{0})
	var report result.Report
	if err == nil {
		err = awaitFile(ctx, func() (bool, error) {
			text, _ := os.ReadFile(c.workspace.Locate(answer)) // without it the report stays empty
			return json.Unmarshal(text, &report) == nil || tasks[0].state != "COMPLETED", nil
		})
	}
	if err != nil {
		return merged, err
	} else if report.Results == nil || report.Error != "" {
		return merged, fmt.Errorf("the finalists were not timed again: %s; the same command runs only that", c.describeEnd(tasks[0], log))
	}
	return &result.File{Header: merged.Header, Results: report.Results}, nil
}

// runScript writes a script, submits it and waits. flags and log are in the shell's own words.
func (c *submission) runScript(ctx context.Context, what, name, flags, log string, indexes []int) (map[int]task, error) {
	here, script := c.workspace.Abs("."), c.workspace.Abs(c.path(name))
	text := fmt.Sprintf("#!/bin/sh\ncd %s || exit\nexec >%s 2>&1\nexec %s %s -- %s\n", quote(here), log, quote(c.Command...), flags, quote(cmp.Or(c.Bundle, c.Spec.Path)))
	if err := errors.Join(outfile.Write(c.workspace, script, []byte(text)), ctx.Err()); err != nil {
		return nil, err
	}
	a, err := submit(c.workspace, script, indexes, withGPUs(c.Options, c.GPUs))
	if err != nil {
		return nil, err
	}
	c.listen(event.Note{Text: fmt.Sprintf("submitted %s as job %s", what, a.id())})
	if err := c.remember(a); err != nil {
		return nil, errors.Join(err, a.cancel(c.workspace))
	}
	return c.follow(ctx, a)
}
