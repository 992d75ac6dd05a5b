package browser

import (
	"fmt"
	"testing"
)

// enter puts a whole text into the filter, as pasting does.
func (p *tab) enter(text string) {
	p.Helper()
	ask[bool](p, fmt.Sprintf("Object.assign(document.querySelector('input'), {value: %q}).dispatchEvent(new Event('input'))", text))
}

// keeps wants each spelling to be read, and to keep so many rows.
func (p *tab) keeps(tally string, spellings ...string) {
	p.Helper()
	for _, text := range spellings {
		p.enter(text)
		if got, fault := p.texts("#tally")[0], p.texts(".none .bad"); got != tally || len(fault) > 0 {
			p.Errorf("%s keeps %s %q, want %s", text, got, fault, tally)
		}
	}
}

func TestFilterReadsWhatThePagePrints(t *testing.T) {
	p := newTab(t).report(relu)
	p.keeps("171 of 432 results", "gbps>4000", "gbps>4,000", "GB/s > 4,000", "gbps>4,000 GB/s", "gbps > 4 TB/s", "gbps>4k", "gbps≥4,000.0")
	p.keeps("24 of 432 results", "VEC=1 BLOCK=128", "VEC=1,BLOCK=128", "VEC = 1, BLOCK = 128,", "--set VEC=1 --set BLOCK=128", `--set=VEC=1 \ --set "BLOCK=128"`)
	p.keeps("288 of 432 results", "BLOCK=128,256", "BLOCK=128, 256", "BLOCK=64,128,256", "--set BLOCK=128,256", "BLOCK≠512")
	p.keeps("115 of 432 results", "time<2", "time µs<2", "time<2 µs", "time<2us", "time < 2,000 ns", "time<0.002 ms GB/s>0")
	p.keeps("54 of 432 results", "n=65536", "n=65,536", "n=64Ki", "n=2**16", "n<=65,536")
	p.keeps("108 of 432 results", "n=65,536,1,048,576", "n=65,536, 1Mi")
	p.keeps("20 of 432 results", "of DRAM>88%", "bandwidth_share>88 %", "bandwidth_share>0.88")
	p.keeps("1 of 432 results", "time=634.7", "634.7 µs", "time>=634.7 µs", "gbps=4,271", "4,271 GB/s", "of DRAM=88.7%", p.texts("#winners .pins code")[0])
	p.keeps("432 results", "", "time<", "--set", "status=ok,")

	p.report(sgemm)
	p.keeps("102 of 195 results", "slower>50%", "slower>+50.0%", "slower>1.5×", "slower>1.5x")
	p.keeps("52 of 195 results", "shared>=16 KiB", "shared>=16,384", "shared≥16KiB")
	p.keeps("46 of 195 results", "GFLOP/s>20,000", "gflops>20 TFLOP/s")

	p.report(failures)
	p.keeps("1 of 9 results", "status=compile_error", "status=compile error", `status="compile error"`, `"compile error"`)
	p.report(released + "variants1.jsonl")
	p.keeps("1 of "+p.texts("#tally")[0], `--set n=64 --set 'variant==1+<b>"' --set N=64`)
}

// Every cell, typed after its heading, must keep its own row.
func TestFilterReadsEveryCell(t *testing.T) {
	p := newTab(t)
	for _, file := range []string{relu, sgemm, memory, failures} {
		p.report(file)
		headings, cells := p.texts("#results thead th"), p.texts("#results tbody tr:nth-child(2) td")
		for i, cell := range cells {
			if cell == "" || cell == "fits in L2" || headings[i] == "message" {
				continue
			}
			p.enter(headings[i] + "=" + cell)
			if got := p.column("#results", headings[i]); len(got) == 0 || got[0] != cell {
				t.Errorf("%s: %s=%s keeps %q %q", file, headings[i], cell, got, p.texts(".none"))
			}
		}
	}
}

func TestFilterSaysWhatItCannotRead(t *testing.T) {
	p := newTab(t).report(relu)
	for text, want := range map[string]string{
		"blok=128":       `No column is named "blok".`,
		"VEC=1,BLOK=128": `No column is named "BLOK".`,
		"--set VEK=1":    `No column is named "VEK".`,
		"<5":             `"<5" needs a column's name before it.`,
		"time<fast":      `time µs takes a number`,
		"time<2GB/s":     `and not "2GB/s".`,
		"time<2 GB/s":    `time µs is not in GB/s.`,
		"time<1,5":       "Write a fraction as 1.5.",
		"BLOCK=wide":     `BLOCK takes a number, and not "wide".`,
		"status>ok":      `< and > need a number, and "ok" is none.`,
	} {
		p.enter(text)
		p.says(".none .bad", "The filter cannot be read.", want)
		p.shows("#tally", "0 of 432 results")
	}
	p.filter("BLOCK=96", "0 of 432 results")
	p.says(".none", "Nothing matches.", "BLOCK")

	p.report(write(t, t.TempDir(), "r.jsonl", card+timed("", `"A":1`, 1, "")+timed("", `"A":128`, 2, "")+timed("", `"A":1128`, 3, "")))
	p.enter("A=1,128")
	p.says(".none .bad", "1,128 may be one value of A or several. Write 1128 or 1, 128.")
	p.keeps("2 of 3 results", "A=1, 128")
}
