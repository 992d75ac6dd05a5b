package tune

import (
	"time"

	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// otherShards gives the search of one problem what the other shards of its tuning have found.
// Their results only steer the search: none enters this shard's file or report.
type otherShards struct {
	files   *result.Siblings
	problem string
	told    map[string]bool
	due     time.Time
}

// otherShards returns nil unless this is a shard of a search that learns from times.
func (t *tuning) otherShards(problem space.Point) *otherShards {
	if t.Shard.Count < 2 || t.Journal == nil || t.Search.Strategy != Auto || t.Device.Emulated() {
		return nil
	}
	own := result.Shard{Index: t.Shard.Index, Count: t.Shard.Count, Task: t.Search.digest(t.Request)}
	return &otherShards{files: t.Journal.Siblings(own), problem: problem.Key(), told: map[string]bool{}}
}

// tell passes on each new result once, if it is time to look again. It accepts a nil otherShards.
func (o *otherShards) tell(search order) {
	// A cluster's file system may be slow, so looking gets a small share of the time.
	const leastPause, pausePerLook = 250 * time.Millisecond, 20
	started := time.Now()
	if o == nil || started.Before(o.due) {
		return
	}
	for _, r := range o.files.Changed() {
		if r.Problem.Key() == o.problem && !o.told[r.Key()] {
			o.told[r.Key()] = true
			search.tell(r)
		}
	}
	o.due = time.Now().Add(max(leastPause, pausePerLook*time.Since(started)))
}
