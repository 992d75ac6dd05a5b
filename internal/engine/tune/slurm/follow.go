package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// mostSilences is how often in a row squeue may fail, as it does while a controller is busy or restarts.
const mostSilences = 10

// follow waits until no task of an array is left, and returns how each was last seen to end.
func (c *campaign) follow(ctx context.Context, a array) (map[int]task, error) {
	ended, started, silences := map[int]task{}, time.Now(), 0
	for {
		tasks, err := a.tasks(ctx)
		silences++
		if err == nil {
			silences = 0
			maps.DeleteFunc(tasks, func(index int, t task) bool {
				delete(ended, index)
				if t.ended() {
					ended[index] = t
				}
				return t.ended()
			})
			c.tally(tasks)
			if len(tasks) == 0 {
				return ended, c.remember("")
			}
		} else if silences > mostSilences {
			return nil, fmt.Errorf("%w; job %s goes on, and the same command finds it again", err, a.id())
		}
		// A long run asks seldom, since every user's questions go to one controller.
		wait := min(max(time.Since(started)/20, 500*time.Millisecond)<<silences, 20*time.Second)
		if err := pause(ctx, wait); err != nil {
			c.abandon(a)
			return nil, err
		}
	}
}

func (c *campaign) abandon(a array) {
	if err := a.cancel(); err != nil {
		c.observer.Note(fmt.Sprintf("job %s goes on, since it could not be cancelled: %v", a.id(), err))
	} else {
		c.observer.Note(fmt.Sprintf("cancelled job %s; the same command resumes", a.id()))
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

// tally shows the results so far, and the tasks that have not ended.
func (c *campaign) tally(tasks map[int]task) {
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
	c.observer.Progress(trials*c.Shards/max(heard, 1), done, failed, strings.Join(parts, ", "))
}
