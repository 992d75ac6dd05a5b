package slurm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/outfile"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
)

// Tuning is a request that a cluster is to carry out.
type Tuning struct {
	tune.Request
	Shards int
	// Command is the program with its flags, but for --shard, --out and the spec.
	Command []string
	GPUs    int      // for each task, unless Options ask for some
	Options []string // of sbatch
}

// Observer follows a Tuning.
type Observer interface {
	// Progress has 0 trials until a shard has said how many it has.
	Progress(trials, done, failed int, tasks string)
	Note(text string)
}

type campaign struct {
	Tuning
	*folder
	observer  Observer
	inspector tune.Inspector
}

// Run submits the shards that are not finished, merges all into Out, and has the finalists timed on one card.
// It returns what results there are, with an error too. If ctx ends, it cancels the jobs.
func (t Tuning) Run(ctx context.Context, observer Observer) (*result.File, error) {
	f, err := openFolder(t.Out, t.Shards)
	if err != nil {
		return nil, err
	}
	defer f.latest.Close()
	c := &campaign{t, f, observer, tune.Inspector{Request: t.Request}}
	if err := c.takeUp(ctx); err != nil {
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
	merged, _, err := result.Merge(paths, t.Out, false)
	if err != nil || unfinished != nil || merged.Decided() {
		return merged, errors.Join(unfinished, err)
	}
	return c.runFinal(ctx, merged)
}

// takeUp deals with what an earlier command left, before anything is submitted.
func (c *campaign) takeUp(ctx context.Context) error {
	if info, err := os.Stat(c.Out); err == nil && !info.Mode().IsRegular() {
		return blame.Input.Errorf("--out %s: with --slurm it must be a plain file", c.Out)
	} else if err == nil && info.Size() > 0 {
		earlier, err := result.Read(c.Out)
		if err != nil {
			return blame.Input.Errorf("%v, and --out would overwrite it: name another file", err)
		} else if _, err := c.inspector.Finished(c.Out, earlier.Header); err != nil && !c.Fresh {
			return err
		}
	}
	if err := c.settle(false); err != nil && !c.Fresh {
		return err
	}
	if a := c.remembered(); a != "" {
		c.observer.Note("an earlier command left job " + a.id() + " in Slurm's care, so that comes first")
		if c.Fresh {
			_ = a.cancel() // it may be long gone
		}
		if _, err := c.follow(ctx, a); err != nil {
			return err
		}
	}
	if !c.Fresh {
		return nil
	}
	if err := os.Truncate(c.Out, 0); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return c.settle(true)
}

func (c *campaign) missing() (shards []int, err error) {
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

func (c *campaign) runShards(ctx context.Context) error {
	shards, err := c.missing()
	if err != nil || shards == nil {
		return err
	}
	const index = `"$SLURM_ARRAY_TASK_ID"`
	own := func(extension string) string { return quote(c.dir+"/") + index + quote(c.suffix(extension)) }
	flags := fmt.Sprintf("--shard=%s/%d --out=%s", index, c.Shards, own("jsonl"))
	tasks, err := c.perform(ctx, fmt.Sprintf("shard %s of %d", ranges(shards), c.Shards), "shard.sh", flags, own("log"), shards)
	if err != nil {
		return err
	}
	err = settled(ctx, func() (bool, error) {
		shards, err = c.missing()
		return !slices.ContainsFunc(shards, func(shard int) bool { return tasks[shard].state == "COMPLETED" && c.look(shard).header != nil }), err
	})
	if err != nil || shards == nil {
		return err
	}
	const shown = 8
	var text strings.Builder
	for _, shard := range shards[:min(len(shards), shown)] {
		fmt.Fprintf(&text, "\n  shard %d/%d: %s", shard, c.Shards, fate(tasks[shard], c.file(shard, "log")))
	}
	return &unfinishedError{fmt.Errorf("%s of %d did not finish (%s); the same command runs only what is missing%s", human.Of(len(shards), "shard"), c.Shards, ranges(shards), &text)}
}

// settled waits for a file that a task has written to show here, which on a network file system can take a minute.
func settled(ctx context.Context, shows func() (bool, error)) error {
	for end := time.Now().Add(time.Minute); ; {
		if done, err := shows(); done || err != nil || time.Now().After(end) {
			return err
		} else if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (c *campaign) runFinal(ctx context.Context, merged *result.File) (*result.File, error) {
	answer, log := c.path("final.json"), c.path("final.log")
	if err := os.Remove(answer); err != nil && !errors.Is(err, os.ErrNotExist) {
		return merged, err
	}
	tasks, err := c.perform(ctx, "the finalists", "final.sh", "--finalists --json --out="+quote(c.Out)+" >"+quote(answer), quote(log), []int{0})
	var report result.Report
	if err == nil {
		err = settled(ctx, func() (bool, error) {
			text, _ := os.ReadFile(answer) // without it the report stays empty
			return json.Unmarshal(text, &report) == nil || tasks[0].state != "COMPLETED", nil
		})
	}
	if err != nil {
		return merged, err
	} else if report.Results == nil || report.Error != "" {
		return merged, fmt.Errorf("the finalists were not timed again: %s; the same command runs only that", fate(tasks[0], log))
	}
	return &result.File{Header: merged.Header, Results: report.Results}, nil
}

// perform writes a script, submits it and waits. flags and log are in the shell's own words.
func (c *campaign) perform(ctx context.Context, what, name, flags, log string, indexes []int) (map[int]task, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	script, err := filepath.Abs(c.path(name))
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("#!/bin/sh\ncd %s || exit\nexec >%s 2>&1\nexec %s %s -- %s\n", quote(here), log, quote(c.Command...), flags, quote(cmp.Or(c.Bundle, c.Spec.Path)))
	if err := errors.Join(outfile.Write(script, []byte(text)), ctx.Err()); err != nil {
		return nil, err
	}
	options := c.Options
	if c.GPUs > 0 && !slices.ContainsFunc(options, asksForGPUs) {
		options = append([]string{fmt.Sprint("--gres=gpu:", c.GPUs)}, options...)
	}
	a, err := submit(script, indexes, options)
	if err != nil {
		return nil, err
	}
	c.observer.Note(fmt.Sprintf("submitted %s as job %s", what, a.id()))
	if err := c.remember(a); err != nil {
		return nil, errors.Join(err, a.cancel())
	}
	return c.follow(ctx, a)
}

func asksForGPUs(option string) bool {
	return slices.ContainsFunc([]string{"--gres=", "--gpus", "-G", "--tres-per-task"}, func(flag string) bool { return strings.HasPrefix(option+"=", flag) })
}
