package tune

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/job"
	"kerf/internal/npy"
	"kerf/internal/result"
	"kerf/internal/source"
	"kerf/internal/spec"
)

// inputs collects the files that results rest on.
type inputs struct {
	spec    *spec.Spec
	sources map[*source.Tree]bool
	data    map[string]bool
}

func newInputs(s *spec.Spec) *inputs {
	return &inputs{s, map[*source.Tree]bool{}, map[string]bool{}}
}

func (in *inputs) add(draft *job.Draft) {
	for _, tree := range draft.Sources() {
		in.sources[tree] = true
	}
	for _, b := range draft.Plan.Buffers {
		for _, file := range []npy.File{b.File, b.ExpectFile} {
			if file.Path != "" {
				in.data[file.Path] = true
			}
		}
	}
}

// digests names each file from the spec's folder, so that the folder may move.
func (in *inputs) digests() (map[string]string, error) {
	name := func(path string) string {
		if relative, err := filepath.Rel(filepath.Dir(in.spec.Path), path); err == nil {
			return relative
		}
		return path
	}
	// With an -I that depends on a parameter, one source has several trees.
	variants := map[string][]string{}
	for tree := range in.sources {
		variants[name(tree.Path)] = append(variants[name(tree.Path)], tree.Digest)
	}
	digests := map[string]string{}
	for path, list := range variants {
		slices.Sort(list)
		digests[path] = strings.Join(slices.Compact(list), " ")
	}
	for path := range in.data {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		if file.Close(); err != nil {
			return nil, err
		}
		digests[name(path)] = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return digests, nil
}

func (l *loop) openJournal(command string, in *inputs) error {
	if l.Out == "" {
		return nil
	}
	digests, err := in.digests()
	if err != nil {
		return err
	}
	l.journal, err = result.OpenJournal(l.Out, result.Header{
		Format: result.Format, Command: command, Device: l.Device, Spec: l.Spec.Path,
		SpecDigest: l.Spec.Digest, Inputs: digests, Compiler: "CUDA " + l.Compiler.Toolkit().Version(),
	}, l.Fresh)
	if err != nil {
		return err
	}
	l.note(l.journal.Notes...)
	for tree := range in.sources {
		if tree.Untracked && len(l.journal.Results) > 0 {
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
