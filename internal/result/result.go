// Package result holds what trials found, and reads and writes its files.
package result

import (
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/spec/space"
)

// Format is the newest version of the JSON output and of result files.
const Format = 1

// Status is how a trial ended.
type Status string

const (
	OK           Status = "ok"
	Unchecked    Status = "unchecked" // it ran, but no check could show it right
	Wrong        Status = "wrong"
	CompileError Status = "compile_error"
	LaunchError  Status = "launch_error"
	Fault        Status = "fault"
	Timeout      Status = "timeout"
	Unsupported  Status = "unsupported" // the device lacks something that the kernel uses
	Unavailable  Status = "unavailable" // a Transfer's strategy cannot run here
)

var statuses = []Status{OK, Unchecked, Wrong, CompileError, LaunchError, Fault, Timeout, Unsupported, Unavailable}

// Passed reports whether nothing was found against the configuration.
func (s Status) Passed() bool { return s == OK || s == Unchecked }

// Result is one configuration of one problem.
type Result struct {
	Problem space.Point `json:"problem"`
	// Variant is set for a spec that has variants. The first of Params then holds it too.
	Variant string      `json:"variant,omitempty"`
	Params  space.Point `json:"params"`
	Status  Status      `json:"status"`
	Message string      `json:"message"`
	Time    *Time       `json:"time_us"`
	// Sustained is the time in microseconds once the card's power limit has lowered its clock, if that is over 2% longer.
	Sustained float64 `json:"sustained_us,omitempty"`
	// Energy is set after a tuning for it, for the configurations that could use the least.
	Energy    *Energy `json:"energy,omitempty"`
	*Transfer         // nil but after kerf memory
	// MaxError is the largest finite abs(got - want), where there was a right answer.
	MaxError *float64 `json:"max_error,omitempty"`
	// Difference is the first wrong element of the first wrong output.
	Difference *Difference `json:"first_difference,omitempty"`
	Rates
	Resources *Resources `json:"resources,omitempty"`

	// Dropped is set if timing stopped early because the configuration could not win.
	Dropped bool `json:"dropped,omitempty"`
	// Restored is set if a warm launch gains from what the last one left, so that each sample restored that first.
	Restored bool `json:"restored,omitempty"`
	// Thorough is set if this process has run the checks that a sweep keeps for its leaders.
	Thorough bool `json:"-"`
	// Finalist is set if Time comes from the interleaved timing of the fastest few.
	Finalist bool `json:"finalist,omitempty"`
	// Card says which card took the time, where several shared the work.
	Card string `json:"card,omitempty"`
	// Side is set after kerf compare.
	Side string `json:"side,omitempty"`
	// Against is set on side B of a comparison that was timed.
	Against *Against `json:"against,omitempty"`
	// SpaceSize is how many configurations a tuning had to choose from for this problem, or Unlisted.
	SpaceSize int `json:"space_size,omitempty"`
	// Replayed is set if the result was read from a recording, and not measured.
	Replayed bool `json:"replayed,omitempty"`
	// TimeoutSeconds is the limit that a Timeout ran into.
	TimeoutSeconds float64 `json:"timeout_s,omitempty"`

	// Counted is set after QuickRunCUDA's -T N, even if the result is wrong and so has no Time.
	Counted *Counted  `json:"-"`
	Each    []float64 `json:"runs_us,omitempty"`
	Perf    *Perf     `json:"perf,omitempty"`

	*Diagnosis

	// Recorded is set for a launch of a whole program.
	Recorded *Recorded `json:"recorded,omitempty"`

	Notes  []string `json:"notes,omitempty"`
	Output string   `json:"output,omitempty"` // of device printf
	Log    string   `json:"log,omitempty"`    // the compiler's, after an error
}

// Unlisted is the SpaceSize of a space that is too large to list.
const Unlisted = -1

// MessageSeparator joins the findings in a wrong result's message.
const MessageSeparator = "; "

// OnlyDiffers reports whether wrong elements in one output are all that is wrong.
func (r *Result) OnlyDiffers() bool {
	return r.Difference != nil && !strings.Contains(r.Message, MessageSeparator)
}

// Difference is an element that is not as it should be.
type Difference struct {
	Buffer string `json:"buffer"`
	Index  int64  `json:"index"`
	Got    uint64 `json:"got_bits"`
	Want   uint64 `json:"want_bits"`
}

// Resources is the most that any of a configuration's kernels needs.
type Resources struct {
	Registers   int `json:"registers"`
	SharedBytes int `json:"shared_bytes"` // static and dynamic
	LocalBytes  int `json:"local_bytes"`
}

// Key is equal for results of the same configuration of the same problem, by the same strategy and on the same side.
func (r *Result) Key() string { return Key(r.Problem, r.Params) + r.Transfer.key() + r.Side }

// Key is the Key of the Result that this configuration has or will have.
func Key(problem, params space.Point) string { return string(appendKey(nil, problem, params)) }

func appendKey(to []byte, problem, params space.Point) []byte {
	return params.AppendKey(append(problem.AppendKey(to), '|'))
}

// Report is what --json prints.
type Report struct {
	Format      int           `json:"format"`
	Device      *device.Info  `json:"device"` // null where none was needed
	Results     []*Result     `json:"results"`
	Best        []Winner      `json:"best"`
	Overall     *Overall      `json:"overall,omitempty"`
	Space       *Space        `json:"space,omitempty"`
	Notes       []string      `json:"notes,omitempty"`
	Program     *Program      `json:"program,omitempty"`
	Comparisons []*Comparison `json:"comparisons,omitempty"`
	// Advice says which strategy of kerf memory to use where.
	Advice string `json:"advice,omitempty"`
	// Replayed is set if the results were read from a recording, and not measured.
	Replayed bool `json:"replayed,omitempty"`
	// Error says why the command stopped before its last result.
	Error string `json:"error,omitempty"`
	// Failure describes any error of the command, also one that came after its last result.
	Failure *blame.Error `json:"failure,omitempty"`
}

// Space describes the configurations of the first problem.
type Space struct {
	Size     int `json:"size"`
	Problems int `json:"problems"` // how many there are in all
	// Variants divides Size among the spec's variants, if it has any.
	Variants []VariantSize `json:"variants,omitempty"`
}

// VariantSize is the number of configurations of one variant.
type VariantSize struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

// Add counts the configurations of a variant, or with "" those of a spec that has none.
func (s *Space) Add(variant string, size int) {
	s.Size += size
	if variant != "" {
		s.Variants = append(s.Variants, VariantSize{variant, size})
	}
}

// NewReport returns a Report whose lists print as lists even when empty.
func NewReport(info *device.Info) *Report {
	return &Report{Format: Format, Device: info, Results: []*Result{}, Best: []Winner{}}
}
