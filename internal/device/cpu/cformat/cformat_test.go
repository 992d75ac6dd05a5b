package cformat

import (
	"strings"
	"testing"
)

// ring is memory in which every string ends.
type ring []byte

func (r ring) Load(address uint64, bytes int) (value uint64) {
	for i := range uint64(bytes) {
		if at := (address + i) % uint64(len(r)+1); at < uint64(len(r)) {
			value |= uint64(r[at]) << (8 * i)
		}
	}
	return value
}

func FuzzSprintf(f *testing.F) {
	f.Add("%-8.3f %#llx %s %*d %%%c %a %g", []byte("\x01\x02\x03\x04abcdefgh"))
	f.Fuzz(func(t *testing.T, format string, memory []byte) {
		if text, used := Sprintf(ring(memory), format, 0, 1<<20); !strings.Contains(format, "%") && (text != format || used != 0) {
			t.Errorf("%q became %q", format, text)
		}
	})
}
