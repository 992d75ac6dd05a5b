package bundle

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/dtype"
)

// Writer makes a bundle, which appears at its path only when it is whole.
type Writer struct {
	Manifest

	path    string
	file    *outfile.File
	sealer  *sealer
	archive *zip.Writer
	written map[string]bool
}

// Create starts a bundle. Call Discard in the end, after Finish too.
func Create(w workspace.Workspace, path string) (*Writer, error) {
	file, err := outfile.Create(w, path)
	if err != nil {
		return nil, err
	}
	sealer := newSealer(file)
	return &Writer{Manifest: Manifest{Targets: map[string]*Target{}}, path: path, file: file, sealer: sealer, archive: zip.NewWriter(sealer), written: map[string]bool{}}, nil
}

// Discard removes an unfinished bundle.
func (w *Writer) Discard() { w.file.Discard() }

// add writes an entry once. Its date is fixed, so that the same build gives the same bytes.
func (w *Writer) add(name string, method uint16, write func(entry io.Writer) error) error {
	if w.written[name] {
		return nil
	}
	w.written[name] = true
	entry, err := w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		return err
	}
	return write(entry)
}

func (w *Writer) compress(name, content string) error {
	if len(content) > mostBytes {
		return blame.Input.Errorf("%s: %s would be over the limit of %s", w.path, name, human.Bytes(mostBytes))
	}
	return w.add(name, zip.Deflate, func(entry io.Writer) error {
		_, err := io.WriteString(entry, content)
		return err
	})
}

// AddImage adds a cubin or PTX under its SHA-256.
func (w *Writer) AddImage(hash string, image []byte) error {
	if w.written[imageFolder+hash] {
		return nil
	}
	return w.compress(imageFolder+hash, string(image))
}

// AddData adds the elements of a file, unpacked and in type t.
func (w *Writer) AddData(from datafile.File, t dtype.Type) error {
	if slices.ContainsFunc(w.Data, func(d Data) bool { return d.Path == from.Name() && d.Type == t.Name }) {
		return nil
	}
	writeElements := func(to io.Writer) error {
		return from.Read(from.Count*int64(t.Size), func(chunk []byte) error {
			_, err := to.Write(chunk)
			return err
		})
	}
	hash := sha256.New()
	if err := writeElements(hash); err != nil {
		return err
	}
	data := Data{from.Name(), t.Name, fmt.Sprintf("%x", hash.Sum(nil))}
	w.Data = append(w.Data, data)
	return w.add(dataFolder+data.Digest, zip.Store, writeElements)
}

// Finish adds the texts and the Manifest, and puts the bundle in its place. It returns its size.
func (w *Writer) Finish(specText, spaceText string) (int64, error) {
	manifest, err := json.Marshal(w.Manifest)
	if err == nil && w.Space != "" {
		err = w.compress(spaceEntry, spaceText)
	}
	if err = cmp.Or(err, w.compress(specEntry, specText), w.compress(manifestEntry, string(manifest))); err != nil {
		return 0, err
	}
	if err := w.sealer.seal(w.archive); err != nil {
		return 0, err
	}
	return w.sealer.size, w.file.Commit()
}
