package browser

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// The figures that these tests want were worked out from the files, apart from kerf.
const (
	relu, sgemm, unchecked    = "testdata/relu.jsonl.gz", "testdata/sgemm.jsonl.gz", "testdata/unchecked.jsonl.gz"
	spmv, reduce, uncoalesced = "testdata/spmv.jsonl.gz", "testdata/reduce.jsonl.gz", "testdata/uncoalesced.jsonl.gz"

	released = "../../../internal/result/testdata/"
	failures = released + "format1.jsonl"
	memory   = released + "memory1.jsonl"
)

// box is where an element is on the screen.
type box struct {
	Left  float64 `json:"left"`
	Right float64 `json:"right"`
	Top   float64 `json:"top"`
}

func (p *tab) box(selector string) box {
	p.Helper()
	return ask[box](p, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))
}

func TestVariants(t *testing.T) {
	p := newTab(t).report(released + "variants1.jsonl")
	p.choose("Problem", 0)
	p.photograph()
	for heading, want := range map[string][]string{"variant": {"2", `=1+<b>"`, "gone"}, "time µs": {"2.000", "3.000", ""}, "passed": {"1", "2", "0"}} {
		if got := p.column("#variants", heading); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", heading, got, want)
		}
	}
	p.click("#variants tbody tr:nth-child(2) td")
	p.shows("#variants .pins code", `--set n=64 --set 'variant==1+<b>"' --set N=64`)
	p.says("#parameters", "+33.3% at best")
}

func TestTuningOverSizes(t *testing.T) {
	p := newTab(t).report(relu)
	p.photograph()
	p.says(".tiles", "4,271 GB/s", "88.7% of the DRAM peak")
	want := []string{"fits in L2", "fits in L2", "fits in L2", "fits in L2", "fits in L2", "85.2%", "88.7%", "88.6%"}
	if got := p.column("#winners", "of DRAM"); !slices.Equal(got, want) {
		t.Errorf("the winners' shares are %q", got)
	}
	p.shows("#winners .pins code", "--set n=134217728 --set VEC=2 --set UNROLL=2 --set STREAM_LOADS=false --set STREAM_STORES=false --set BLOCK=256")

	ceiling, cached, uncached := p.box("#throughput .ceiling path"), p.box("#throughput .hollow path"), p.box("#throughput .dots:not(.hollow) path")
	if ceiling.Left < cached.Right || ceiling.Left > uncached.Left+8 || ceiling.Right < uncached.Right-8 || ceiling.Top > uncached.Top || ceiling.Top < cached.Top {
		t.Errorf("the ceiling %v should be over the sizes that leave L2 %v, and clear of the rest %v", ceiling, uncached, cached)
	}
	p.shows("#ranking .ceiling text", "DRAM peak, 4,814 GB/s")
	p.click("#winners tbody tr:first-child td")
	p.says("#winners .pins", "n=65536")
	p.shows("#ranking .ceiling")

	p.sort("time")
	p.begins("time µs", "0.9766", "0.9906", "0.9961")
	p.sort("time")
	p.begins("time µs", "634.7", "425.0", "393.0")
	p.shows("[aria-sort=descending]", "time µs")
	p.sort("n") // by number, not by letter
	p.sort("n")
	p.begins("n", "134217728")
	p.filter("BLOCK=128,512 time < 2", "75 of 432 results")
	p.filter("bandwidth_share>88%", "20 of 432 results")
	p.filter("L2", "270 of 432 results")
	p.filter("standing=best vec!=4", "4 of 432 results")
	p.exercise()
}

func TestTuningOfOneProblem(t *testing.T) {
	p := newTab(t).report(sgemm)
	p.photograph()
	p.says(".tiles", "654.7 µs", "39.2% of the f32 peak", "1.52×")
	p.shows("#ranking .ceiling text", "f32 peak, 66,908 GFLOP/s")
	p.says("#progress", "Within 5% of the best at trial 68 of 195.")
	p.shows(".parameter h3 code", "TM", "BN", "BM", "BK", "TN")
	p.shows(".parameter:nth-child(2) h3 span", "+29.3% at best, +17.1% at the median")
	p.shows(".parameter:nth-child(2) button", "32+29.3%", "64+5.6%", "128best")
	p.click(".parameter:nth-child(2) button")
	p.begins("BN", "32", "32", "32")
	p.begins("slower", "+29.3%")
	p.exercise()
}

