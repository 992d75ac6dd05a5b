package result

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/spec/space"

	"golang.org/x/text/encoding/unicode"
)

const manyResults = 9000

// largeFile is several blocks long.
func largeFile() string {
	var text strings.Builder
	_ = NewEncoder(&text).Encode(header())
	for i := range int64(manyResults) {
		r := timed(i, float64(i), 0, 1)
		r.Output = strings.Repeat("µ", 100+int(i%50))
		_ = NewEncoder(&text).Encode(r)
	}
	return text.String()
}

func TestALargeFileReadsAlikeHoweverItIsSaved(t *testing.T) {
	text := largeFile()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	packer.Write([]byte(text))
	packer.Close()
	for name, saved := range map[string]string{
		"plain": text, "marked": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16": wide, "gzip": packed.String(), "no last line end": strings.TrimSuffix(text, "\n"), "capitals": strings.ReplaceAll(text, `"status"`, `"Status"`),
	} {
		path := filepath.Join(t.TempDir(), "r.jsonl")
		os.WriteFile(path, []byte(saved), 0o666)
		f, err := Read(workspace.Workspace{}, path)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var again strings.Builder
		if err := (&Journal{File: *f}).write(&again); err != nil || again.String() != text || f.Loss != "" {
			t.Errorf("%s: %d results, %q, %v", name, len(f.Results), f.Loss, err)
		}
	}
}

func TestAFaultInALargeFileHasItsLine(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		lines := strings.Split(largeFile(), "\n")
		lines[7000] = lines[7000][:40] + strings.Repeat("\x00", 3<<20)
		f, err := Parse("r", []byte(strings.Join(lines, end)))
		if err != nil || len(f.Results) != manyResults-1 || !strings.Contains(f.Loss, "line 7001") {
			t.Fatalf("a gap: %v", err)
		}
		lines[8000] = "nonsense"
		if _, err := Parse("r", []byte(strings.Join(lines, end))); err == nil || !strings.HasPrefix(err.Error(), "r:8001: this line is not a result") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAPreviewThatIsOutOfDateIsNotUsed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.jsonl")
	write(t, path, timed(1, 1, 1, 1)).Close()
	preview := ReadPreview(workspace.Workspace{}, path)
	write(t, path, timed(2, 1, 1, 1)).Close()
	j, err := preview.OpenJournal(workspace.Workspace{}, path, header(), false)
	if err != nil || len(preview.Results) != 1 || len(j.Results) != 2 {
		t.Fatalf("%v, %+v", err, j)
	}
	j.Close()
}

func TestTheBestOverall(t *testing.T) {
	var results []*Result
	// BLOCK=3 wins no problem, and BLOCK=4 is wrong on one.
	for n, times := range [][]float64{{10, 20, 11, 9}, {200, 100, 105, 0}} {
		for i, microseconds := range times {
			r := timed(int64(i+1), microseconds, microseconds, microseconds)
			r.Problem = space.Point{{Name: "n", Value: int64(n)}}
			if microseconds == 0 {
				r.Status, r.Time = Wrong, nil
			}
			results = append(results, r)
		}
	}
	o := BestOverall(results)
	if got := fmt.Sprint(o.Params, o.Candidates, o.Losses[0].Loss, o.Losses[1].Loss, o.Loss); got != "BLOCK=3 3 0.22222 0.05 0.13284" {
		t.Errorf("got %s", got)
	}
	if o := BestOverall(results[2:6]); o != nil {
		t.Errorf("with no configuration in common, got %+v", o)
	}
}
