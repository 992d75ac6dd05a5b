package browser

import (
	"fmt"
	"strings"
	"testing"

	"kerf/internal/base/workspace"
	"kerf/internal/result"
	"kerf/internal/result/recording"

	"github.com/chromedp/chromedp"
)

// explained writes a long and wide source, and a result for it that has every field and every count. It returns the result file.
func explained(t *testing.T) string {
	file, err := recording.Read(workspace.Workspace{}, uncoalesced)
	if err != nil {
		t.Fatal(err)
	}
	code := "sum += " + strings.Repeat("tile[row * stride + column] * ", 5) + "1;"
	const n = 123_456_789_012
	counts := result.Counts{Instructions: n, ActiveLanes: 31.94, Flops: 2048, GlobalLoadRequests: n, GlobalLoadSectors: n, GlobalIdealSectors: n, TMABytes: 999_999,
		SharedLoadRequests: n, SharedLoadWavefronts: n, SharedIdealWavefronts: n, LocalLoadRequests: n, AtomicRequests: n, AtomicCollisions: n}
	at := func(line int) result.Place { return result.Place{File: "wide.cu", Line: line} }

	r := file.Results[0]
	l := r.Launches[0]
	l.BestTime = 31.37
	l.Lines = []result.Line{
		{Place: at(100), Code: code, Counts: counts, SASS: []string{"0010  LDG.E R0, desc[UR4][R2.64]", "0030  FADD R0, R0, 1"}},
		{Place: at(107), Code: code, Counts: result.Counts{Instructions: 5}},
		{Place: at(500), Code: code, SASS: []string{"0040  EXIT"}},
	}
	l.Units = []result.Unit{
		{Name: "L2", Busy: 0.8, Lines: []result.Load{{Place: at(107), Code: code, Share: 0.75}, {Place: at(100), Code: code, Share: 0.25}}},
		{Name: "DRAM", Busy: 0.12}, {Name: "f32", Busy: 0.004},
	}
	r.Findings = []result.Finding{{Kind: result.Uncoalesced, Place: at(100), OtherLines: []result.Place{at(107)}, Code: code, Message: "evidence", Fix: "a fix",
		Speedup: new(5.41), Measured: true, Experiment: &result.Experiment{Change: "the addresses coalesced", Before: 93.1, After: 17.2}}}
	r.Cleared = []result.Finding{{Kind: result.LowReuse, Place: at(107), Code: code, Message: "more evidence",
		Speedup: new(1.0), WhyEstimated: "the loads feed a branch", WhyCleared: "L1 holds the data"}}

	var text strings.Builder
	encoder := result.NewEncoder(&text)
	encoder.Encode(file.Header)
	encoder.Encode(r)
	dir := t.TempDir()
	write(t, dir, "wide.cu", strings.Repeat("    "+code+"\n", 1000))
	return write(t, dir, "wide.jsonl", text.String())
}

func TestUnitsAndExperiments(t *testing.T) {
	p := newTab(t).report(explained(t))
	p.photograph()
	p.says(".meters", "12% of the DRAM ceiling", "its bytes and arithmetic allow 31.4 µs")
	p.shows(".units li", "L280%", "DRAM12%")
	p.shows(".loads :is(h3, button, .number)", "Load on L2", "wide.cu:107", "75%", "wide.cu:100", "25%")
	p.click(".loads button")
	p.shows(":focus > th", "107")
	p.shows(".flagged th", "100", "107")
	p.shows(".finding p",
		"uncoalesced worth 5.41× (measured); also line 107", "evidence", "Experiment: with the addresses coalesced it takes 17.2 µs in place of 93.1", "Fix: a fix",
		"cleared: low reuse worth about 1× (an estimate)", "more evidence", "Only an estimate: the loads feed a branch", "Cleared: L1 holds the data")
	p.exercise()
}

func TestMachineCodeOpens(t *testing.T) {
	p := newTab(t).report(explained(t))
	const shown, first = "tr:not([hidden]) .sass", "0010  LDG.E R0, desc[UR4][R2.64]\n0030  FADD R0, R0, 1"
	p.shows(shown)
	p.click("[data-line='100'] button")
	p.shows(shown, first)
	p.click(".listing thead button")
	p.shows(shown, first, "0040  EXIT")
	p.click(".listing thead button")
	p.shows(shown)
}

func TestListingFitsALaptop(t *testing.T) {
	p := newTab(t).report(explained(t))
	p.shows(".fold", "⋮ lines 1 to 97", "⋮ lines 110 to 497", "⋮ lines 503 to 1,000")
	p.shows("[data-line='100'] .number", "123G", "31.9", "2,048", "123G", "123G", "123G", "1M", "123G", "123G", "123G", "123G", "123G", "123G", "2")
	p.shows("[data-line='100'] [title='999,999']", "1M")
	for _, width := range []int64{1280, 1366} {
		p.do(chromedp.EmulateViewport(width, 720))
		if frame, table := p.box(".listing"), p.box(".listing table"); table.Right > frame.Right || frame.Right > float64(width) {
			t.Errorf("at %d px the table %v does not fit its frame %v", width, table, frame)
		}
		if source := p.box("[data-line='100'] .code"); source.Right-source.Left < 360 {
			t.Errorf("at %d px the counts leave the source only %v", width, source)
		}
	}
	p.click(".fold")
	if got := p.texts(".listing tbody th"); len(got) != 114 || fmt.Sprint(got[95:100]) != "[96 97 98 99 100]" {
		t.Errorf("with the first fold open, the lines are %q", got)
	}
}