func TestFailures(t *testing.T) {
	p := newTab(t)
	for _, file := range []string{failures, released + "format1.json"} {
		p.report(file).photograph()
		p.shows(".eyebrow", "Tuning")
		p.shows(".cause .status", "wrong", "fault", "timeout", "compile error", "launch error", "fault")
		p.says(".cause:nth-child(4) details", "static assertion failed")
		p.click(".cause:nth-child(3) button")
		p.begins("KIND", "3")
		p.filter("", "9 results")
		p.choose("Status", 2)
		p.begins("status", "fault", "fault")
		p.filter("illegal", "1 of 9 results")
	}
}

func TestDiagnosis(t *testing.T) {
	p := newTab(t).report(uncoalesced)
	p.photograph()
	p.says(".tiles", "252.8 µs", "12% of the DRAM ceiling")
	p.shows("#roofline .roof text", "L2 9,452 GB/s", "DRAM 4,279 GB/s", "f32 61,046 GFLOP/s")
	p.says(".flagged + tr .finding", "uncoalesced worth about 5.9× (an estimate)", "32 sectors per request")
	p.shows(".flagged th", "5")
	p.says("figcaption", "Only the recorded lines")
	sick := p.box("#roofline .dots path")
	p.choose("Result", 1)
	p.shows(".finding")
	if cured := p.box("#roofline .dots path"); math.Abs(cured.Left-sick.Left) > 1 || cured.Top > sick.Top-20 {
		t.Errorf("the cured kernel, at %v, should be straight above the sick one, at %v", cured, sick)
	}
	p.sort("time")
	p.begins("version", "cured", "sick")
	p.filter("version=sick", "1 of 2 results")
	p.exercise()

	p.report(reduce)
	p.shows(".launch h2", "1. sum<256><<<1025, 256>>>", "2. sum<256><<<1, 256>>>")
	p.shows("#launch1 .finding")
	p.says("#launch2 .finding", "cleared: small grid")
	p.exercise()
}

func TestSourceIsShownOnlyIfUnchanged(t *testing.T) {
	p, dir, source := newTab(t), t.TempDir(), read(t, "testdata/spmv.cu")
	results := write(t, dir, "spmv.jsonl.gz", read(t, spmv))
	write(t, dir, "examples/spmv/spmv.cu", strings.ReplaceAll(source, "\n", "\r\n"))
	p.report(results).shows(".fold", "⋮ lines 1 to 7")
	p.click(".fold")
	p.shows("td.code", strings.Split(strings.TrimSuffix(source, "\n"), "\n")...)
	p.photograph()
	p.shows(".flagged th", "12")

	write(t, dir, "examples/spmv/spmv.cu", "// a new line\n"+source)
	p.report(results).shows(".listing tbody th", "10", "12", "13", "14", "16")
	p.says(".flagged", "sum += values[at] * x[columns[at]];")
}

func TestMemory(t *testing.T) {
	p := newTab(t).report(memory)
	p.photograph()
	p.says(".advice", "use 0Copy (mapped pinned memory) up to 16 KiB")
	p.shows(".switches b", "0Copy", "MemCopy", "CpAsync", "CpHpglk", "CpPglAs")
	p.shows(".matrix [data-standing=best]", "14.51", "22.94", "44.87", "159.7", "540.0", "3,276", "16,509")
	want := []string{"CPU access: 13,524 µs", "copy in: 83.04 µs", "launch call: 69.35 µs", "copy out: 16.19 µs", "final wait: 2,921 µs"}
	if got := ask[[]string](p, "[...[...document.querySelectorAll('.stacked')].at(-1).children].map(e => e.title)"); !slices.Equal(got, want) {
		t.Errorf("CpPglAs has the phases %q", got)
	}
	p.click(".switches button")
	p.shows("#curves .line", "", "", "", "")
	p.sort("time")
	p.sort("time")
	p.begins("time µs", "58,114", "28,058")
	p.filter("strategy=0copy n>=512", "3 of 56 results")
	p.exercise()
}

