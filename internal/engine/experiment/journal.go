package experiment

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
	"kerf/internal/spec/space"
	"kerf/internal/trial/job"
)

// inputs collects the files that results rest on.
type inputs struct {
	spec    *spec.Spec
	code    job.Code
	reads   reads.Set // what the compilers had looked at, as of the last digests
	sources map[*source.Tree]bool
	data    map[string]string // with its digest, once that is known
}

func newInputs(s *spec.Spec, code job.Code) *inputs {
	return &inputs{spec: s, code: code, sources: map[*source.Tree]bool{}, data: map[string]string{}}
}

func (in *inputs) add(pending *job.Pending) {
	for _, tree := range pending.Sources() {
		in.sources[tree] = true
	}
	for _, b := range pending.Plan.Buffers {
		for _, file := range []datafile.File{b.File, b.ExpectFile} {
			if _, known := in.data[file.Path]; !known && file.Path != "" && !file.Lent {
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
	more := in.code.Reads(len(in.reads))
	if more != nil {
		in.reads = more
	}
	return more != nil
}

func (in *inputs) digests() (map[string]string, error) {
	// With an -I that depends on a parameter, one source has several trees.
	trees := map[string][]string{}
	for tree := range in.sources {
		trees[in.name(tree.Path)] = append(trees[in.name(tree.Path)], tree.Digest)
	}
	in.catchUp()
	digests := projectOf(in.spec).inputs(in.reads)
	for path, list := range trees {
		slices.Sort(list)
		digests[path] = strings.Join(slices.Compact(list), " ")
	}
	for path, digest := range in.data {
		if digest == "" {
			var err error
			if in.data[path], err = reads.Digest(in.spec.Workspace, path); err != nil {
				return nil, err
			}
		}
		digests[in.name(path)] = in.data[path]
	}
	return digests, nil
}

// AddInputs takes note of a job that Begin has not seen.
func (x *Experiment) AddInputs(pending *job.Pending) error {
	x.Note(pending.Notes...)
	before := len(x.inputs.sources) + len(x.inputs.data)
	x.inputs.add(pending)
	if len(x.inputs.sources)+len(x.inputs.data) == before {
		return nil
	}
	return x.AmendJournal()
}

// RecordReads comes before a result is recorded, so that the file never holds one without all that it rests on.
func (x *Experiment) RecordReads() error {
	if x.Journal == nil || !x.inputs.catchUp() {
		return nil
	}
	return x.AmendJournal()
}

// AmendJournal writes the header of the result file again, with the inputs as they are now known.
func (x *Experiment) AmendJournal() error {
	if x.Journal == nil {
		return nil
	}
	digests, err := x.inputs.digests()
	if err != nil {
		return err
	}
	if x.Journal.Shard != nil {
		x.addFiles(x.Journal.Shard.Files)
	}
	return x.Journal.Amend(digests)
}

func (x *Experiment) openJournal(command string) error {
	if x.Out == "" {
		return nil
	}
	digests, err := x.inputs.digests()
	if err != nil {
		return err
	}
	x.Journal, err = x.preview.OpenJournal(x.Spec.Workspace, x.Out, result.Header{
		Format: result.Format, Command: command, Device: x.Device, Spec: x.Spec.Path,
		SpecDigest: x.Spec.Digest, UnamendedDigest: x.Spec.UnamendedDigest, Inputs: digests, Compiler: x.Code.Compilers(), Function: x.Function,
	}, x.Fresh)
	x.preview = result.Preview{}
	if err != nil {
		return err
	}
	if change := projectOf(x.Spec).change(x.Journal.Inputs, reads.Set{}); change != "" {
		return result.Outdated(x.Out, change)
	}
	x.Note(x.Journal.Notes...)
	for _, r := range x.Journal.Results {
		// An older kerf's merge keeps the parameter, and drops the field.
		name, _ := r.Params.Get(x.Spec.Selector)
		r.Variant, _ = name.(string)
	}
	hasReads := slices.ContainsFunc(slices.Collect(maps.Keys(x.Journal.Inputs)), func(name string) bool { return strings.HasPrefix(name, readMark) })
	for tree := range x.inputs.sources {
		if tree.Untracked && !hasReads && len(x.Journal.Results) > 0 {
			x.Note(tree.Path + " includes a file named by a macro: if that has changed, the earlier results no longer hold, and --fresh replaces them")
		}
	}
	return nil
}

// Earlier returns the result that an interrupted sweep left for a configuration, or nil.
func (x *Experiment) Earlier(key string) *result.Result {
	return x.earlier(func(f *result.File) *result.Result { return f.Find(key) })
}

// EarlierOf is Earlier for the key of a configuration.
func (x *Experiment) EarlierOf(problem, params space.Point) *result.Result {
	return x.earlier(func(f *result.File) *result.Result { return f.FindConfiguration(problem, params) })
}

func (x *Experiment) earlier(find func(*result.File) *result.Result) *result.Result {
	if x.Journal == nil || x.Function != nil {
		return nil
	}
	r := find(&x.Journal.File)
	if r != nil && r.Status == result.Timeout && r.TimeoutSeconds < x.Timeout.Seconds() {
		return nil
	}
	return r
}

// addFiles gives a digest to each file that has none. That of one which is not there is "".
func (x *Experiment) addFiles(files map[string]string) {
	in := x.inputs
	if x.Bundle != "" {
		path := x.Spec.Workspace.Abs(x.Bundle)
		files[path], _ = reads.Digest(in.spec.Workspace, path)
		return
	}
	for path, digest := range in.data {
		files[in.name(path)] = digest
	}
	for tree := range in.sources {
		for _, path := range tree.Files() {
			if _, known := files[in.name(path)]; !known {
				files[in.name(path)], _ = reads.Digest(in.spec.Workspace, path)
			}
		}
	}
}

// AlsoRestsOn adds another Experiment's spec and files to the inputs of the result file, under names with this prefix.
func (x *Experiment) AlsoRestsOn(other *Experiment, prefix string) error {
	if x.Journal == nil {
		return nil
	}
	digests, err := other.inputs.digests()
	if err != nil {
		return err
	}
	inputs := map[string]string{prefix + "spec": other.Spec.Digest}
	for name, digest := range digests {
		inputs[prefix+name] = digest
	}
	return x.Journal.Amend(inputs)
}
