package browser

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/result"
	"kerf/internal/result/recording"
)

const markup = `</script ></script></title><!--<script>console.log(1)</script><img src=x onerror="console.log(2)">'&amp;{{data}}`

// poisoned puts markup, and the name of its field, into every free string of a file.
func poisoned(t *testing.T, path string) string {
	file, err := recording.Read(workspace.Workspace{}, path)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	encoder := result.NewEncoder(&text)
	file.Spec = "k.toml"
	encoder.Encode(file.Header)
	for i, r := range file.Results {
		r.Notes, r.Output, r.Log, r.Card = []string{"notes" + markup}, "output", "log", fmt.Sprint("card", i%2)
		r.Perf = &result.Perf{Value: 1, Unit: "unit"}
		encoder.Encode(r)
	}
	quoted, _ := json.Marshal(markup)
	escaped := string(quoted[1 : len(quoted)-1])
	fields := regexp.MustCompile(`"(name|spec|compiler|message|output|log|card|unit|strategy|kernel|file|code|fix|bound|ceiling|occupancy_limit|version|change|why_estimated|why_cleared)":"|"(sass)":\["`)
	names := regexp.MustCompile(`"(KIND|VEC|n|f32)":`)
	out := fields.ReplaceAllString(text.String(), `${0}${1}${2}`+escaped)
	out = strings.ReplaceAll(out, `"kind":"uncoalesced`, `"kind":"kind`+escaped)
	out = strings.ReplaceAll(out, `:false`, `:"value`+escaped+`"`)
	return names.ReplaceAllString(strings.ReplaceAll(out, `"measured":"value`+escaped+`"`, `"measured":false`), `"${1}`+escaped+`":`)
}

func TestMarkupStaysText(t *testing.T) {
	p := newTab(t)
	for file, fields := range map[string]string{
		failures:     "name spec compiler message notes output log card unit KIND",
		relu:         "n VEC value",
		uncoalesced:  "kernel file code fix bound ceiling limit version kind message f32",
		explained(t): "name change why_estimated why_cleared sass",
		memory:       "strategy n message",
	} {
		seen := p.report(write(t, t.TempDir(), `<img src=x>.jsonl`, poisoned(t, file))).exercise()
		for field := range strings.FieldsSeq(fields) {
			if !strings.Contains(seen, field+markup) {
				t.Errorf("the page of %s does not show its %s as written", file, field)
			}
		}
		p.says(".facts", "<img src=x>.jsonl")
		p.shows("img, main script")
		p.says("title", `<img src=x onerror="console.log(2)">`)
	}
}

// TestPolicy also shows that the other tests would hear of an error or a request.
func TestPolicy(t *testing.T) {
	p := newTab(t).report(failures)
	ask[bool](p, `new Promise(done => Object.assign(new Image, {onerror: () => done(true), src: 'file:///nowhere.png'}))`)
	if heard := strings.Join(p.heard(), "\n"); !strings.Contains(heard, "Content Security Policy") || !strings.Contains(heard, "EventRequestWillBeSent") {
		t.Errorf("loading an image was not seen and refused:\n%s", heard)
	}
}

const card = `{"format":1,"device":{"kind":"cuda","name":"a card","peak_gbps":100,"peak_gflops":{"f16":800,"bf16":800,"f32":50}}}` + "\n"

