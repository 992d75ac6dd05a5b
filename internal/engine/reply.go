package engine

import (
	"context"
	"errors"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/engine/event"
	"kerf/internal/result"
)

// Reply is what a command that tries kernels has found.
type Reply struct {
	*result.Report
	// Passed is false if the kernel is at fault, for which the command line exits with status 1.
	Passed bool `json:"passed"`
}

// Describe gives an error of a method as plain data.
func Describe(err error) *blame.Error {
	if errors.Is(err, context.Canceled) {
		return &blame.Error{Party: blame.Input, Message: "interrupted"}
	}
	return blame.Describe(err)
}

// FailedReport is the report of a command that failed before it had any.
func FailedReport(err error) *result.Report {
	found := result.NewReport(nil)
	found.Failure = Describe(err)
	found.Error = found.Failure.Message
	return found
}

// passRule says whether a finished report passes.
type passRule func(*result.Report) (bool, error)

// someOnEachProblem passes if each problem has a result that does.
func someOnEachProblem(found *result.Report) (bool, error) {
	for _, results := range result.ByProblem(found.Results) {
		if !slices.ContainsFunc(results, func(r *result.Result) bool { return r.Status.Passed() }) {
			return false, nil
		}
	}
	return true, nil
}

// everyResult passes if all results do, and any program that they come from.
func everyResult(found *result.Report) (bool, error) {
	if found.Program != nil && found.Program.Status != result.OK {
		return false, nil
	}
	return !slices.ContainsFunc(found.Results, func(r *result.Result) bool { return !r.Status.Passed() }), nil
}

// performAndJudge is perform for a method that replies with a Report. body may return nil along with an error.
func performAndJudge(ctx context.Context, e *Engine, w workspace.Workspace, listen event.Listener, passes passRule, body func(*command) (*result.Report, error)) (*Reply, error) {
	found, err := perform(ctx, e, w, listen, body)
	if found == nil {
		return &Reply{Report: FailedReport(err)}, err
	}
	reply := &Reply{Report: found}
	unsupported := slices.IndexFunc(found.Results, func(r *result.Result) bool { return r.Status == result.Unsupported })
	switch {
	case err != nil:
		found.Error = Describe(err).Message
	case unsupported >= 0:
		err = blame.Environment.Errorf("%s", found.Results[unsupported].Message)
	default:
		reply.Passed, err = passes(found)
	}
	if err != nil {
		reply.Passed, found.Failure = false, Describe(err)
	}
	return reply, err
}
