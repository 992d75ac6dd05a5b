package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/suggest"
	"kerf/internal/device"
	"kerf/internal/spec"
)

// The limits of a request that gives none.
const (
	DefaultTimeout        = Duration(time.Minute)
	DefaultCompileTimeout = Duration(2 * time.Minute)
	// noTimeout is the limit of a bare kernel, whose own flags say how long it runs.
	noTimeout = Duration(math.MaxInt64)
)

// Duration is a time, which JSON gives in seconds. 0 stands for the default.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).Seconds()) }

func (d *Duration) UnmarshalJSON(data []byte) error {
	var seconds float64
	if err := json.Unmarshal(data, &seconds); err != nil || seconds < 0 {
		return errors.New("a time is a number of seconds, from 0 up")
	}
	*d = noTimeout
	if seconds < time.Duration(noTimeout).Seconds() {
		*d = Duration(math.Round(seconds * float64(time.Second)))
	}
	return nil
}

// Hazard is a kind of mistake that the emulator can be told to pass over.
type Hazard = device.Hazard

// HazardNames lists them.
func HazardNames() []string { return device.HazardNames() }

// MicrobenchmarkHazards are those that kernels written for QuickRunCUDA have on purpose, since only their time matters.
var MicrobenchmarkHazards = []Hazard{device.GlobalRaces, device.VolatileRaces, device.UnwrittenValues}

// CodeOptions decide what is compiled. Each stands for the flag of its name.
type CodeOptions struct {
	Set            []string `json:"set,omitempty"`     // as NAME=VALUE
	Include        []string `json:"include,omitempty"` // folders, as -I
	Define         []string `json:"define,omitempty"`  // as NAME or NAME=VALUE
	Space          string   `json:"space,omitempty"`
	Backend        string   `json:"backend,omitempty"`
	CompileTimeout Duration `json:"compile_timeout_s,omitempty"`
}

// TrialOptions are those of every command that runs trials. Each but the last stands for the flag of its name.
type TrialOptions struct {
	CodeOptions
	Device string `json:"device,omitempty"`
	// Arch has the emulator stand in for a card of this architecture.
	Arch    string          `json:"arch,omitempty"`
	Allow   []device.Hazard `json:"allow,omitempty"`
	Best    string          `json:"best,omitempty"`
	Out     string          `json:"out,omitempty"`
	Fresh   bool            `json:"fresh,omitempty"`
	Timeout Duration        `json:"timeout_s,omitempty"`
	// CallerOnCard is set if the caller has a context on the card, and only waits. It then counts as no disturbance.
	CallerOnCard bool `json:"caller_on_card,omitempty"`
}

func (o CodeOptions) check() error {
	if o.Backend != "" && o.Backend != "nvrtc" && o.Backend != "nvcc" {
		return blame.Input.Errorf("--backend %s: write nvrtc or nvcc", o.Backend)
	}
	return nil
}

func (o TrialOptions) check() error {
	for _, h := range o.Allow {
		if !slices.Contains(device.Hazards, h) {
			return blame.Input.Errorf("--allow cannot be %q%s", h, suggest.Hint(string(h), device.HazardNames()))
		}
	}
	return o.CodeOptions.check()
}

var macroDefinition = lazy.Regexp(`^[A-Za-z_]\w*(\([\w, .]*\))?(=[^\n\r]*)?$`)

// compilerOptions spells -I and -D as the options of a spec that lies in specDir.
func (c *command) compilerOptions(o CodeOptions, specDir string) (options []string, err error) {
	for _, dir := range o.Include {
		if info, err := c.Stat(dir); dir == "" || err == nil && !info.IsDir() {
			return nil, blame.Input.Errorf("-I %q: it takes a folder", dir)
		} else if err != nil {
			c.note("-I " + dir + ": there is no such folder")
		}
		if relative, err := filepath.Rel(c.Abs(cmp.Or(specDir, ".")), c.Abs(dir)); err == nil && !filepath.IsAbs(dir) {
			dir = relative
		}
		options = append(options, "-I"+dir)
	}
	for _, macro := range o.Define {
		if !macroDefinition().MatchString(macro) {
			return nil, blame.Input.Errorf("-D %q: write NAME or NAME=VALUE", macro)
		}
		options = append(options, "-D"+macro)
	}
	return options, nil
}

// useCompilerOptions gives a spec the request's -I and -D, and returns them as its options.
func (c *command) useCompilerOptions(s *spec.Spec, o CodeOptions) ([]string, error) {
	options, err := c.compilerOptions(o, s.Dir)
	if err != nil {
		return nil, err
	}
	return options, s.AddOptions(options)
}

func (o CodeOptions) compileTimeout() time.Duration {
	return time.Duration(cmp.Or(o.CompileTimeout, DefaultCompileTimeout))
}
