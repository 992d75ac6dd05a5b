package bundle

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"strings"
)

// sealer passes an archive on, but for its last bytes, whose place the seal takes.
type sealer struct {
	to   io.Writer
	hash hash.Hash
	held []byte
	size int64
}

func newSealer(to io.Writer) *sealer { return &sealer{to: to, hash: sha256.New()} }

func (s *sealer) Write(data []byte) (int, error) {
	s.held, s.size = append(s.held, data...), s.size+int64(len(data))
	ready := max(len(s.held)-sealBytes, 0)
	if _, err := io.MultiWriter(s.hash, s.to).Write(s.held[:ready]); err != nil {
		return 0, err
	}
	s.held = append(s.held[:0], s.held[ready:]...)
	return len(data), nil
}

// seal ends the archive that is being written to s.
func (s *sealer) seal(archive *zip.Writer) error {
	if err := cmp.Or(archive.SetComment(strings.Repeat(" ", sealBytes)), archive.Close()); err != nil {
		return err
	}
	_, err := fmt.Fprintf(s.to, sealFormat, Format, s.hash.Sum(nil))
	return err
}
