// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"kerf/internal/base/workspace"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is far above any real spec or source.
const MaxBytes = 64 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns a file's text, normalized.
func Read(w workspace.Workspace, path string) (string, error) {
	data, err := ReadBytes(w, path, MaxBytes)
	if err != nil {
		return "", err
	}
	text := Normalize(data)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not text: it holds NUL bytes (save it as UTF-8)", path)
	}
	return text, nil
}

// ReadBytes returns a file of any kind, unless it is over the limit.
func ReadBytes(w workspace.Workspace, path string, limit int64) ([]byte, error) {
	if text, given := w.Given(path); given && int64(len(text)) > limit {
		return nil, tooLarge(path, limit)
	} else if given {
		return []byte(text), nil
	}
	file, err := os.Open(w.Locate(path))
	if err != nil {
		return nil, Describe(path, err)
	}
	defer file.Close()
	var data bytes.Buffer
	size := int64(0)
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if size <= limit {
		data.Grow(int(size) + bytes.MinRead)
		if size, err = data.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
			return nil, Describe(path, err)
		}
	}
	if size > limit {
		return nil, tooLarge(path, limit)
	}
	return data.Bytes(), nil
}

func tooLarge(path string, limit int64) error {
	return fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
}

// Normalize drops a byte-order mark, gives Unix line ends, and decodes UTF-16. Other bytes are left as they are.
func Normalize(data []byte) string {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders replace what is not valid
	return lineEnds.Replace(strings.TrimLeft(string(decoded), "\uFEFF"))
}

// Describe words a failure to read or write path without naming the system call.
func Describe(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
