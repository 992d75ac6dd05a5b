package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"time"

	"kerf/internal/base/blame"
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

// CodeOptions decide what is compiled. Each stands for the flag of its name.
type CodeOptions struct {
	Set            []string `json:"set,omitempty"` // as NAME=VALUE
	Space          string   `json:"space,omitempty"`
	Backend        string   `json:"backend,omitempty"`
	CompileTimeout Duration `json:"compile_timeout_s,omitempty"`
}

// TrialOptions are those of every command that runs trials. Each stands for the flag of its name.
type TrialOptions struct {
	CodeOptions
	Device  string   `json:"device,omitempty"`
	Best    string   `json:"best,omitempty"`
	Out     string   `json:"out,omitempty"`
	Fresh   bool     `json:"fresh,omitempty"`
	Timeout Duration `json:"timeout_s,omitempty"`
}

func (o CodeOptions) check() error {
	if o.Backend != "" && o.Backend != "nvrtc" && o.Backend != "nvcc" {
		return blame.Input.Errorf("--backend %s: write nvrtc or nvcc", o.Backend)
	}
	return nil
}

func (o CodeOptions) compileTimeout() time.Duration {
	return time.Duration(cmp.Or(o.CompileTimeout, DefaultCompileTimeout))
}
