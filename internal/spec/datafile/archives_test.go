package datafile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/spec/dtype"
)

func tensors(shape, offsets string, bytes int) string {
	header := fmt.Sprintf(`{"a":{"dtype":"F32","shape":[%s],"data_offsets":[%s]}}`, shape, offsets)
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + strings.Repeat("x", bytes)
}

func zipped(name, content string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	entry, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
	io.WriteString(entry, content)
	archive.Close()
	return data.String()
}

func TestArchives(t *testing.T) {
	long := zipped("a.npy", npyFile("<f4", "False", "30000,", 120000))
	for _, c := range []struct{ name, content, want string }{
		{"a.safetensors", tensors("2,3", "4,28", 30), "24 bytes"},
		{"a.safetensors", tensors("", "0,4", 4), "4 bytes"},
		{"a.safetensors", tensors("2,3", "0,24", 20), "cut short"},
		{"a.safetensors", tensors("2,3", "0,20", 24), "damaged"},
		{"a.safetensors", tensors("1", "-4,0", 24), "damaged"},
		{"a.safetensors", tensors("4294967296,4294967296", "0,0", 0), "damaged"},
		{"a.safetensors", "1234", "damaged"},
		{"a.npz", long, "120000 bytes"},
		{"a.npz", long[:len(long)-30], "cut short"},
		{"a.npz", long[:100000] + "y" + long[100001:], "damaged: zip: checksum error"},
		{"a.npz", zipped("a.npy", npyFile("<f4", "True", "2, 3", 24)), "Fortran order"},
		{"a.PTH", "12345678", "a PyTorch file"},
		{"a.h5", "12345678", "an HDF5 file"},
		{"pytorch_model.bin", zipped("archive/data.pkl", "1234"), "a PyTorch file"},
		{"12:00.bin", "PK\x03\x04", "4 bytes"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		os.WriteFile(path, []byte(c.content), 0o666)
		read := 0
		file, err := Inspect(workspace.Workspace{}, path, dtype.All[1])
		if err == nil {
			err = file.Read(4*file.Count, func(chunk []byte) error {
				read += len(chunk)
				return nil
			})
		}
		got := fmt.Sprint(read, " bytes")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s, %.80q: got %s, want %s", c.name, c.content, got, c.want)
		}
	}
}

func FuzzArchives(f *testing.F) {
	f.Add([]byte(tensors("2,3", "0,24", 24)))
	f.Add([]byte(zipped("a.npy", npyFile("<f4", "False", "2,", 8))))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, extension := range []string{".safetensors", ".npz", ".bin"} {
			a, err := findArray(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), extension, "", dtype.All[1:2])
			if err == nil && (a.count < 0 || a.offset < 0 || a.entry == "" && a.offset+4*a.count > int64(len(data))) {
				t.Errorf("%s: %d elements at %d", extension, a.count, a.offset)
			}
		}
	})
}
