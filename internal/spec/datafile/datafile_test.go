package datafile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/spec/dtype"
)

func npyFile(descr, order, shape string, bytes int) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, order, shape)
	return magic + "\x01\x00" + string([]byte{byte(len(header)), 0}) + header + strings.Repeat("x", bytes)
}

func TestInspect(t *testing.T) {
	for _, c := range []struct{ name, content, buffer, want string }{
		{"a.npy", npyFile("<f4", "False", "2, 3", 24), "f32", "6 elements"},
		{"a.npy", npyFile("<f4", "True", "6,", 24), "f32", "6 elements"},
		{"a.npy", npyFile("<f8", "False", "", 8), "f64", "1 elements"},
		{"a.npy", npyFile("<u2", "False", "4,", 8), "bf16", "4 elements"},
		{"a.bin", "12345678", "f16", "4 elements"},
		{"a.npy", npyFile("<f8", "False", "3,", 24), "f32", "it holds float64, but the buffer is f32: save it with astype(numpy.float32)"},
		{"a.npy", npyFile("<f2", "False", "4,", 8), "bf16", "save its bits as uint16"},
		{"a.npy", npyFile(">f4", "False", "6,", 24), "f32", "big-endian"},
		{"a.npy", npyFile("<f4", "True", "2, 3", 24), "f32", "Fortran order"},
		{"a.npy", npyFile("<f4", "False", "2, 3", 20), "f32", "promises 24 bytes of data, but it holds 20"},
		{"a.npy", npyFile("<f4", "False", "4294967296, 4294967296", 0), "f32", "damaged"},
		{"a.npy", "1,2,3,4\n", "f32", "not a .npy file"},
		{"a.bin", "12345", "f32", "not a whole number of f32 elements"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		os.WriteFile(path, []byte(c.content), 0o666)
		element, _ := dtype.Named(c.buffer)
		file, err := Inspect(workspace.Workspace{}, path, element)
		got := fmt.Sprint(file.Count, " elements")
		if err != nil {
			got = err.Error()
		} else if file.Offset+file.Count*int64(element.Size) != int64(len(c.content)) {
			t.Errorf("%q: the data is said to start at %d", c.content, file.Offset)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q as %s: got %s, want %s", c.content, c.buffer, got, c.want)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add([]byte(npyFile("<f4", "False", "2, 3", 24)))
	f.Fuzz(func(t *testing.T, start []byte) {
		if a, err := parseHeader(start, dtype.All[1:2]); err == nil && (a.count < 0 || a.offset > int64(len(start))) {
			t.Errorf("%d elements at %d", a.count, a.offset)
		}
	})
}
