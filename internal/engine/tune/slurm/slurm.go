// Package slurm runs the shards of a tuning as an array of Slurm jobs.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/workspace"
)

// commandLimit is how long one of Slurm's commands may take.
const commandLimit = 2 * time.Minute

func call(ctx context.Context, w workspace.Workspace, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	command := w.Command(ctx, program, args...)
	// These are the user's filters, which could hide a job.
	command.Env = slices.DeleteFunc(command.Env, func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") })
	// Ctrl-C must not end sbatch between submitting a job and naming it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	switch said := strings.TrimSpace(stderr.String()); {
	case errors.Is(err, exec.ErrNotFound):
		return "", blame.Environment.Errorf("there is no %s on PATH: --slurm is for a machine that can submit jobs; elsewhere use --shard and kerf merge", program)
	case err != nil && said != "":
		return "", errors.New(said)
	case err != nil:
		return "", fmt.Errorf("%s: %w", program, err)
	}
	return string(out), nil
}

// array is a job as sbatch names it: a number, and after a semicolon perhaps a cluster.
type array string

var arrayName = lazy.Regexp(`(?m)^\d+(;\S+)?$`)

// submit puts its own options last, where they prevail.
func submit(w workspace.Workspace, script string, tasks []int, options []string) (array, error) {
	own := []string{"--parsable", "--array=" + ranges(tasks), script}
	defaults := []string{"--job-name=kerf", "--requeue", "--output=/dev/null"}
	out, err := call(context.Background(), w, "sbatch", slices.Concat(defaults, options, own)...)
	if name := arrayName().FindString(out); err != nil || name != "" {
		return array(name), err
	}
	return "", fmt.Errorf("sbatch named no job: it said %q", out)
}

// ranges writes 0, 1, 2, 5 as "0-2,5".
func ranges(sorted []int) string {
	var parts []string
	for first, last := 0, 0; last < len(sorted); last++ {
		if last+1 < len(sorted) && sorted[last+1] == sorted[last]+1 {
			continue
		}
		parts = append(parts, strconv.Itoa(sorted[first]))
		if last > first {
			parts[len(parts)-1] += "-" + strconv.Itoa(sorted[last])
		}
		first = last + 1
	}
	return strings.Join(parts, ",")
}

func (a array) id() string {
	id, _, _ := strings.Cut(string(a), ";")
	return id
}

func (a array) where(args ...string) []string {
	if _, cluster, remote := strings.Cut(string(a), ";"); remote {
		return append([]string{"--clusters=" + cluster}, args...)
	}
	return args
}

// task is the state of one of an array's jobs.
type task struct{ state, reason string }

var endings = []string{"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED", "REVOKED"}

func (t task) ended() bool { return slices.Contains(endings, t.state) }

// tasks returns those that Slurm still knows of, by index. It forgets one some minutes after its end.
func (a array) tasks(ctx context.Context, w workspace.Workspace) (map[int]task, error) {
	out, err := call(ctx, w, "squeue", a.where("--me", "--all", "--noheader", "--array", "--states=all", "--format=%F|%K|%T|%r")...)
	return a.tasksIn(out), err
}

func (a array) tasksIn(listing string) map[int]task {
	tasks := map[int]task{}
	for line := range strings.Lines(listing) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 && fields[0] == a.id() {
			if index, err := strconv.Atoi(fields[1]); err == nil {
				tasks[index] = task{fields[2], fields[3]}
			}
		}
	}
	return tasks
}

func (a array) cancel(w workspace.Workspace) error {
	_, err := call(context.Background(), w, "scancel", a.where(a.id())...)
	return err
}
