package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/result"
	"kerf/internal/result/report"
)

// observer shows what comes up during a loop: notes and kernels' own output, each once.
type observer struct {
	*console
	json         bool
	leavesOutput bool // to the one who writes the results
	progress     *report.Progress
	said         map[[sha256.Size]byte]bool
}

func (o *observer) isNew(text string) bool {
	if o.said == nil {
		o.said = map[[sha256.Size]byte]bool{}
	}
	key := sha256.Sum256([]byte(text))
	defer func() { o.said[key] = true }()
	return text != "" && !o.said[key]
}

func (o *observer) Planned(problems, trials, done int) {}

func (o *observer) Note(text string) {
	if o.isNew(text) {
		o.progress.Clear()
		o.note(text)
	}
}

func (o *observer) Tried(r *result.Result) {
	if o.leavesOutput || !o.isNew(r.Output) {
		return
	}
	to := o.stdout
	o.progress.Clear()
	if o.json {
		to = o.stderr
	}
	fmt.Fprintln(to, strings.TrimSuffix(r.Output, "\n"))
}

func (o *observer) Solved(results []*result.Result, _ *result.Winner) {
	for _, r := range results {
		for _, note := range r.Notes {
			o.Note(note)
		}
	}
}

// noteLoss says so if a file has been cut short.
func (c *console) noteLoss(f *result.File) {
	if f.Loss != "" {
		c.note(f.Loss)
	}
}

// conclude prints the JSON, if asked for, and turns a loop's results into the command's error.
func (o *observer) conclude(found *result.Report, err error) error {
	o.progress.Clear()
	if errors.Is(err, context.Canceled) {
		found.Error = "interrupted"
	} else if err != nil {
		found.Error = err.Error()
	}
	if o.json && (err == nil || len(found.Results) > 0) {
		err = errors.Join(err, result.NewEncoder(o.stdout).Encode(found))
	}
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(found.Results, func(r *result.Result) bool { return r.Status == result.Unsupported }); at >= 0 {
		return blame.Environment.Errorf("%s", found.Results[at].Message)
	}
	for _, results := range result.ByProblem(found.Results) {
		if !slices.ContainsFunc(results, func(r *result.Result) bool { return r.Status.Passed() }) {
			return exitStatus(blame.Kernel)
		}
	}
	return nil
}
