package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kerf/internal/engine/event"
)

// mostFailures is how often in a row squeue may fail, as it does while a controller is busy or restarts.
const mostFailures = 10

// follow waits until no task of an array is left, and returns how each was last seen to end.
func (c *submission) follow(ctx context.Context, a array) (map[int]task, error) {
	ended, started, failures := map[int]task{}, time.Now(), 0
	for {
		tasks, err := a.tasks(ctx, c.workspace)
		failures++
		if err == nil {
			failures = 0
			maps.DeleteFunc(tasks, func(index int, t task) bool {
				delete(ended, index)
				if t.ended() {
					ended[index] = t
				}
				return t.ended()
			})
			c.reportProgress(tasks)
			if len(tasks) == 0 {
				return ended, c.remember("")
			}
		} else if failures > mostFailures {
			return nil, fmt.Errorf("%w; job %s goes on, and the same command finds it again", err, a.id())
		}
		// A long run asks seldom, since every user's questions go to one controller.
		wait := min(max(time.Since(started)/20, 500*time.Millisecond)<<failures, 20*time.Second)
		if err := pause(ctx, wait); err != nil {
			c.abandon(a)
			return nil, err
		}
	}
}

func (c *submission) abandon(a array) {
	if err := a.cancel(c.workspace); err != nil {
		c.listen(event.Note{Text: fmt.Sprintf("job %s goes on, since it could not be cancelled: %v", a.id(), err)})
	} else {
		c.listen(event.Note{Text: fmt.Sprintf("cancelled job %s; the same command resumes", a.id())})
	}
}

func pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// reportProgress shows the results so far, and the tasks that have not ended.
func (c *submission) reportProgress(tasks map[int]task) {
	trials, heard, done, failed := 0, 0, 0, 0
	for shard := range c.Shards {
		s := c.look(shard)
		done, failed = done+s.done, failed+s.failed
		if s.header != nil && s.header.Shard != nil {
			trials, heard = trials+s.header.Shard.Trials, heard+1
		}
	}
	counts := map[string]int{}
	for _, t := range tasks {
		state := strings.ToLower(t.state)
		if t.state == "PENDING" && t.reason != "None" {
			state += " (" + t.reason + ")"
		}
		counts[state]++
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[state], " ", state))
	}
	// A shard that has not begun is taken to be like those that have.
	c.listen(event.Queued{Trials: trials * c.Shards / max(heard, 1), Done: done, Failed: failed, Tasks: strings.Join(parts, ", ")})
}
