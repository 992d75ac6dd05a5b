// Package event defines what a command tells its caller while it runs. Each event is plain data with a JSON form.
package event

import (
	"encoding/json"
	"unicode/utf8"

	"kerf/internal/device"
	"kerf/internal/result"
)

// Event is one of the types in this package.
type Event interface {
	// Kind is the event's name in JSON.
	Kind() string
}

// Listener gets a command's events, one at a time.
type Listener func(Event)

// Ignore is the Listener of a command that nobody watches.
func Ignore(Event) {}

// Note is a remark for the user. A command sends each text once.
type Note struct {
	Text string `json:"text"`
}

// Started says what is about to run, and on what.
type Started struct {
	Title  string       `json:"title"`
	Device *device.Info `json:"device"`
}

// Planned says how much there is to do. Trials is 0 where only time limits them, and Done counts those of an earlier run.
type Planned struct {
	Problems int `json:"problems"`
	Trials   int `json:"trials"`
	Done     int `json:"done"`
}

// Loaded takes the place of Planned where the results come from files.
type Loaded struct {
	Problems int `json:"problems"`
	Results  int `json:"results"`
}

// Tried is the result of one trial.
type Tried struct{ Result *result.Result }

// Solved gives one problem's final results, with the winner if there is one.
type Solved struct {
	Results []*result.Result `json:"results"`
	Winner  *result.Winner   `json:"winner"`
}

// Queued is the progress of a tuning that runs through Slurm. Trials is 0 until a shard has said how many it has.
type Queued struct {
	Trials int `json:"trials"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
	// Tasks counts those that have not ended, by state, in words.
	Tasks string `json:"tasks"`
}

// Working says what a command is busy with, while no result comes.
type Working struct {
	Text string `json:"text"`
}

// Totals ends a tuning, with the seconds that a card spent on each part of it.
type Totals struct {
	// Compiling is the card's wait for the compiler, which mostly works ahead of it.
	Compiling float64 `json:"compiling_s"`
	Preparing float64 `json:"preparing_s"` // data and right answers
	Checking  float64 `json:"checking_s"`
	Timing    float64 `json:"timing_s"`
	// Waiting is the rest: starting the card, planning, and kerf's own work between trials.
	Waiting float64 `json:"waiting_s"`
	// CompilerWork is the compiler's own time, added up over the cores.
	CompilerWork float64 `json:"compiler_work_s"`
}

// Read names files that the results rest on, or whose appearance would change them.
type Read struct {
	Paths []string `json:"paths"`
}

// Installed says what one step of kerf setup found or installed.
type Installed struct {
	Text string `json:"text"`
}

// Log is output of an installer.
type Log struct {
	Text string `json:"text"`
}

// Output is what a whole program wrote to its "stdout" or its "stderr".
type Output struct {
	Stream string `json:"stream"`
	Text   string `json:"text"`
}

func (Output) Kind() string    { return "output" }
func (Note) Kind() string      { return "note" }
func (Started) Kind() string   { return "started" }
func (Planned) Kind() string   { return "planned" }
func (Loaded) Kind() string    { return "loaded" }
func (Tried) Kind() string     { return "tried" }
func (Solved) Kind() string    { return "solved" }
func (Queued) Kind() string    { return "queued" }
func (Working) Kind() string   { return "working" }
func (Totals) Kind() string    { return "totals" }
func (Read) Kind() string      { return "read" }
func (Installed) Kind() string { return "installed" }
func (Log) Kind() string       { return "log" }

var decoders = map[string]func([]byte) (Event, error){
	"note": decode[Note], "started": decode[Started], "planned": decode[Planned], "loaded": decode[Loaded], "tried": decode[Tried],
	"solved": decode[Solved], "queued": decode[Queued], "read": decode[Read], "installed": decode[Installed], "log": decode[Log], "output": decode[Output],
	"working": decode[Working], "totals": decode[Totals],
}

func decode[E Event](data []byte) (Event, error) {
	var e E
	err := json.Unmarshal(data, &e)
	return e, err
}

// Decode reads an event's JSON form. It returns nil for a kind that it does not know.
func Decode(kind string, data []byte) (Event, error) {
	if decoders[kind] == nil {
		return nil, nil
	}
	return decoders[kind](data)
}

// triedJSON adds what a Result's own JSON form loses, and QuickRunCUDA's output needs.
type triedJSON struct {
	Result  *result.Result  `json:"result"`
	Counted *result.Counted `json:"counted,omitempty"`
	// OutputBytes is what the kernel printed, if that is not UTF-8.
	OutputBytes []byte `json:"output_bytes,omitempty"`
}

func (t Tried) MarshalJSON() ([]byte, error) {
	form := triedJSON{Result: t.Result, Counted: t.Result.Counted}
	if !utf8.ValidString(t.Result.Output) {
		form.OutputBytes = []byte(t.Result.Output)
	}
	return json.Marshal(form)
}

func (t *Tried) UnmarshalJSON(data []byte) error {
	form := triedJSON{Result: &result.Result{}}
	if err := json.Unmarshal(data, &form); err != nil || form.Result == nil {
		return err
	}
	t.Result = form.Result
	t.Result.Counted = form.Counted
	if form.OutputBytes != nil {
		t.Result.Output = string(form.OutputBytes)
	}
	return nil
}
