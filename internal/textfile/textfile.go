// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
)

// MaxBytes is far above any real spec or source.
const MaxBytes = 64 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns a file's text, normalized.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", Describe(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", Describe(path, err)
	}
	if len(data) > MaxBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", path, MaxBytes>>20)
	}
	text := Normalize(data)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not text: it holds NUL bytes (save it as UTF-8)", path)
	}
	return text, nil
}

// Normalize drops a byte-order mark, gives Unix line ends, and decodes UTF-16. Other bytes are left as they are.
func Normalize(data []byte) string {
	text := string(data)
	if bytes.HasPrefix(data, []byte{0xFF, 0xFE}) {
		text = decodeUTF16(data, binary.LittleEndian)
	} else if bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		text = decodeUTF16(data, binary.BigEndian)
	}
	return lineEnds.Replace(strings.TrimLeft(text, "\uFEFF"))
}

// Describe words a failure to read or write path without naming the system call.
func Describe(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
