package result

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"kerf/internal/base/blame"
	"kerf/internal/base/inorder"
	"kerf/internal/base/outfile"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
)

// Journal is a result file that is being written. A result survives a kill once Add returns.
// It survives a power cut about a second later, or once Close returns.
type Journal struct {
	File
	// Notes says in what harmless ways the earlier results differ from those to come.
	Notes []string

	workspace  workspace.Workspace
	path       string
	file       *os.File
	syncer     *syncer // nil for a pipe or a terminal
	superseded bool    // some configuration has two lines
}

// describeChange says what differs between h and now that makes h's results invalid, or returns "".
func (h *Header) describeChange(now Header) string {
	switch {
	case h.Device.Name != now.Device.Name:
		return fmt.Sprintf("the device was %s, and is now %s", h.Device.Name, now.Device.Name)
	case h.SpecDigest != now.SpecDigest:
		return "the spec has changed"
	case h.Compiler != now.Compiler:
		return fmt.Sprintf("the compiler was %s, and is now %s", h.Compiler, now.Compiler)
	}
	for _, path := range slices.Sorted(maps.Keys(now.Inputs)) {
		if was, known := h.Inputs[path]; known && !covers(was, now.Inputs[path]) && !covers(now.Inputs[path], was) {
			return path + ", or a file that it includes, has changed"
		}
	}
	return ""
}

// covers compares lists of digests. A source has several if its includes depend on a parameter, and a search need not meet all.
func covers(list, other string) bool { return union(list, other) == union(list, "") }

func union(a, b string) string {
	return strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(a+" "+b))), " ")
}

// addInputs adds the inputs that only the other header has.
func (h *Header) addInputs(other Header) {
	if h.Inputs == nil {
		h.Inputs = map[string]string{}
	}
	for path, digests := range other.Inputs {
		h.Inputs[path] = union(h.Inputs[path], digests)
	}
}

// OpenJournal resumes the file at path, if it holds results under the same
// header. Unless fresh is set it never discards what the file holds.
func OpenJournal(w workspace.Workspace, path string, header Header, fresh bool) (*Journal, error) {
	return Preview{}.OpenJournal(w, path, header, fresh)
}

// Preview is a result file that was read before its new header was known. The zero Preview holds no results.
type Preview struct {
	File
	info os.FileInfo
}

// ReadPreview leaves whatever is wrong with the file for OpenJournal to say.
func ReadPreview(w workspace.Workspace, path string) Preview {
	info, err := w.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Preview{}
	}
	file, err := os.Open(w.Locate(path))
	if err != nil {
		return Preview{}
	}
	defer file.Close()
	if f, err := ReadFrom(path, file); err == nil {
		return Preview{*f, info}
	}
	return Preview{}
}

// OpenJournal does not read the file again if it is as it was.
func (p Preview) OpenJournal(w workspace.Workspace, path string, header Header, fresh bool) (*Journal, error) {
	return File{Header: header}.open(w, path, fresh, p)
}

// replace puts the results in place of those at path, atomically.
func (f File) replace(w workspace.Workspace, path string) error {
	j, err := f.open(w, path, true, Preview{})
	if err != nil {
		return err
	}
	return j.Close()
}

func (f File) open(w workspace.Workspace, path string, fresh bool, preview Preview) (*Journal, error) {
	_, absent := os.Lstat(w.Locate(path))
	file, err := w.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENOSPC) {
		return nil, fmt.Errorf("--out: %w", textfile.Describe(path, err))
	} else if err != nil {
		return nil, blame.Input.Errorf("--out: %w", textfile.Describe(path, err))
	}
	j := &Journal{File: f, workspace: w, path: path, file: file}
	if err := j.load(fresh, preview); err != nil {
		if absent != nil && j.syncer != nil {
			_ = os.Remove(w.Locate(path)) // this call made it, and holds its lock
		}
		j.file.Close()
		return nil, err
	}
	return j, nil
}

