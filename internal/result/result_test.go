package result

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/spec/space"
)

func timed(block int64, median, low, high float64) *Result {
	return &Result{Params: space.Point{{Name: "BLOCK", Value: block}}, Status: OK, Time: &Time{Median: median, Low: low, High: high}}
}

func TestSummarize(t *testing.T) {
	samples := []float64{1000, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 1}
	// Of 20 samples, the 6th and the 15th hold the median between them 95.9% of the time.
	if got, want := Summarize(samples, 4), (Time{Median: 10.5, Low: 6, High: 15, Samples: 20, Repeats: 4}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := Summarize([]float64{3, 1, 2}, 1), (Time{Median: 2, Low: 1, High: 3, Samples: 3, Repeats: 1}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBest(t *testing.T) {
	wrong := timed(1, 1, 1, 1)
	wrong.Status = Wrong
	winner, _ := Best([]*Result{wrong, timed(2, 102, 101.5, 103), timed(3, 100, 99.9, 100.1), timed(4, 100.4, 100.4, 100.4), timed(5, 103, 100, 104)})
	if len(winner.Ties) != 2 || winner.Params.String() != "BLOCK=3" || winner.Ties[0].String() != "BLOCK=4" || winner.Ties[1].String() != "BLOCK=5" {
		t.Errorf("got %v, tied with %v", winner.Params, winner.Ties)
	}
	if _, found := Best([]*Result{wrong, {Status: OK}}); found {
		t.Error("a winner among results that are wrong or have no time")
	}
}

func TestNoShareIsOverThePeak(t *testing.T) {
	card := device.Info{L2Bytes: 50e6, PeakGBps: 4000, PeakGFlops: map[string]float64{"f32": 1000, "f16": 8000, "f64": 2000, "f64_tensor": 4000}}
	for _, c := range []struct {
		work  Work
		time  float64
		want  Rates
		noted bool
	}{
		{Work{Bytes: 1e9, Footprint: 1e9, Warm: true}, 500, Rates{GBps: 2000, BandwidthShare: 0.5}, false},
		{Work{Bytes: 1e6, Footprint: 1e6, Warm: true}, 1, Rates{GBps: 1000, L2: FitsInL2}, false},
		{Work{Bytes: 1e6, Footprint: 1e6}, 1, Rates{GBps: 1000, BandwidthShare: 0.25}, false},
		{Work{Bytes: 6e7, Footprint: 6e7, Warm: true}, 12, Rates{GBps: 5000, L2: PartlyInL2}, false},
		{Work{Bytes: 1e10, Footprint: 1e9}, 500, Rates{GBps: 20000}, true},
		{Work{Flops: 2e9, Math: "f16"}, 1000, Rates{GFlops: 2000, FlopsShare: 0.25, PeakMath: "f16"}, false},
		{Work{Flops: 3e9, Math: "f64"}, 1000, Rates{GFlops: 3000, FlopsShare: 0.75, PeakMath: "f64_tensor"}, true},
		{Work{Flops: 2e9, Math: "f8"}, 1000, Rates{GFlops: 2000}, true},
		{Work{Flops: 2e9}, 1000, Rates{GFlops: 2000}, true},
	} {
		r := timed(1, c.time, c.time, c.time)
		r.Rate(c.work, Limits{Card: card})
		if r.Rates != c.want || (r.Notes != nil) != c.noted {
			t.Errorf("%+v: got %+v %q, want %+v", c.work, r.Rates, r.Notes, c.want)
		}
	}
}

func header() Header {
	return Header{Format, "tune", device.Info{Kind: "cuda", Name: "A", UUID: "1"}, "k.toml", "spec", "", map[string]string{"k.cu": "1"}, "CUDA 13.0", nil, nil}
}

func write(t *testing.T, path string, results ...*Result) *Journal {
	t.Helper()
	j, err := OpenJournal(workspace.Workspace{}, path, header(), false)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range results {
		if err := j.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	return j
}

func TestJournalSurvivesACutAnywhere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.jsonl")
	write(t, path, timed(1, 5, 5, 5), timed(2, 6, 6, 6)).Close()
	whole, _ := os.ReadFile(path)
	for cut := strings.Index(string(whole), "\n"); cut <= len(whole); cut++ {
		os.WriteFile(path, whole[:cut], 0o666)
		write(t, path, timed(3, 7, 7, 7)).Close()
		finished := strings.Count(string(whole[:min(cut+1, len(whole))]), "\n") - 1
		if f, err := Read(workspace.Workspace{}, path); err != nil || len(f.Results) != finished+1 {
			t.Fatalf("cut at %d: %v, want %d results", cut, err, finished+1)
		}
	}
}

func TestJournalKeepsOneLineEach(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.jsonl")
	j := write(t, path, timed(1, 5, 5, 5), timed(2, 6, 6, 6), timed(1, 7, 7, 7))
	if f, _ := Read(workspace.Workspace{}, path); len(f.Results) != 2 || f.Results[0].Time.Median != 7 {
		t.Errorf("while open: %+v", f.Results)
	}
	if _, err := OpenJournal(workspace.Workspace{}, path, header(), true); err == nil || !strings.Contains(err.Error(), "another kerf") {
		t.Errorf("a second writer: %v", err)
	}
	j.Close()
	if text, _ := os.ReadFile(path); strings.Count(string(text), "\n") != 3 {
		t.Errorf("closed:\n%s", text)
	}
}

func TestJournalRefusesOtherResults(t *testing.T) {
	for want, change := range map[string]func(*Header){
		"the device was A, and is now B": func(h *Header) { h.Device.Name = "B" },
		"the spec has changed":           func(h *Header) { h.SpecDigest = "other" },
		"k.cu, or a file":                func(h *Header) { h.Inputs["k.cu"] = "2" },
		"the compiler was CUDA 13.0":     func(h *Header) { h.Compiler = "CUDA 12.9" },
		"come from kerf tune":            func(h *Header) { h.Command = "run" },
	} {
		path, h := filepath.Join(t.TempDir(), "out.jsonl"), header()
		write(t, path, timed(1, 5, 5, 5)).Close()
		change(&h)
		_, err := OpenJournal(workspace.Workspace{}, path, h, false)
		if f, _ := Read(workspace.Workspace{}, path); err == nil || blame.Of(err) != blame.Input || !strings.Contains(err.Error(), want) || len(f.Results) != 1 {
			t.Errorf("got %v, want %s and the file as it was", err, want)
		}
		if j, err := OpenJournal(workspace.Workspace{}, path, h, true); err != nil || len(j.Results) != 0 {
			t.Errorf("fresh: %v", err)
		}
	}
	path, h := filepath.Join(t.TempDir(), "out.jsonl"), header()
	write(t, path, timed(1, 5, 5, 5)).Close()
	h.Device.UUID = "2"
	if j, err := OpenJournal(workspace.Workspace{}, path, h, false); err != nil || len(j.Results) != 1 || len(j.Notes) != 1 {
		t.Errorf("another card of the same model should be kept, with a note: %v", err)
	}
}

func TestJoinedFilesMerge(t *testing.T) {
	dir, joined := t.TempDir(), ""
	for block := range int64(2) {
		path := filepath.Join(dir, string(rune('a'+block)))
		write(t, path, timed(block, 5, 5, 5)).Close()
		text, _ := os.ReadFile(path)
		joined += string(text)
	}
	if f, err := Parse("both", []byte(joined)); err != nil || len(f.Results) != 2 {
		t.Errorf("got %v", err)
	}
	if _, err := Parse("both", []byte(strings.Replace(joined, `"name":"A"`, `"name":"B"`, 1))); err == nil || !strings.Contains(err.Error(), "both:3: ") {
		t.Errorf("files of two cards: %v", err)
	}
}

func TestNoResultIsDroppedSilently(t *testing.T) {
	sample, _ := os.ReadFile("testdata/format1.jsonl")
	text := string(sample)
	for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.TrimSpace(text)} {
		if f, err := Parse("f", []byte(saved)); err != nil || len(f.Results) != 9 {
			t.Errorf("%.20q: %v", saved, err)
		}
	}
	for damaged, want := range map[string]string{
		text + "notes of my own":                              "f:11: this line is not a result",
		strings.Replace(text, `"wrong"`, `"Wrong"`, 1):        `f:3: this line is not a result: there is no status "Wrong"`,
		strings.Replace(text, `"sms":132`, `"sms":"many"`, 1): "f is damaged: ",
	} {
		if _, err := Parse("f", []byte(damaged)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The stored samples come from an H200, and must open in every later release.
func TestFormat1(t *testing.T) {
	for _, name := range []string{"format1.jsonl", "format1.json"} {
		f, err := Read(workspace.Workspace{}, "testdata/"+name)
		if err != nil {
			t.Fatal(err)
		}
		var statuses []string
		for _, r := range f.Results {
			statuses = append(statuses, string(r.Status))
		}
		winner, _ := Best(f.Results)
		if got := strings.Join(statuses, " "); got != "ok wrong fault timeout compile_error launch_error fault ok ok" || f.Device.Arch != "sm_90" ||
			winner.Params.String() != "KIND=7" || !winner.Finalist || winner.Resources.Registers == 0 || f.Results[3].TimeoutSeconds != 2 {
			t.Errorf("%s: %s; the winner is %+v", name, got, winner.Result)
		}
	}
}

func FuzzParse(f *testing.F) {
	sample, _ := os.ReadFile("testdata/format1.jsonl")
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Parse("file", data); err == nil {
			Best(file.Results)
		} else if blame.Of(err) != blame.Input {
			t.Errorf("not blamed on the input: %v", err)
		}
	})
}
