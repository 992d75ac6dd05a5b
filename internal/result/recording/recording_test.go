package recording

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/result"
)

// Every sample holds these.
const recorded = `block=64 type=float: ok 250
block=64 type=half: compile_error
block=128 type=float: launch_error
block=128 type=half: ok 125
`

func samples(t testing.TB) map[string]string {
	paths, _ := filepath.Glob("testdata/*.json")
	texts := map[string]string{}
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		texts[filepath.Base(path)] = string(text)
	}
	if len(texts) < 4 {
		t.Fatal("the samples are missing")
	}
	return texts
}

func describe(f *result.File) (text string) {
	for _, r := range f.Results {
		text += fmt.Sprintf("%s: %s", strings.TrimSpace(r.Problem.String()+" "+r.Params.String()), r.Status)
		if r.Time != nil {
			text += fmt.Sprintf(" %.9g", r.Time.Median)
		}
		text += "\n"
	}
	return text
}

func read(t *testing.T, text string) (string, error) {
	path := filepath.Join(t.TempDir(), "r.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := readUpTo(workspace.Workspace{}, path, 1<<20)
	if err != nil {
		return "", err
	}
	return describe(f), nil
}

func zip(text string) string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	io.WriteString(w, text)
	w.Close()
	return zipped.String()
}

func TestEveryFormatGivesTheSameResults(t *testing.T) {
	for name, text := range samples(t) {
		for _, saved := range []string{text, zip(text), "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got, err := read(t, saved); got != recorded {
				t.Errorf("%s: got %v\n%s", name, err, got)
			}
		}
	}
}

func TestAnUnfinishedCacheGivesItsWholeEntries(t *testing.T) {
	text := samples(t)["cache.json"]
	start := strings.Index(text, `"cache": {`) + len(`"cache": {`)
	for end := start; end < len(text); end++ {
		whole := min(strings.Count(text[start:end], "}"), 4)
		if got, err := read(t, text[:end]); err != nil || got != strings.Join(strings.SplitAfter(recorded, "\n")[:whole], "") {
			t.Fatalf("cut at %q: got %v\n%s", text[start:end], err, got)
		}
	}
}

func TestOddEntries(t *testing.T) {
	for entry, want := range map[string]string{
		`"p": 1, "time": 1e20`:                                              "p=1: launch_error",
		`"p": 1, "GFLOP/s": "CompilationFailedConfig"`:                      "p=1: compile_error",
		`"p": 1, "time": 2, "__error__": "InvalidConfig"`:                   "p=1: launch_error",
		`"p": 1, "time": -Infinity`:                                         "p=1: launch_error",
		`"p": 1, "time": 0.0`:                                               "p=1: launch_error",
		`"p": 1, "time": "0.5"`:                                             "p=1: ok 500",
		`"p": [1, 2], "time": 2`:                                            "p=[1,2]: ok 2000",
		`"p": "NaN \" NaN", "time": 2`:                                      `p=NaN " NaN: ok 2000`,
		`"p": 1.0, "time": 2}, "again": {"p": 1.0, "time": "InvalidConfig"`: "p=1.0: ok 2000",
	} {
		if got, err := read(t, `{"cache": {"key": {`+entry+`}}, "tune_params_keys": ["p"]}`); got != want+"\n" {
			t.Errorf("%s: got %q, %v, want %s", entry, got, err, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	cache, t4 := samples(t)["cache.json"], samples(t)["t4_microseconds.json"]
	for text, want := range map[string]string{
		"":                                      "no recording",
		"block,time\n64,1\n":                    "is not JSON",
		`{"ConfigurationSpace": {}}`:            "no recording",
		`[1]`:                                   "no recording",
		`{"results": 3}`:                        `should start with \[`,
		`{"format": 2}`:                         "has format 2",
		cache + cache:                           ":14: there is more after the end",
		zip(cache)[:100]:                        "gzip file is damaged",
		zip(cache + strings.Repeat(" ", 1<<20)): "more than 1 MiB",
		cache + strings.Repeat(" ", 1<<20):      "larger than 1 MiB",
		strings.Replace(cache, "0.125,", "0.125 ", 1):       ":12: this is not JSON: invalid character",
		strings.Replace(cache, "0.25,", "-0.25,", 1):        "result 1: its time is -250",
		strings.Replace(cache, `"block": 128,`, "", 1):      "result 3: it has no value of block",
		strings.Replace(cache, "tune_params_keys", "x", 1):  "no tune_params_keys",
		strings.Replace(cache, `"time": 0.25`, `"x": 1`, 1): "neither a time nor an error",
		strings.Replace(t4, "Microseconds", "cycles", 1):    `"cycles" is no unit of time`,
		strings.Replace(t4, `"type"`, `"block"`, 1):         "result 1: it has block twice",
		strings.Replace(t4, `[250]`, `["250"]`, 1):          ":5: times.runtimes cannot be a JSON string",
		strings.Replace(t4, `"compile"`, `"odd"`, 1):        `result 2: there is no invalidity "odd"`,
	} {
		if _, err := read(t, text); err == nil || blame.Of(err) != blame.Input || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestT4KeepsWhatKerfFound(t *testing.T) {
	f, err := Read(workspace.Workspace{}, "../testdata/format1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	f.Results[0].Problem.UnmarshalJSON([]byte(`{"n": 8}`))
	var t4 bytes.Buffer
	WriteT4(&t4, f)
	back, err := parse("t4.json", t4.Bytes())
	if err != nil || describe(back) != describe(f) || back.Results[0].Key() != f.Results[0].Key() || back.Device.Name != "NVIDIA H200" {
		t.Fatalf("got %v\n%s", err, &t4)
	}
	// Other tools read none of kerf's own keys.
	got, _ := read(t, strings.ReplaceAll(t4.String(), "kerf_", "unknown_"))
	if want := strings.ReplaceAll(describe(f), "fault", "launch_error"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse("r.json", []byte(text))
		if err != nil && blame.Of(err) != blame.Input {
			t.Fatalf("not blamed on the input: %v", err)
		} else if err == nil && (WriteT4(io.Discard, file) != nil || WriteCSV(io.Discard, file) != nil) {
			t.Fatal("it cannot be written again")
		}
	})
}
