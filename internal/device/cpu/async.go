package cpu

import (
	"math"
	"slices"

	"kerf/internal/device/cpu/race"
)

// An asynchronous operation does its work at once. Until a thread knows that it is over,
// the race detector reports that thread's accesses to its memory.

// asyncOperation is the About of a race.Operation.
type asyncOperation interface {
	// began completes "which thread 0 …".
	began(writes bool) string
	// missingWait completes "with …", for a warp that does not know of done.
	missingWait(w *warp, done *race.Completion) string
}

// groupQueue has asynchronous operations that are committed and waited for in groups.
type groupQueue[T any] struct {
	pending   []grouped[T]
	committed int // groups
}

type grouped[T any] struct {
	operation T
	group     int
}

// allGroups in place of a number of groups that may stay pending takes in what was not committed, too.
const allGroups = math.MinInt32

func (q *groupQueue[T]) add(operation T) {
	q.pending = append(q.pending, grouped[T]{operation, q.committed})
}

// ready counts the operations that a wait is for, if it lets so many groups stay pending.
func (q *groupQueue[T]) ready(allowed int) (count int) {
	for count < len(q.pending) && q.pending[count].group < q.committed-allowed {
		count++
	}
	return count
}

// await takes those operations off the queue.
func (q *groupQueue[T]) await(allowed int, end func(T)) {
	count := q.ready(allowed)
	for _, p := range q.pending[:count] {
		end(p.operation)
	}
	q.pending = slices.Delete(q.pending, 0, count)
}

// beginAsync checks and records an operation's access to some shared memory.
func (w *warp) beginAsync(a *access, op *race.Operation, offset, bytes uint32) {
	w.checkRace(a, op.By.Lane(), offset, w.races.CheckAsync(offset, bytes, op.By, op.Writes))
	w.races.Begin(op, offset, bytes)
	if op.Writes {
		w.block.markSet(offset, bytes)
	}
}

// missingGroupWait is missingWait for an operation that only its own thread or warpgroup can wait for.
func missingGroupWait(wait string, done *race.Completion) string {
	if done.IsAwaited() {
		return "no barrier after that thread's " + wait
	}
	return "no " + wait + " that covers it"
}
