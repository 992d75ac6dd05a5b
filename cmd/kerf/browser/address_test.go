package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

// until waits for a condition, since the page spaces out its changes of the address.
func (p *tab) until(condition string) {
	p.Helper()
	ask[bool](p, fmt.Sprintf("new Promise(done => setInterval(() => (%s) && done(true), 10))", condition))
}

func (p *tab) reloadWith(part string) {
	p.Helper()
	p.until(fmt.Sprintf("decodeURIComponent(location.hash).includes(%q)", part))
	p.do(chromedp.Reload())
}

func (p *tab) picked(menu string) string {
	p.Helper()
	return ask[string](p, fmt.Sprintf("document.querySelector('select[aria-label=%s]').value", menu))
}

func (p *tab) openTab(number int, kind string) {
	p.Helper()
	p.click(fmt.Sprintf("nav a:nth-child(%d)", number+1))
	p.until(fmt.Sprintf("document.querySelector('.eyebrow').textContent === %q", kind))
}

func TestAddressKeepsChoices(t *testing.T) {
	p := newTab(t).report(relu, memory, uncoalesced)
	tuningIsAsLeft := func() {
		t.Helper()
		p.says("#winners .pins code", "--set n=262144 ")
		p.shows("#tally", "24 of 432 results")
		if got := p.picked("Problem"); got != "n=262144" {
			t.Errorf("the menu shows %s", got)
		}
	}
	p.openTab(1, "Tuning")
	p.choose("Problem", 1)
	p.filter("VEC=1,BLOCK=128", "24 of 432 results")
	p.reloadWith("BLOCK=128")
	tuningIsAsLeft()

	p.openTab(2, "Moving data")
	p.shows("#tally", "56 results")
	p.choose("Size", 0)
	p.choose("Status", 2)
	size := p.picked("Size")
	p.reloadWith("unavailable")
	p.shows("#tally", "21 of 56 results")
	if got := p.picked("Size"); got != size {
		t.Errorf("after a reload the size is %s, and not %s", got, size)
	}

	p.openTab(3, "Diagnosis")
	p.choose("Result", 1)
	p.reloadWith("cured")
	p.says(".tiles", "version=cured")

	p.openTab(1, "Tuning")
	tuningIsAsLeft()
	p.openTab(0, "Overview")
	ask[bool](p, "history.back(), true")
	p.until("document.querySelector('#winners')")
	tuningIsAsLeft()
}

func TestAddressThatNoLongerFits(t *testing.T) {
	p := newTab(t).report(relu)
	ask[bool](p, `location.hash = '#7?problem1=n%3D5&status1=gone&filter1=%E0%3Cb%3E', true`)
	p.until("document.querySelector('input').value.includes('<b>')")
	p.says("#winners .pins code", "--set n=134217728 ")
	p.shows("#tally", "0 of 432 results")
}
