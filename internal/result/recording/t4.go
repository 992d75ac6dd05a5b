package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"kerf/internal/base/inorder"
	"kerf/internal/result"
	"kerf/internal/spec/space"
)

// t4Result is a configuration in the T4 format, as Kernel Tuner and KTT write it.
type t4Result struct {
	Configuration json.RawMessage `json:"configuration"`
	Times         struct {
		Runtimes []float64 `json:"runtimes"`
	} `json:"times"`
	Invalidity   string        `json:"invalidity"`
	Correctness  *float64      `json:"correctness"`
	Measurements []measurement `json:"measurements"`
	Objectives   []string      `json:"objectives"`

	// T4 knows one problem and one kind of pass. So Configuration has the problem's names too, and these keep the rest.
	Problem space.Point   `json:"kerf_problem,omitempty"`
	Variant string        `json:"kerf_variant,omitempty"`
	Status  result.Status `json:"kerf_status,omitempty"`
	Message string        `json:"kerf_message,omitempty"`
}

type measurement struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
	Unit  string `json:"unit"`
}

var invalidities = map[string]result.Status{
	"compile": result.CompileError, "runtime": result.LaunchError, "constraints": result.LaunchError, "correctness": result.Wrong, "timeout": result.Timeout,
}

func (e *t4Result) result(r *reader) (*result.Result, error) {
	found, err := e.outcome(cmp.Or(r.timeUnit, "ms"))
	if err != nil {
		return nil, err
	}
	if e.Status.Known() && e.Status.Passed() == found.Status.Passed() {
		found.Status, found.Message = e.Status, e.Message
	}
	found.Problem, found.Variant = e.Problem, e.Variant
	decoder := json.NewDecoder(bytes.NewReader(e.Configuration))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, errors.New("it has no configuration")
	}
	for err == nil && decoder.More() {
		name, _ := decoder.Token()
		var raw json.RawMessage
		err = decoder.Decode(&raw)
		if _, ofProblem := e.Problem.Get(name.(string)); err == nil && !ofProblem {
			found.Params, err = bind(found.Params, name.(string), raw)
		}
	}
	return found, err
}

func (e *t4Result) outcome(unit string) (*result.Result, error) {
	switch status := invalidities[e.Invalidity]; {
	case status != "":
		return failed(status, fmt.Sprintf("invalid (%s)", e.Invalidity)), nil
	case e.Invalidity != "correct" && e.Invalidity != "":
		return nil, fmt.Errorf("there is no invalidity %q", e.Invalidity)
	case e.Correctness != nil && *e.Correctness == 0:
		return failed(result.Wrong, "not correct"), nil
	}
	// Some converters call everything correct, and leave the failure among the measurements.
	for _, m := range e.Measurements {
		if word, _ := m.Value.(string); failures[word] != "" || m.Name == "__error__" && word != "" {
			return failure(word), nil
		}
	}
	unitOfRuns := unit
	for _, m := range e.Measurements {
		_, isTime := microseconds(m.Unit)
		if m.Name == "time" || m.Name == "TotalDuration" || isTime && slices.Contains(e.Objectives, m.Name) {
			return timed(m.Value, cmp.Or(m.Unit, unit), len(e.Times.Runtimes))
		} else if isTime {
			unitOfRuns = m.Unit // KTT names it nowhere else
		}
	}
	runs := e.Times.Runtimes
	if len(runs) == 0 {
		return &result.Result{Status: result.OK}, nil
	}
	mean := 0.0
	for _, run := range runs {
		mean += run / float64(len(runs))
	}
	return timed(mean, unitOfRuns, len(runs))
}

// WriteT4 writes version 1.0.0 of the format, with times in milliseconds as Kernel Tuner has them, and a line for each result.
func WriteT4(to io.Writer, f *result.File) error {
	metadata, _ := json.Marshal(map[string]string{"timeunit": "milliseconds", "device": f.Device.Name})
	_, err := fmt.Fprintf(to, `{"schema_version":"1.0.0","metadata":%s,"results":[`+"\n", metadata)
	if err == nil {
		err = inorder.Write(to, f.Results, func(text *bytes.Buffer, some []*result.Result) (err error) {
			encoder := result.NewEncoder(text)
			for _, r := range some {
				if r != f.Results[0] {
					text.WriteByte(',')
				}
				err = cmp.Or(err, encoder.Encode(t4Of(r)))
			}
			return err
		})
	}
	if err == nil {
		_, err = io.WriteString(to, "]}\n")
	}
	return err
}

func t4Of(r *result.Result) t4Result {
	e := t4Result{
		Invalidity: "runtime", Correctness: new(0.0), Objectives: []string{"time"}, Measurements: []measurement{},
		Problem: r.Problem, Variant: r.Variant, Status: r.Status, Message: r.Message,
	}
	e.Configuration, _ = slices.Concat(r.Problem, r.Params).MarshalJSON()
	e.Times.Runtimes = []float64{}
	word := "RuntimeFailedConfig"
	switch r.Status {
	case result.OK, result.Unchecked:
		e.Invalidity, *e.Correctness = "correct", 1
	case result.CompileError:
		e.Invalidity, word = "compile", "CompilationFailedConfig"
	case result.Wrong:
		e.Invalidity = "correctness"
	case result.Timeout:
		e.Invalidity = "timeout"
	}
	if !r.Status.Passed() {
		e.Measurements = append(e.Measurements, measurement{"time", word, ""})
	} else if r.Time != nil {
		milliseconds := r.Time.Headline() / 1e3
		e.Times.Runtimes, e.Measurements = []float64{milliseconds}, append(e.Measurements, measurement{"time", milliseconds, "ms"})
	}
	for _, rate := range []measurement{{"GB/s", r.GBps, ""}, {"GFLOP/s", r.GFlops, ""}} {
		if rate.Value != 0.0 {
			e.Measurements = append(e.Measurements, rate)
		}
	}
	return e
}