func TestSeveralFiles(t *testing.T) {
	p, dir := newTab(t), t.TempDir()
	kerf(t, "", "tune", "--replay", sgemm, "--budget", "30", "--out", filepath.Join(dir, "replayed.jsonl"))
	other := write(t, dir, "other.jsonl", strings.NewReplacer("H200", "H100", `"median":962.72701`, `"median":1.5`).Replace(read(t, failures)))
	p.report(failures, other, unchecked, filepath.Join(dir, "replayed.jsonl"))
	p.photograph()
	p.shows(".card .caveat", "unchecked", "replayed")
	for i, want := range [][]string{{"H200", "50.04 µs"}, {"H100", "1.500 µs"}, {"unchecked", "307.0 µs"}, {"replayed", "Trials30"}} {
		p.click(fmt.Sprintf("nav a[href='#%d']", i+1))
		p.says(".heading, .notes, .tiles", want...)
	}
	p.exercise()
}

func TestEmulator(t *testing.T) {
	p, dir := newTab(t), t.TempDir()
	t.Setenv("CUDA_HOME", kerftest.Toolkit(t).Root)
	t.Setenv("KERF_CACHE", dir)
	t.Setenv("KERF_SOCKET", filepath.Join(dir, "s"))
	t.Setenv("KERF_DENY", "clocks,managed")
	times := regexp.MustCompile(`µs|GB/s|GFLOP/s|[Ww]inner|Roofline`)
	for _, c := range []struct{ command, kind, want string }{
		{"run examples/relu --set n=4096", "Run", "passed"},
		{"tune examples/splitk", "Tuning", "all passed"},
		{"tune examples/splitk --budget 2", "Tuning", "Tried 2 of "},
		{"tune examples/splitk --shard 1/2 --out " + filepath.Join(dir, "shard.jsonl"), "Tuning", "A better one may be among the rest."},
		{"compare examples/relu examples/relu --set n=4096", "Comparison", "neither side was timed."},
		{"diagnose examples/diagnose/bank_conflict.toml", "Diagnosis", "32 wavefronts per request"},
		{"memory --set n=32", "Moving data", "CpPglAs"},
	} {
		saved := kerf(t, "../../..", append(strings.Fields(c.command), "--device", "cpu", "--json")...)
		p.report(write(t, dir, "saved.json", saved)).shows(".eyebrow", c.kind)
		p.says(".notes", "emulator")
		p.says("main", c.want)
		if time := times.FindString(p.exercise()); time != "" {
			t.Errorf("the page of kerf %s speaks of %s", c.command, time)
		}
	}
}

func TestKeyboard(t *testing.T) {
	p := newTab(t).report(sgemm)
	p.do(chromedp.Focus(chromedp.CSS("input")), chromedp.KeyEvent(kb.Tab+kb.ArrowDown+kb.ArrowDown))
	p.says(".detail", "677.4")
	p.do(chromedp.KeyEvent(kb.End))
	p.says(".detail", "rank195")
	p.says("#results [aria-current]", "ok")
	p.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter + kb.Enter))
	p.shows("[aria-sort=descending]", "time µs")
	p.do(chromedp.Focus(chromedp.CSS("#progress .chart")), chromedp.KeyEvent(kb.ArrowLeft))
	p.says("#progress .tip", "654.7 µs, best")
}

func TestLightAndDark(t *testing.T) {
	p := newTab(t).report(sgemm)
	dark := func() bool {
		return ask[bool](p, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`)
	}
	for _, scheme := range []string{"light", "dark"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			t.Fatal(err)
		} else if dark() != (scheme == "dark") {
			t.Errorf("the page does not follow a %s system", scheme)
		}
	}
	p.photograph()
	p.click("#theme")
	if dark() {
		t.Error("the button does not override the system")
	}
}
