package bundle

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/testkit/kerftest"

	"pgregory.net/rapid"
)

const sample = "testdata/format1.kerf"

func sampleEntries(t testing.TB) map[string]string {
	archive, err := zip.OpenReader(sample)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	entries := map[string]string{}
	for _, entry := range archive.File {
		reader, _ := entry.Open()
		data, _ := io.ReadAll(reader)
		entries[entry.Name] = string(data)
	}
	return entries
}

// forge writes a bundle with a good seal. Only an entry whose content starts with "deflate" is compressed.
func forge(t testing.TB, entries map[string]string) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "forged.kerf"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	sealer := newSealer(file)
	archive := zip.NewWriter(sealer)
	for name, content := range entries {
		header := &zip.FileHeader{Name: name}
		if strings.HasPrefix(content, "deflate") {
			header.Method = zip.Deflate
		}
		entry, _ := archive.CreateHeader(header)
		io.WriteString(entry, content)
	}
	if err := sealer.seal(archive); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

// openWhole reads all that a run could.
func openWhole(path string) error {
	b, err := Open(workspace.Workspace{}, path)
	if err != nil {
		return err
	}
	for _, data := range b.Data {
		if _, err := b.File(data); err != nil {
			return err
		}
	}
	for name := range b.entries {
		if hash, isImage := strings.CutPrefix(name, imageFolder); isImage && err == nil {
			_, err = b.Image(hash)
		}
	}
	return err
}

func expectRefusal(t interface{ Errorf(string, ...any) }, path, want string) {
	if err := openWhole(path); err == nil || blame.Of(err) != blame.Input || !regexp.MustCompile(want).MatchString(err.Error()) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAnyDamageIsFound(t *testing.T) {
	whole, _ := os.ReadFile(sample)
	path := filepath.Join(t.TempDir(), "damaged.kerf")
	if err := openWhole(sample); err != nil {
		t.Fatal(err)
	}
	kerftest.Property(t, func(t *rapid.T) {
		data, at := slices.Clone(whole), rapid.IntRange(0, len(whole)-1).Draw(t, "at")
		if rapid.Bool().Draw(t, "from the end") {
			at = len(whole) - 1 - at
		}
		data[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		if rapid.Bool().Draw(t, "cut") {
			data = data[:at]
		}
		os.WriteFile(path, data, 0o666)
		expectRefusal(t, path, "is damaged|is not a bundle|has bundle format")
	})
	os.WriteFile(path, whole[:len(whole)/2], 0o666)
	expectRefusal(t, path, "cut short")
	os.WriteFile(path, bytes.Replace(whole, []byte("kerf bundle 0001"), []byte("kerf bundle 0002"), 1), 0o666)
	expectRefusal(t, path, "has bundle format 2, and this kerf reads format 1")
	expectRefusal(t, filepath.Dir(path), "not a plain file")
}

func TestForgeriesAreRefused(t *testing.T) {
	good := sampleEntries(t)
	if err := openWhole(forge(t, good)); err != nil {
		t.Fatal(err)
	}
	first := func(folder string) string {
		names := slices.Sorted(maps.Keys(good))
		return names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, folder) })]
	}
	edit := func(old, new string) string { return strings.Replace(good[manifestEntry], old, new, 1) }
	outside := filepath.Join(t.TempDir(), "outside")
	for _, c := range []struct{ entry, content, want string }{
		{"../outside", "x", `no use for the entry "../outside"`},
		{outside, "x", "no use for the entry"},
		{specEntry, "", "it has no spec"},
		{specEntry, "deflate" + strings.Repeat("\x00", mostBytes), "spec is over the limit of 256 MiB"},
		{first(imageFolder), "", "it lacks the image"},
		{first(imageFolder), "x", "other content than its name says"},
		{first(dataFolder), "", "it lacks the data of table.bin"},
		{first(dataFolder), "deflate", "table.bin is not stored as it must be"},
		{manifestEntry, "{", "manifest.json: unexpected end"},
		{manifestEntry, edit(`"type":"i32"`, `"type":"i33"`), "not stored as it must be"},
		{manifestEntry, edit(`"programs":[`, `"programs":[null,`), "null in a list"},
		{manifestEntry, edit(`"size":8`, `"size":-8`), "impossible size"},
		{manifestEntry, edit(`"size":8`, `"size":4`), "impossible size"},
		{manifestEntry, edit(`"size":4`, `"size":4000000000`), "impossible size"},
		{manifestEntry, edit(`"offset":4`, fmt.Sprint(`"offset":`, 1<<63-1)), "impossible size"},
	} {
		entries := maps.Clone(good)
		entries[c.entry] = c.content
		if c.content == "" {
			delete(entries, c.entry)
		}
		expectRefusal(t, forge(t, entries), c.want)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("an entry was written out")
	}
}

// FuzzArchive goes past the seal, which no mutation would survive.
func FuzzArchive(f *testing.F) {
	data := dataFolder + digest(nil)
	small, _ := os.ReadFile(forge(f, map[string]string{
		specEntry: "deflate", data: "1234", imageFolder + digest([]byte("x")): "x",
		manifestEntry: `{"data":[{"type":"u8","digest":"` + digest(nil) + `"}]}`,
	}))
	f.Add(small[:len(small)-sealBytes])
	path := filepath.Join(f.TempDir(), "fuzzed.kerf")
	f.Fuzz(func(t *testing.T, body []byte) {
		os.WriteFile(path, fmt.Appendf(slices.Clone(body), "kerf bundle 0001 %s", digest(body)), 0o666)
		if err := openWhole(path); err != nil && blame.Of(err) != blame.Input {
			t.Error(err)
		}
	})
}
