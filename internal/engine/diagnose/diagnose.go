// Package diagnose says why a kernel is slow, from what probes count in it and from trials of small changes.
package diagnose

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kerf/internal/compile"
	"kerf/internal/engine/ceiling"
	"kerf/internal/engine/diagnose/finding"
	"kerf/internal/engine/diagnose/model"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Run diagnoses the first valid configuration of each problem. code is the Experiment's, and has made no job yet.
// After an error the report holds what was found until then.
func Run(ctx context.Context, x *experiment.Experiment, code *job.Sources, disassembler *Disassembler) (*result.Report, error) {
	d := New(x.Backend, code, x.Timeout, disassembler)
	return x.Finish(x.EachProblem(ctx, "diagnose", func(ctx context.Context, pending *job.Pending) (*result.Result, error) {
		return d.Diagnose(ctx, x, pending)
	}))
}

// Diagnoser diagnoses jobs on one device, whose ceilings it measures once.
type Diagnoser struct {
	compiler *compile.Compiler
	meter    *ceiling.Meter // nil on the emulator

	disassembler *Disassembler // nil unless machine code is wanted
}

// New takes the Backend's Code, which has made no job yet.
func New(backend experiment.Backend, code *job.Sources, timeout time.Duration, disassembler *Disassembler) *Diagnoser {
	code.Inspect = true
	var meter *ceiling.Meter
	if !backend.Device.Emulated() {
		meter = ceiling.NewMeter(backend.Device, backend.Executor, code, timeout)
	}
	return &Diagnoser{code.Compiler, meter, disassembler}
}

// Diagnose may return a result along with an error.
func (d *Diagnoser) Diagnose(ctx context.Context, x *experiment.Experiment, pending *job.Pending) (*result.Result, error) {
	s := &diagnosis{Experiment: x, Pending: pending, Diagnoser: d}
	err := s.run(ctx)
	if err == nil {
		err = s.addSASS(ctx)
	}
	return s.result, err
}

// diagnosis is the diagnosis of one configuration.
type diagnosis struct {
	*experiment.Experiment
	*job.Pending
	*Diagnoser

	job      *trial.Job
	result   *result.Result
	launches []*launch
	modules  []*module
	rates    model.Rates
}

func (s *diagnosis) run(ctx context.Context) (err error) {
	if s.job, _, err = s.Wait(ctx); err != nil {
		s.result, err = experiment.Unbuilt(s.Plan, err)
		return err
	}
	if call := s.job.Launches[0]; call.Python != nil {
		if s.result, _, err = s.Try(ctx, s.Pending, func(j *trial.Job) { j.Timing.Careful = true }); err == nil {
			s.note(call.Name + " is a Python function, so it is only checked and timed: `kerf diagnose -- python3 SCRIPT` looks into the kernels of a script")
		}
		return err
	}
	if err := s.readListings(ctx); err != nil {
		return err
	}
	// The benchmarks come first, since their buffers take the place of the spec's.
	if s.rates, err = measureRates(ctx, s.meter, s.Device.ClockMHz, s.launches); err != nil {
		return err
	}
	for _, l := range s.launches {
		l.Rates = s.rates
	}
	if s.Device.Emulated() {
		err = s.emulate(ctx)
	} else {
		err = s.measure(ctx)
	}
	if err != nil || !s.result.Status.Passed() {
		return err
	}
	return s.explain(ctx)
}

// check runs the ordinary trial, which gives the result its status and time.
func (s *diagnosis) check(ctx context.Context) (o *trial.Outcome, err error) {
	s.result, o, err = s.try(ctx, func(*trial.Job) {})
	return o, err
}

// narrowingBudget is a tenth of a run's, since no finding turns on a time's fourth digit.
const narrowingBudget = 25 * time.Millisecond

func (s *diagnosis) try(ctx context.Context, adjust func(*trial.Job)) (*result.Result, *trial.Outcome, error) {
	return s.Try(ctx, s.Pending, func(j *trial.Job) {
		j.Timing.Careful, j.Timing.Budget = true, narrowingBudget
		adjust(j)
		j.Exercise = trial.Inspected{Exercise: j.Exercise}
	})
}

// measure gives each launch its time and its counts on a card.
func (s *diagnosis) measure(ctx context.Context) error {
	o, err := s.check(ctx)
	if err != nil || !s.result.Status.Passed() {
		return err
	}
	for _, l := range s.launches {
		l.readFromTrial(o.Launched[l.index])
	}
	s.insertProbes()
	for _, l := range s.launches {
		r := s.result
		if len(s.job.Launches) > 1 {
			r, _, err = s.try(ctx, func(j *trial.Job) { j.Exercise = trial.Timed{Focus: l.index + 1} })
			if err != nil || !r.Status.Passed() {
				s.result = cmp.Or(r, s.result)
				return err
			}
		}
		l.Time = r.Time
		l.sampleOf(max(float64(l.Blocks())*countedMicroseconds/max(l.Time.Median, 1), leastSample))
	}
	return s.countWhole(ctx)
}

// explain turns the counts into the Diagnosis.
func (s *diagnosis) explain(ctx context.Context) (err error) {
	d := new(result.Diagnosis)
	subjects := make([]*finding.Subject, len(s.launches))
	var profiles []*probe.Profile
	for i, l := range s.launches {
		d.Launches = append(d.Launches, &l.Launch.Launch)
		if l.Profile == nil {
			continue
		}
		l.Describe(l.module.text)
		subjects[i], profiles = l.subject(), append(profiles, l.Profile)
		if !s.Device.Emulated() {
			subjects[i].Lab = lab{s, l}
		}
	}
	if d.Findings, d.Cleared, err = finding.Assess(ctx, subjects); err != nil {
		return err
	}
	if !s.Device.Emulated() {
		d.Ceilings = s.rates.Ceilings()
	}
	d.Counts, s.result.Diagnosis = model.Counts(profiles...), d
	return nil
}

func (s *diagnosis) note(text string) {
	if !slices.Contains(s.result.Notes, text) {
		s.result.Notes = append(s.result.Notes, text)
	}
}
