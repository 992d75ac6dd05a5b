// Package datafile finds and reads the elements in a data file: NumPy's .npy or .npz, .safetensors, or raw.
package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kerf/internal/base/human"
	"kerf/internal/base/lazy"
	"kerf/internal/base/stamp"
	"kerf/internal/base/suggest"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/spec/dtype"
)

// File says where a file's elements are.
type File struct {
	Path   string
	Dir    string // that a relative Path starts from; "" for the process's own folder
	Member string // the name that follows the path, to pick one of several arrays
	Entry  string // of the ZIP archive at Path, if Offset counts from the start of that
	Offset int64  // bytes before the first element
	Count  int64
	// Stored and Rounded name two float types, if the file has a wider one than its buffer.
	Stored, Rounded string
	Stamp           stamp.Stamp
	// Seen makes a file that is too new for its Stamp to be trusted differ at each look.
	Seen int64
	// Lent is set for an array of the caller's, which lasts as long as the request. If that is on the card, Path only describes it.
	Lent bool
	Card device.Exported
}

// Name is the path with the member, as Inspect takes them.
func (f File) Name() string { return Join(f.Path, f.Member) }

// Join undoes Split.
func Join(path, member string) string {
	if member == "" {
		return path
	}
	return path + ":" + member
}

var withMember = lazy.Regexp(`(?is)^(.*?\.(?:safetensors|npz)):(.+)$`)

// Split parts "w.safetensors:name". Any other path may have a colon of its own.
func Split(name string) (path, member string) {
	if parts := withMember().FindStringSubmatch(name); parts != nil {
		return parts[1], parts[2]
	}
	return name, ""
}

// Raw takes a whole file as data, whatever it starts with. It leaves Count to the caller.
func Raw(w workspace.Workspace, path string) (File, error) {
	info, err := w.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a plain file")
	}
	if err != nil {
		return File{}, textfile.Describe(path, err)
	}
	f := File{Path: path, Dir: w.Dir, Stamp: stamp.From(info)}
	if !f.Stamp.Settled() {
		f.Seen = time.Now().UnixNano()
	}
	return f, nil
}

// Open opens the whole file.
func (f File) Open() (*os.File, error) {
	file, err := os.Open(workspace.Workspace{Dir: f.Dir}.Locate(f.Path))
	if err != nil {
		return nil, textfile.Describe(f.Path, err)
	}
	return file, nil
}

// array is what a file's header says of some elements.
type array struct {
	entry         string
	offset, count int64
	stored        dtype.Type
}

// Inspect checks that a file, or the member that follows its path, holds elements of type t.
func Inspect(w workspace.Workspace, name string, t dtype.Type) (File, error) {
	return inspect(w, name, []dtype.Type{t})
}

// InspectAnswer is Inspect for a right answer, which may have been worked out in a wider float type.
func InspectAnswer(w workspace.Workspace, name string, t dtype.Type) (File, error) {
	types := []dtype.Type{t}
	for _, wider := range dtype.All {
		if t.Class == dtype.Float && wider.Class == dtype.Float && wider.Size > t.Size && wider.Size >= 4 {
			types = append(types, wider)
		}
	}
	return inspect(w, name, types)
}

// inspect accepts any of the types. The first is the buffer's.
func inspect(w workspace.Workspace, name string, types []dtype.Type) (File, error) {
	path, member := Split(name)
	f, err := Raw(w, path)
	if err != nil {
		return File{}, explainMissing(name, err)
	}
	file, err := f.Open()
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	a, err := findArray(io.NewSectionReader(file, 0, f.Stamp.Size), strings.ToLower(filepath.Ext(path)), member, types)
	if err != nil {
		return File{}, textfile.Describe(name, err)
	}
	f.Member, f.Entry, f.Offset, f.Count = member, a.entry, a.offset, a.count
	if a.stored != types[0] {
		f.Stored, f.Rounded = a.stored.Name, types[0].Name
	}
	return f, nil
}

func findArray(file *io.SectionReader, extension, member string, types []dtype.Type) (array, error) {
	start, err := readStart(file)
	switch t := types[0]; {
	case err != nil:
		return array{}, err
	case bytes.HasPrefix(start, []byte(magic)) && member == "":
		return wholeArray(start, file.Size(), types)
	case extension == ".npz":
		return findInNPZ(file, member, types)
	case extension == ".safetensors":
		return findTensor(file, member, types)
	case extension == ".npy":
		return array{}, errors.New("it is not a .npy file: write one array with numpy.save")
	case unreadFormats[extension] != "":
		return array{}, unread(unreadFormats[extension])
	case isTorch(start, file):
		return array{}, unread(pyTorch)
	case file.Size()%int64(t.Size) != 0:
		return array{}, fmt.Errorf("its %d bytes are not a whole number of %s elements", file.Size(), t.Name)
	default:
		return array{count: file.Size() / int64(t.Size), stored: t}, nil
	}
}

// choose returns the member that was asked for, or else the only one.
func choose(member string, names []string) (string, error) {
	slices.Sort(names)
	switch {
	case slices.Contains(names, member):
		return member, nil
	case len(names) == 0:
		return "", errors.New("it holds no array")
	case member != "":
		return "", fmt.Errorf("there is no array %q among %s%s", member, human.List(names), suggest.Hint(member, names))
	case len(names) > 1:
		return "", fmt.Errorf("it holds %s: put a colon after the path, and one of %s", human.Of(len(names), "array"), human.List(names))
	}
	return names[0], nil
}