func (j *Journal) load(fresh bool, preview Preview) error {
	info, err := j.file.Stat()
	if err != nil {
		return outfile.Failure(j.path, err)
	} else if !info.Mode().IsRegular() {
		return outfile.Failure(j.path, j.write(j.file))
	}
	// Where locks don't work, as on some cluster file systems, the error is another.
	busy := syscall.Flock(int(j.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK
	if now, err := j.workspace.Stat(j.path); busy || err != nil || !os.SameFile(info, now) {
		return blame.Input.Errorf("another kerf is writing %s: give this one a file of its own", j.path)
	}
	j.syncer = &syncer{file: j.file, path: j.workspace.Locate(j.path)}
	if info.Size() == 0 {
		return j.start()
	}
	earlier := &preview.File
	if seen := preview.info; seen == nil || !os.SameFile(seen, info) || seen.Size() != info.Size() || seen.ModTime() != info.ModTime() {
		earlier, err = ReadFrom(j.path, j.file)
	}
	switch {
	case err != nil && fresh && j.isDamagedResults(info.Size()):
	case err != nil:
		return blame.Input.Errorf("%v, and --out would overwrite it: name another file", err)
	case fresh || len(earlier.Results) == 0:
	default:
		if err := j.adopt(earlier); err != nil {
			return err
		} else if !earlier.untidy && earlier.Loss == "" && j.hasOwnEnds(info.Size()) {
			return nil
		}
	}
	return j.rewrite()
}

// isDamagedResults tells a result file that cannot be read from a file of another kind.
func (j *Journal) isDamagedResults(size int64) bool {
	data, err := io.ReadAll(io.NewSectionReader(j.file, 0, size))
	return err == nil && (startsWithHeader(data) || startsCutShort(data) || onlyNULs(data))
}

// hasOwnEnds reports whether the file starts with the header as it is now and ends with a whole line, so that more can follow.
func (j *Journal) hasOwnEnds(size int64) bool {
	var header bytes.Buffer
	err := NewEncoder(&header).Encode(j.Header)
	start, end := make([]byte, header.Len()), []byte{0}
	_, startErr := j.file.ReadAt(start, 0)
	_, endErr := j.file.ReadAt(end, size-1)
	return cmp.Or(err, startErr, endErr) == nil && bytes.Equal(start, header.Bytes()) && end[0] == '\n'
}

// start fills an empty file. A header alone goes straight in, so that the first trial does not wait for the disk.
func (j *Journal) start() error {
	if len(j.Results) > 0 {
		return j.rewrite()
	}
	if err := j.write(j.file); err != nil {
		return errors.Join(outfile.Failure(j.path, err), j.file.Truncate(0))
	}
	return j.syncer.schedule()
}

// startsWithHeader tells a damaged result file from other JSON, such as a T1 file on one line.
func startsWithHeader(data []byte) bool {
	var header struct{ Format int }
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return json.Unmarshal(line, &header) == nil && header.Format > 0
}

func (j *Journal) adopt(earlier *File) error {
	change := earlier.describeChange(j.Header)
	if change == "" && earlier.Command != j.Command {
		change = "they come from kerf " + earlier.Command
	}
	if change != "" {
		return Outdated(j.path, change)
	}
	if earlier.Device.UUID != j.Device.UUID || earlier.Device.Driver != j.Device.Driver {
		j.Notes = append(j.Notes, fmt.Sprintf("the earlier results in %s come from another %s or another driver, and are kept", j.path, j.Device.Name))
	}
	if earlier.Loss != "" {
		j.Notes = append(j.Notes, earlier.Loss)
	}
	if note := earlier.TimerNote(j.path); note != "" {
		j.Notes = append(j.Notes, note)
	}
	j.addInputs(earlier.Header)
	j.Results, j.index = earlier.Results, earlier.index
	return nil
}

// Outdated is the error for results that a change has made invalid.
func Outdated(path, change string) error {
	return blame.Input.Errorf("the results in %s no longer hold: %s. Name another file, or replace them with --fresh", path, change)
}

// Amend adds inputs that were found later, and writes the header again.
func (j *Journal) Amend(inputs map[string]string) error {
	now := j.Header
	now.Inputs = inputs
	if j.describeChange(now) != "" {
		return Outdated(j.path, j.describeChange(now))
	}
	j.addInputs(now)
	if j.syncer == nil {
		return nil
	}
	return j.rewrite()
}

func (j *Journal) write(to io.Writer) error {
	if err := NewEncoder(to).Encode(j.Header); err != nil {
		return err
	}
	return inorder.Write(to, j.Results, func(text *bytes.Buffer, some []*Result) (err error) {
		encoder := NewEncoder(text)
		for _, r := range some {
			err = cmp.Or(err, encoder.Encode(r))
		}
		return err
	})
}

// rewrite replaces the file, atomically, by one with a line for each configuration.
func (j *Journal) rewrite() error {
	// Even a file that was named by a descriptor, as in /dev/stdout, must be replaced rather than emptied.
	target, err := filepath.EvalSymlinks(j.workspace.Locate(j.path))
	if err != nil {
		return outfile.Failure(j.path, err)
	}
	next, err := outfile.Create(j.workspace, target)
	if err != nil {
		return err
	}
	defer next.Discard()
	if err := j.write(next); err != nil {
		return err
	}
	file, err := next.CommitOpen()
	if err != nil {
		return err
	}
	j.syncer.cancel()
	j.file.Close()
	j.file, j.syncer, j.superseded = file, &syncer{file: file, path: target}, false
	return nil
}

// Add appends a result, which supersedes any earlier one of its configuration.
func (j *Journal) Add(r *Result) error {
	j.superseded = j.Put(r) || j.superseded
	if err := NewEncoder(j.file).Encode(r); err != nil || j.syncer == nil {
		return outfile.Failure(j.path, err)
	}
	return j.syncer.schedule()
}

// Close drops the superseded lines, and waits for the disk.
func (j *Journal) Close() (err error) {
	if j.syncer != nil {
		if j.superseded {
			err = j.rewrite()
		}
		err = cmp.Or(err, j.syncer.finish())
	}
	return cmp.Or(err, outfile.Failure(j.path, j.file.Close()))
}

// NewEncoder writes JSON that leaves the < and > of kernels' names readable.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
