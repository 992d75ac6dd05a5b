package trial

import (
	"maps"
	"slices"

	"kerf/internal/spec/dtype"
)

// answerRecipe is a digest of all that the right answers rest on. It leaves out what
// only the timed launches use, so that a reference runs once for all the parameters that it ignores.
func (r *Runner) answerRecipe() string {
	deciding := slices.Clone(r.job.Reference)
	if r.shareVariables(r.job.Setup, r.job.Reference) {
		deciding = append(deciding, r.job.Setup...)
	}
	symbols := r.symbolsOf(deciding)
	parts := []any{symbols, r.job.Toolbox, len(r.job.Reference)}
	for _, call := range deciding {
		parts = append(parts, call.Code, call.Shape, call.Args, call.Moves, call.Python)
	}
	used := r.usedForAnswers(deciding)
	for _, mirrored := range symbols {
		used = slices.AppendSeq(used, maps.Keys(mirrored))
	}
	for _, b := range r.buffers {
		if !slices.Contains(used, b.Name) {
			continue
		}
		parts = append(parts, b.Name, b.Type.Name, b.Len, b.Shape, b.Seed, b.Role, b.Expect, b.Where, b.ExpectFile, b.RTol, b.ATol, r.relocations(b))
		if b.first != 0 {
			parts = append(parts, []byte(b.identity))
		}
	}
	return digest(parts...)
}

// usedForAnswers lists the buffers that have an answer in the spec, and those that calls, expect and where can reach.
func (r *Runner) usedForAnswers(calls []Call) []string {
	used := buffersOf(calls...)
	for _, b := range r.buffers {
		if b.hasSpecAnswer() || b.Where != nil {
			used = append(used, b.Name)
		}
		for _, formula := range []*Call{b.Expect, b.Where} {
			if formula != nil {
				used = append(used, formula.Buffers()...)
			}
		}
	}
	// A setup may have stored the addresses of its buffers in one of them.
	mayHoldPointers := func(name string) bool {
		return slices.Contains(used, name) && r.buffer(name).Type.Class != dtype.Float
	}
	for _, call := range r.job.Setup {
		if slices.ContainsFunc(call.Buffers(), mayHoldPointers) {
			used = append(used, call.Buffers()...)
		}
	}
	return used
}
