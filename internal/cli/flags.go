package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/textfile"
	"kerf/internal/compile/bundle"
	"kerf/internal/engine/tune"
	"kerf/internal/result"
	"kerf/internal/spec"

	"github.com/spf13/cobra"
)

// trialFlags are those of every command that runs trials.
type trialFlags struct {
	device, best, out string
	space             string
	backend           backend
	countFlags
	bundle                  *bundle.Bundle // if that is what request read
	set                     []string
	json, fresh, verbose    bool
	timeout, compileTimeout duration
}

func defaultTrialFlags() trialFlags {
	return trialFlags{timeout: duration(time.Minute), compileTimeout: duration(2 * time.Minute)}
}

func (f *trialFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.device, "device", "", "cuda, cuda:N or cpu (default: the first GPU, or else cpu)")
	f.declareSpace(command)
	flags.StringVar(&f.best, "best", "", "use the winners in this result `FILE`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.StringVar(&f.out, "out", "", "write each result to `FILE` as it comes")
	flags.BoolVar(&f.fresh, "fresh", false, "discard the results that the --out file holds")
	flags.Var(&f.timeout, "timeout", "the limit of each trial")
	flags.Var(&f.compileTimeout, "compile-timeout", "the limit of each compile")
	flags.BoolVar(&f.verbose, "verbose", false, "show the compiler's whole log, and why a server is not used")
}

// declareSpace adds the flags that decide what is compiled.
func (f *trialFlags) declareSpace(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.set, "set", nil, "pin a parameter or a problem size, as `NAME=VALUE`; repeatable")
	flags.StringVar(&f.space, "space", "", "take tile shapes and latencies from a search-space `FILE` of NVIDIA's Tile autotuner")
	flags.Var(&f.backend, "backend", "compile with nvrtc or nvcc (default: the spec's compiler, or whichever works)")
}

func (f *trialFlags) plainRequest(reads func(...string)) tune.Request {
	return tune.Request{BestPath: f.best, Out: f.out, Fresh: f.fresh, Timeout: time.Duration(f.timeout), Reads: reads}
}

// request reads the spec, and the flags that refer to it.
func (c *console) request(f *trialFlags, path string, reads readsFunc) (r tune.Request, err error) {
	r = f.plainRequest(c.protect("--out", f.out, reads))
	if path, err = specIn(path); err != nil {
		return r, err
	}
	inputs := []string{path, f.space}
	if f.fresh {
		inputs = append(inputs, f.best) // otherwise its results are kept
	}
	if err := refuseOverwrite("--out", f.out, inputs...); err != nil {
		return r, err
	}
	if reads != nil {
		reads(path, f.best, f.space)
	}
	f.bundle = nil
	if filepath.Ext(path) == bundle.Extension {
		r.Spec, err = f.openBundle(path)
	} else {
		r.Spec, err = spec.Read(path)
	}
	if err == nil {
		_, err = f.override(r.Spec)
	}
	if err != nil {
		return r, err
	}
	if r.Pins, err = f.pins(r.Spec); err == nil && f.best != "" {
		r.Best, err = result.Read(f.best)
	}
	if r.Best != nil {
		c.noteLoss(r.Best)
	}
	return r, err
}

// override applies the flags that change a spec. It returns the text of the --space file.
func (f *trialFlags) override(s *spec.Spec) (space string, err error) {
	s.UseCompiler(string(f.backend))
	if f.fixesCounts {
		s.FixCounts(f.warmup, f.iters)
	}
	if f.space == "" {
		return "", nil
	}
	if space, err = textfile.Read(f.space); err != nil {
		return "", blame.Input.Errorf("--space: %v", err)
	}
	return space, useSpace(s, f.space, space)
}

func useSpace(s *spec.Spec, path, text string) error {
	axes, err := spec.ParseSpace(path, text)
	if err != nil {
		return err
	}
	return s.UseAxes(axes)
}

// specIn takes a spec, or a folder that holds one or one of its own name.
func specIn(path string) (string, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return path, nil
	}
	absolute, _ := filepath.Abs(path)
	var specs []string
	for _, entry := range entries {
		if entry.Name() == filepath.Base(absolute)+".toml" {
			return filepath.Join(path, entry.Name()), nil
		} else if filepath.Ext(entry.Name()) == ".toml" {
			specs = append(specs, filepath.Join(path, entry.Name()))
		}
	}
	switch len(specs) {
	case 0:
		return "", blame.Input.Errorf("%s is a folder with no spec (.toml) in it", path)
	case 1:
		return specs[0], nil
	}
	return "", blame.Input.Errorf("%s holds several specs: name one of %s", path, strings.Join(specs, ", "))
}

// duration is a positive time. A bare number is seconds.
type duration time.Duration

func (d *duration) Type() string   { return "DURATION" }
func (d *duration) String() string { return time.Duration(*d).String() }

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return errors.New("write a positive time, such as 500ms, 10s or 2m")
	}
	*d = duration(value)
	return nil
}

// backend is a compiler's name, or "".
type backend string

func (b *backend) Type() string   { return "NAME" }
func (b *backend) String() string { return string(*b) }

func (b *backend) Set(text string) error {
	if text != "nvrtc" && text != "nvcc" {
		return errors.New("write nvrtc or nvcc")
	}
	*b = backend(text)
	return nil
}
