package bundle

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kerf/internal/blame"
	"kerf/internal/dtype"
	"kerf/internal/human"
	"kerf/internal/npy"
	"kerf/internal/stamp"
	"kerf/internal/textfile"
)

// Writer makes a bundle, which appears at its path only when it is whole.
type Writer struct {
	Manifest

	path    string
	file    *os.File
	archive *zip.Writer
	written map[string]bool
}

// Create starts a bundle. Call Discard in the end, after Finish too.
func Create(path string) (*Writer, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, blame.Input.Errorf("%s is not a plain file", path)
	}
	// Not CreateTemp, whose file only its owner can read.
	partial := filepath.Join(filepath.Dir(path), fmt.Sprint(".kerf-partial-", rand.Uint64()))
	file, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrNotExist) {
		return nil, blame.Input.Errorf("%v", textfile.Describe(path, err))
	} else if err != nil {
		return nil, textfile.Describe(path, err)
	}
	return &Writer{Manifest: Manifest{Targets: map[string]*Target{}}, path: path, file: file, archive: zip.NewWriter(file), written: map[string]bool{}}, nil
}

// Discard removes an unfinished bundle.
func (w *Writer) Discard() {
	w.file.Close()
	_ = os.Remove(w.file.Name()) // it is gone if it was finished
}

// add writes an entry once. Its date is fixed, so that the same build gives the same bytes.
func (w *Writer) add(name string, method uint16, content io.Reader) error {
	if w.written[name] {
		return nil
	}
	w.written[name] = true
	entry, err := w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		_, err = io.Copy(entry, content)
	}
	if err != nil {
		return fmt.Errorf("writing %w", textfile.Describe(w.path, err))
	}
	return nil
}

func (w *Writer) compress(name, content string) error {
	if len(content) > mostBytes {
		return blame.Input.Errorf("%s: %s would be over the limit of %s", w.path, name, human.Bytes(mostBytes))
	}
	return w.add(name, zip.Deflate, strings.NewReader(content))
}

// AddImage adds a cubin or PTX under its SHA-256.
func (w *Writer) AddImage(hash string, image []byte) error {
	if w.written[imageFolder+hash] {
		return nil
	}
	return w.compress(imageFolder+hash, string(image))
}

// AddData adds the elements of a file.
func (w *Writer) AddData(from npy.File, t dtype.Type) error {
	if slices.ContainsFunc(w.Data, func(d Data) bool { return d.Path == from.Path && d.Type == t.Name }) {
		return nil
	}
	file, err := os.Open(from.Path)
	if err != nil {
		return textfile.Describe(from.Path, err)
	}
	defer file.Close()
	elements := func() io.Reader { return io.NewSectionReader(file, from.Offset, from.Count*int64(t.Size)) }
	hash := sha256.New()
	if _, err := io.Copy(hash, elements()); err != nil {
		return textfile.Describe(from.Path, err)
	}
	data := Data{from.Path, t.Name, fmt.Sprintf("%x", hash.Sum(nil))}
	w.Data = append(w.Data, data)
	if err = w.add(dataFolder+data.Digest, zip.Store, elements()); err == nil && stamp.Of(from.Path) != from.Stamp {
		return blame.Input.Errorf("%s changed while kerf was running: run it again", from.Path)
	}
	return err
}

// Finish adds the texts and the Manifest, and puts the bundle in its place. It returns its size.
func (w *Writer) Finish(specText, spaceText string) (int64, error) {
	manifest, err := json.Marshal(w.Manifest)
	if err == nil && w.Space != "" {
		err = w.compress(spaceEntry, spaceText)
	}
	if err = errors.Join(err, w.compress(specEntry, specText), w.compress(manifestEntry, string(manifest))); err != nil {
		return 0, err
	}
	size, err := seal(w.archive, w.file)
	if err = cmp.Or(err, w.file.Sync(), w.file.Close()); err == nil {
		err = os.Rename(w.file.Name(), w.path)
	}
	if err != nil {
		return 0, fmt.Errorf("writing %w", textfile.Describe(w.path, err))
	}
	return size, nil
}

// seal ends an archive that is being written to file.
func seal(archive *zip.Writer, file *os.File) (size int64, err error) {
	if err := cmp.Or(archive.SetComment(strings.Repeat(" ", sealBytes)), archive.Close()); err != nil {
		return 0, err
	}
	if size, err = file.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}
	hash, sealAt := sha256.New(), size-int64(sealBytes)
	if _, err = io.Copy(hash, io.NewSectionReader(file, 0, sealAt)); err == nil {
		_, err = file.WriteAt(fmt.Appendf(nil, sealFormat, Format, hash.Sum(nil)), sealAt)
	}
	return size, err
}
