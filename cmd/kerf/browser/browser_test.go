// Package browser opens the pages of kerf report in headless Chromium. It is apart from the
// other tests, whose binary starts as kerf thousands of times and should not carry chromedp.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kerf/internal/cli"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/rogpeppe/go-internal/testscript"
)

const desktop, phone = 1240, 360

// browser is nil on a machine that has none.
var browser context.Context

type withBrowser struct{ *testing.M }

func TestMain(m *testing.M) {
	testscript.Main(withBrowser{m}, map[string]func(){"kerf": func() { os.Exit(cli.Main()) }})
}

func (m withBrowser) Run() int {
	// The shell alone takes a third less time than the whole browser.
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		// No name resolves, so neither the browser nor a faulty page reaches out. Chromium has no sandbox for root.
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
		allocator, end := chromedp.NewExecAllocator(context.Background(), options...)
		defer end()
		browser, _ = chromedp.NewContext(allocator)
		if err := chromedp.Do(browser); err != nil {
			fmt.Println("starting", path+":", err)
			return 1
		}
		break
	}
	return m.M.Run()
}

// kerf runs the real program in a folder, and returns its stdout.
func kerf(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var said strings.Builder
	command := exec.Command("kerf", args...)
	command.Dir, command.Stderr = dir, &said
	out, err := command.Output()
	if err != nil {
		t.Fatalf("kerf %q: %v\n%s", args, err, &said)
	}
	return string(out)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tab has a report open. Its test fails on anything in the console, and on any request.
type tab struct {
	*testing.T
	ctx context.Context
	url string

	mutex      sync.Mutex
	complaints []string
}

// newTab skips the test if there is no browser, unless KERF_TEST_BROWSER=1.
func newTab(t *testing.T) *tab {
	t.Helper()
	if browser == nil && os.Getenv("KERF_TEST_BROWSER") == "1" {
		t.Fatal("KERF_TEST_BROWSER=1, but there is no Chromium")
	} else if browser == nil {
		t.Skip("there is no Chromium")
	}
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	p := &tab{T: t, ctx: ctx, url: "file://" + filepath.Join(t.TempDir(), "report.html")}
	t.Cleanup(func() {
		for _, complaint := range p.heard() {
			t.Error(complaint)
		}
		closeTab()
		cancel()
	})
	if err := chromedp.Listen(ctx, p.hear); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.EmulateViewport(desktop, 900))
	return p
}

func (p *tab) hear(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL == p.url || strings.HasPrefix(e.Request.URL, "data:") {
			return
		}
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown, *log.EventEntryAdded:
	default:
		return
	}
	text, _ := json.Marshal(event)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.complaints = append(p.complaints, fmt.Sprintf("%T: %.600s", event, text))
}

// heard returns the complaints since it was last called.
func (p *tab) heard() (complaints []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	complaints, p.complaints = p.complaints, nil
	return complaints
}

// report makes the page of some files, and opens it.
func (p *tab) report(files ...string) *tab {
	p.Helper()
	kerf(p.T, "", append([]string{"report", "--out", strings.TrimPrefix(p.url, "file://")}, files...)...)
	p.do(chromedp.Navigate(p.url))
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// ask evaluates a script once what came before has been drawn.
func ask[T any](p *tab, script string) T {
	p.Helper()
	_, err := chromedp.Run(p.ctx, chromedp.Evaluate[chromedp.Void]("new Promise(done => requestAnimationFrame(() => setTimeout(done)))", chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	answer, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%.200s: %v", script, err)
	}
	return answer
}

func (p *tab) texts(selector string) []string {
	p.Helper()
	return ask[[]string](p, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent)", selector))
}

// shows wants exactly these texts in the elements that match.
func (p *tab) shows(selector string, want ...string) {
	p.Helper()
	if got := p.texts(selector); !slices.Equal(got, want) {
		p.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

// says wants each of these somewhere in the elements that match.
func (p *tab) says(selector string, want ...string) {
	p.Helper()
	got := strings.Join(p.texts(selector), "\n")
	for _, part := range want {
		if !strings.Contains(got, part) {
			p.Errorf("%s lacks %q in %.2000q", selector, part, got)
		}
	}
}

// column returns the cells in view under a heading of a panel's table.
func (p *tab) column(panel, heading string) []string {
	p.Helper()
	at := slices.Index(p.texts(panel+" thead th"), heading)
	if at < 0 {
		p.Fatalf("%s has no column %q", panel, heading)
	}
	return p.texts(fmt.Sprintf("%s tbody tr > :nth-child(%d)", panel, at+1))
}

// begins wants these cells first in a column of the table of all results.
func (p *tab) begins(heading string, want ...string) {
	p.Helper()
	if got := p.column("#results", heading); len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		p.Errorf("%s begins %q, want %q", heading, got, want)
	}
}

func (p *tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *tab) sort(name string) {
	p.Helper()
	p.click(fmt.Sprintf("#results [title='Sort by %s']", name))
}

// filter types over what the box holds.
func (p *tab) filter(text, tally string) {
	p.Helper()
	ask[bool](p, "document.querySelector('input').select(), document.querySelector('input').focus(), true")
	p.do(chromedp.KeyEvent("\b" + text))
	p.shows("#tally", tally)
}

func (p *tab) choose(menu string, option int) {
	p.Helper()
	ask[bool](p, fmt.Sprintf("Object.assign(document.querySelector('select[aria-label=%s]'), {selectedIndex: %d}).dispatchEvent(new Event('change'))", menu, option))
}

// exercise works every control at a phone's width, and returns all the text that it saw.
func (p *tab) exercise() string {
	p.Helper()
	p.do(chromedp.EmulateViewport(phone, 740))
	found := ask[struct {
		Faults []string `json:"faults"`
		Text   string   `json:"text"`
	}](p, read(p.T, "testdata/exercise.js"))
	for _, fault := range found.Faults {
		p.Error(fault)
	}
	p.do(chromedp.EmulateViewport(desktop, 900))
	return found.Text
}

// photograph keeps a picture of the page, if KERF_TEST_PICTURES names a folder.
func (p *tab) photograph() {
	p.Helper()
	if dir := os.Getenv("KERF_TEST_PICTURES"); dir != "" {
		ask[bool](p, "true")
		picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		if err != nil {
			p.Fatal(err)
		}
		write(p.T, dir, strings.ReplaceAll(p.Name(), "/", "-")+".png", string(picture))
	}
}
