package result

import "kerf/internal/device"

// Program is how a whole program ran. Each of its distinct launches is a Result.
type Program struct {
	Command []string `json:"command"`
	// Status is ok if the program exited with 0, and otherwise says what stopped it. Message then has the details.
	Status  Status `json:"status"`
	Message string `json:"message,omitempty"`
	// ExitStatus is the program's own, or -1 if a signal or kerf ended it.
	ExitStatus int `json:"exit_status"`
	// Launches counts them all, also those that no Result stands for.
	Launches  int   `json:"launches"`
	DiskBytes int64 `json:"disk_bytes"`
}

// Failed is the Status of a Program that exited with another status than 0, or crashed. No Result has it.
const Failed Status = "failed"

// Replay says how a launch compares with the program's own, when kerf makes it again.
type Replay string

const (
	Reproduced Replay = "reproduced"
	// Differs: it ran and has a time, but left other values.
	Differs Replay = "differs"
	// Unverified: it ran and has a time, but the launch changes no memory to compare.
	Unverified Replay = "unverified"
	// NotReplayed: its data was not kept, or it did not run.
	NotReplayed Replay = "not_replayed"
)

// Recorded is the launch of a Program that a Result is about.
type Recorded struct {
	Kernel      string      `json:"kernel"`
	Symbol      string      `json:"symbol"`
	Grid        device.Dim3 `json:"grid"`
	Block       device.Dim3 `json:"block"`
	SharedBytes int         `json:"shared_bytes"` // dynamic
	// Count is how often the program made it.
	Count int `json:"count"`
	// Share is its part, from 0 to 1, of the time of all the launches that have one, each taken Count times.
	Share float64 `json:"share,omitempty"`
	// Replay is "" if none was called for.
	Replay Replay `json:"replay,omitempty"`
	// Spec is the file that kerf capture wrote.
	Spec string `json:"spec,omitempty"`
}

// ShareOut gives each Result of a Program its Share.
func ShareOut(results []*Result) {
	var total float64
	for _, r := range results {
		total += r.TotalTime()
	}
	for _, r := range results {
		if total > 0 {
			r.Recorded.Share = r.TotalTime() / total
		}
	}
}

// TotalTime is what a Program's launch takes with all its repeats, in microseconds, or 0.
func (r *Result) TotalTime() float64 {
	if r.Time == nil {
		return 0
	}
	return r.Time.Median * float64(r.Recorded.Count)
}
