package server

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
)

func FuzzSplit(f *testing.F) {
	f.Add("-f k.cu\t-H '#define N 4' ''")
	f.Fuzz(func(t *testing.T, command string) {
		strip := strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "", "\v", "", "\f", "", "'", "").Replace
		if words, err := Split(command); err == nil && strip(strings.Join(words, "")) != strip(command) {
			t.Errorf("%q became %q", command, words)
		}
	})
}

func FuzzFrame(f *testing.F) {
	f.Add(appendFrame(nil, frameArgs, joinList([]string{"kerf", "run"})))
	f.Fuzz(func(t *testing.T, data []byte) {
		if kind, body, err := readFrame(bufio.NewReader(bytes.NewReader(data))); err == nil && !bytes.HasPrefix(data, appendFrame(nil, kind, body)) {
			t.Errorf("%q was read as %d, %q", data, kind, body)
		}
	})
}
