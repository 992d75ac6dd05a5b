package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/dtype"
)

// The archive's entries.
const (
	manifestEntry = "manifest.json"
	specEntry     = "spec"
	spaceEntry    = "space"
	imageFolder   = "images/"
	dataFolder    = "data/" // not compressed, so that a trial reads it in place
)

const (
	// mostBytes is for each entry but data, after decompression.
	mostBytes = 256 << 20
	// keptBytes of images stay in memory, since the configurations of a sweep share them.
	keptBytes = 64 << 20
)

// The seal is the archive's comment, and so the end of the file: the format, and the SHA-256 of every byte before the seal.
const (
	sealFormat = "kerf bundle %04d %064x"
	sealBytes  = len("kerf bundle 0001 ") + 2*sha256.Size
)

// Bundle is an open bundle. Any goroutine may use it. Its file is closed when it is collected.
type Bundle struct {
	Manifest
	Path                string
	SpecText, SpaceText string

	file    datafile.File
	entries map[string]*zip.File

	mutex     sync.Mutex
	images    map[string][]byte
	imageSize int
}

// Open checks every byte of a bundle, and reads its Manifest.
func Open(w workspace.Workspace, path string) (*Bundle, error) {
	whole, err := datafile.Raw(w, path)
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	file, err := whole.Open()
	if err != nil {
		return nil, blame.Input.Errorf("%w", err)
	}
	b := &Bundle{Path: path, file: whole}
	if err = b.checkSeal(file, whole.Stamp.Size); err == nil {
		err = b.damaged(b.load(file, whole.Stamp.Size))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return b, nil
}

// damaged passes nil through.
func (b *Bundle) damaged(err error) error {
	if err == nil {
		return nil
	}
	return blame.Input.Errorf("%s is damaged: %v; copy it again, or build it again", b.Path, err)
}

func (b *Bundle) checkSeal(file io.ReaderAt, size int64) error {
	start, end, sealAt := make([]byte, 4), make([]byte, sealBytes), max(size-int64(sealBytes), 0)
	_, _ = file.ReadAt(start, 0) // what is too short to read matches nothing
	_, _ = file.ReadAt(end, sealAt)
	seal := regexp.MustCompile(`^kerf bundle (\d{4}) ([0-9a-f]{64})$`).FindSubmatch(end)
	if seal == nil && string(start) == "PK\x03\x04" {
		return b.damaged(errors.New("it does not end with a bundle's seal, as if it had been cut short"))
	} else if seal == nil {
		return blame.Input.Errorf("%s is not a bundle: `kerf build` makes one", b.Path)
	}
	if format, _ := strconv.Atoi(string(seal[1])); format < 1 || format > Format {
		return blame.Input.Errorf("%s has bundle format %d, and this kerf reads format %d: use a newer kerf, or build it again with this one", b.Path, format, Format)
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, sealAt)); err != nil {
		return textfile.Describe(b.Path, err)
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != string(seal[2]) {
		return b.damaged(errors.New("its content does not match its checksum"))
	}
	return nil
}

func (b *Bundle) load(file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	entryName := regexp.MustCompile(`^(manifest\.json|spec|space|(images|data)/[0-9a-f]{64})$`)
	b.entries = map[string]*zip.File{}
	for _, entry := range archive.File {
		if !entryName.MatchString(entry.Name) || b.entries[entry.Name] != nil {
			return fmt.Errorf("it has no use for the entry %q", entry.Name)
		}
		b.entries[entry.Name] = entry
	}
	manifest, err := b.read(manifestEntry)
	if err != nil {
		return err
	}
	if err := b.Decode(manifest); err != nil {
		return err
	}
	spec, err := b.read(specEntry)
	b.SpecText = string(spec)
	if err == nil && b.Space != "" {
		spec, err = b.read(spaceEntry)
		b.SpaceText = string(spec)
	}
	return err
}

// Decode replaces the Manifest, and holds it to the bundle's entries.
func (b *Bundle) Decode(manifest []byte) error {
	b.Manifest = Manifest{}
	if err := json.Unmarshal(manifest, &b.Manifest); err != nil {
		return fmt.Errorf("%s: %w", manifestEntry, err)
	}
	return b.check(func(entry string) bool { return b.entries[entry] != nil })
}

// read relies on the archive's reader, which gives no more than an entry claims to hold.
func (b *Bundle) read(name string) ([]byte, error) {
	entry := b.entries[name]
	if entry == nil {
		return nil, fmt.Errorf("it has no %s", name)
	} else if entry.UncompressedSize64 > mostBytes {
		return nil, fmt.Errorf("%s is over the limit of %s", name, human.Bytes(mostBytes))
	}
	var data bytes.Buffer
	reader, err := entry.Open()
	if err == nil {
		_, err = data.ReadFrom(reader)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data.Bytes(), nil
}

// Image returns a cubin or PTX that the Manifest names.
func (b *Bundle) Image(hash string) ([]byte, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if image := b.images[hash]; image != nil {
		return image, nil
	}
	image, err := b.read(imageFolder + hash)
	// A resident worker keeps modules by this name, for other specs too.
	if err == nil && (len(image) == 0 || digest(image) != hash) {
		err = fmt.Errorf("the image %s has other content than its name says", hash)
	}
	if err != nil {
		return nil, b.damaged(err)
	}
	b.imageSize += len(image)
	if b.images == nil || b.imageSize > keptBytes {
		b.images, b.imageSize = map[string][]byte{}, len(image)
	}
	b.images[hash] = image
	return image, nil
}

// File says where in the bundle some of its Data lies.
func (b *Bundle) File(data Data) (datafile.File, error) {
	entry, file := b.entries[dataFolder+data.Digest], b.file
	element, known := dtype.Named(data.Type)
	offset, err := entry.DataOffset()
	if err != nil || !known || entry.Method != zip.Store || offset > file.Stamp.Size || entry.CompressedSize64 > uint64(file.Stamp.Size-offset) {
		return file, b.damaged(fmt.Errorf("the data of %s is not stored as it must be", data.Path))
	}
	file.Offset, file.Count = offset, int64(entry.CompressedSize64)/int64(element.Size)
	return file, nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
