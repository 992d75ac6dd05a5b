package tune

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/datafile"
	"kerf/internal/trial/job"
)

// inputs collects the files that results rest on.
type inputs struct {
	spec    *spec.Spec
	builder *job.Builder
	reads   reads.Set // the builder's, as of the last digests
	sources map[*source.Tree]bool
	data    map[string]string // with its digest, once that is known
}

func newInputs(s *spec.Spec, builder *job.Builder) *inputs {
	return &inputs{spec: s, builder: builder, sources: map[*source.Tree]bool{}, data: map[string]string{}}
}

func (in *inputs) add(draft *job.Draft) {
	for _, tree := range draft.Sources() {
		in.sources[tree] = true
	}
	for _, b := range draft.Plan.Buffers {
		for _, file := range []datafile.File{b.File, b.ExpectFile} {
			if _, known := in.data[file.Path]; !known && file.Path != "" {
				in.data[file.Path] = ""
			}
		}
	}
}

// name is a file's path from the spec's folder, so that the folder may move.
func (in *inputs) name(path string) string {
	if relative, err := filepath.Rel(filepath.Dir(in.spec.Path), path); err == nil {
		return relative
	}
	return path
}

// catchUp reports whether the compilers have looked at anything new.
func (in *inputs) catchUp() bool {
	more := in.builder.Reads(len(in.reads))
	if more != nil {
		in.reads = more
	}
	return more != nil
}

func (in *inputs) digests() (map[string]string, error) {
	// With an -I that depends on a parameter, one source has several trees.
	variants := map[string][]string{}
	for tree := range in.sources {
		variants[in.name(tree.Path)] = append(variants[in.name(tree.Path)], tree.Digest)
	}
	in.catchUp()
	digests := projectOf(in.spec).inputs(in.reads)
	for path, list := range variants {
		slices.Sort(list)
		digests[path] = strings.Join(slices.Compact(list), " ")
	}
	for path, digest := range in.data {
		if digest == "" {
			var err error
			if in.data[path], err = reads.Digest(path); err != nil {
				return nil, err
			}
		}
		digests[in.name(path)] = in.data[path]
	}
	return digests, nil
}

// admit takes note of a draft that begin has not seen.
func (l *loop) admit(draft *job.Draft) error {
	l.note(draft.Notes...)
	before := len(l.inputs.sources) + len(l.inputs.data)
	l.inputs.add(draft)
	if len(l.inputs.sources)+len(l.inputs.data) == before {
		return nil
	}
	return l.amendJournal()
}

// admitReads comes before a result is recorded, so that the file never holds one without all that it rests on.
func (l *loop) admitReads() error {
	if l.journal == nil || !l.inputs.catchUp() {
		return nil
	}
	return l.amendJournal()
}

func (l *loop) amendJournal() error {
	if l.journal == nil {
		return nil
	}
	digests, err := l.inputs.digests()
	if err != nil {
		return err
	}
	if l.journal.Shard != nil {
		l.addFiles(l.journal.Shard.Files)
	}
	return l.journal.Amend(digests)
}

func (l *loop) openJournal(command string) error {
	if l.Out == "" {
		return nil
	}
	digests, err := l.inputs.digests()
	if err != nil {
		return err
	}
	l.journal, err = result.OpenJournal(l.Out, result.Header{
		Format: result.Format, Command: command, Device: l.Device, Spec: l.Spec.Path,
		SpecDigest: l.Spec.Digest, Unamended: l.Spec.Unamended, Inputs: digests, Compiler: l.builder.Compilers(),
	}, l.Fresh)
	if err != nil {
		return err
	}
	if change := projectOf(l.Spec).change(l.journal.Inputs, reads.Set{}); change != "" {
		return result.Outdated(l.Out, change)
	}
	l.note(l.journal.Notes...)
	hasReads := slices.ContainsFunc(slices.Collect(maps.Keys(l.journal.Inputs)), func(name string) bool { return strings.HasPrefix(name, readMark) })
	for tree := range l.inputs.sources {
		if tree.Untracked && !hasReads && len(l.journal.Results) > 0 {
			l.note(tree.Path + " includes a file named by a macro: if that has changed, the earlier results no longer hold, and --fresh replaces them")
		}
	}
	return nil
}

// earlier returns the result that an interrupted sweep left for a configuration, or nil.
func (l *loop) earlier(key string) *result.Result {
	if l.journal == nil {
		return nil
	}
	r := l.journal.Find(key)
	if r != nil && r.Status == result.Timeout && r.TimeoutSeconds < l.Timeout.Seconds() {
		return nil
	}
	return r
}