func TestOddResults(t *testing.T) {
	p := newTab(t)
	line := func(problem, params, rest string) string {
		return fmt.Sprintf(`{"problem":{%s},"params":{%s},%s}`+"\n", problem, params, rest)
	}
	took := func(median float64, rest string) string {
		return fmt.Sprintf(`"status":"ok","time_us":{"median":%g,"low":%[1]g,"high":%[1]g,"samples":1}%s`, median, rest)
	}
	half, float := took(1, `,"gflops":40,"flops_share":0.05`), took(1, `,"gflops":40,"flops_share":0.8`)
	wrong := func(message string) string { return `"status":"wrong","message":"` + message + `"` }
	for _, c := range []struct {
		name, lines, selector string
		want                  []string
	}{
		{"nothing passed", line("", `"A":1`, wrong("y[3] is 1.5e-3")) + line("", `"A":2`, wrong("y[1,024] is -7")) + line("", `"A":3`, wrong("y2[0] is 0")),
			".cause .amount", []string{"2", "1"}},
		{"a time of zero", line("", `"A":1`, took(0, "")) + line("", `"A":2`, took(0, "")) + line("", `"A":3`, took(2, "")), "#tally", []string{"3 results"}},
		{"names that JavaScript has", line("", `"__proto__":1,"time":"a b"`, took(1, "")) + line("", `"constructor":2,"time":""`, took(2, "")),
			"#winners .pins code", []string{"--set __proto__=1 --set 'time=a b'"}},
		{"a series for each word", line(`"n":1,"T":"half"`, "", took(1, "")) + line(`"n":1,"T":"float"`, "", took(2, "")) + line(`"n":9,"T":"half"`, "", took(3, "")),
			"#throughput .legend li", []string{"T=half", "T=float"}},
		{"a size of zero", line(`"n":0`, "", took(1, "")) + line(`"n":5`, "", took(2, "")), "#throughput .dots", []string{""}},
		{"rates with no share", line(`"n":1`, "", took(1, `,"gbps":900,"gflops":900`)) + line(`"n":2`, "", took(2, `,"gbps":120,"l2":"partly"`)), ".ceiling", nil},
		{"a peak for each kind of arithmetic", line(`"n":1,"T":"half"`, "", half) + line(`"n":1,"T":"float"`, "", float) + line(`"n":2,"T":"half"`, "", half) + line(`"n":2,"T":"float"`, "", float),
			".ceiling text", []string{"bf16 or f16 peak, 800.0 GFLOP/s", "f32 peak, 50.00 GFLOP/s"}},
		{"no arithmetic", line("", "", took(9, `,"launches":[{"kernel":"k","time_us":{"median":9},"gbps":20,"bound":"memory"}],"ceilings":{"dram_gbps":90,"l2_gbps":200,"gflops":{"f32":40}}`)),
			"#roofline :is(.mover, .dots)", []string{"k 20.00 GB/s"}},
		{"a comparison", line("", "", took(1, `,"side":"A"`)) + line("", "", took(2, `,"side":"B"`)), ".eyebrow, .standing", []string{"Comparison"}},
		{"two cards with no final", line("", `"A":1`, took(1, `,"card":"x"`)) + line("", `"A":2`, took(2, `,"card":"y"`)), ".caveat", []string{"no final"}},
	} {
		t.Log(c.name)
		p.report(write(t, t.TempDir(), "odd.jsonl", card+c.lines)).shows(c.selector, c.want...)
		p.exercise()
	}
}

// TestManyResults asserts no speed. With -v it prints the times that docs/reports.md gives.
func TestManyResults(t *testing.T) {
	p := newTab(t)
	var text strings.Builder
	text.WriteString(card)
	for i, shuffled := range rand.New(rand.NewPCG(1, 2)).Perm(100_000) {
		fmt.Fprintf(&text, `{"problem":{},"params":{"A":%d,"B":%d,"C":%d,"D":%d,"E":%d},`, i%10, i/10%10, i/100%10, i/1000%10, i/10000)
		if median := 10 + float64(shuffled)/100; shuffled%20 == 10 {
			fmt.Fprintf(&text, `"status":"wrong","message":"y[%d] is wrong"}`+"\n", i)
		} else {
			fmt.Fprintf(&text, `"status":"ok","time_us":{"median":%.2f,"low":%.3f,"high":%.3f,"samples":6},"gbps":%.6f,"bandwidth_share":%.6f,"resources":{"registers":%d}}`+"\n",
				median, median*0.99, median*1.01, 900/median, 9/median, 16+i%200)
		}
	}
	results, start := write(t, t.TempDir(), "many.jsonl", text.String()), time.Now()
	p.report(results)
	opened := ask[float64](p, "performance.now()")
	t.Logf("written in %.1f s, %.1f MB; opened in %.0f ms", time.Since(start).Seconds()-opened/1000, float64(len(read(t, strings.TrimPrefix(p.url, "file://"))))/1e6, opened)
	timed := func(name, script string) {
		t.Logf("%s in %.0f ms", name, ask[float64](p, "new Promise(done => { const start = performance.now(); "+script+
			"; requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))); })"))
	}
	p.photograph()
	p.shows(".cause .amount", "5,000")
	timed("sorted", `document.querySelector("#results [title='Sort by gbps']").click()`)
	p.begins("time µs", "1,010")
	timed("filtered", `Object.assign(document.querySelector('input'), {value: 'A<5 E=1,2'}).dispatchEvent(new Event('input'))`)
	p.shows("#tally", "10,000 of 100,000 results")
	p.filter("status=ok", "95,000 of 100,000 results")
	timed("scrolled", `document.querySelector('#results .grid').scrollTop = 1e9`)
	if times := p.column("#results", "time µs"); times[len(times)-1] != "10.00" {
		t.Errorf("the table ends with %q, and not with the fastest", times)
	}
	if elements := ask[int](p, "document.querySelectorAll('*').length"); elements > 3000 {
		t.Errorf("the page has %d elements", elements)
	}
}
