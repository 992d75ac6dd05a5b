package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"kerf/internal/base/human"
)

const (
	barWidth = 24
	// Between two drawings on a terminal, and between two lines in a pipe.
	barPause  = 50 * time.Millisecond
	linePause = 2 * time.Second
)

// Progress shows how far a sweep is: as a bar on a terminal, and as plain lines elsewhere.
type Progress struct {
	to       io.Writer
	terminal bool
	now      func() time.Time

	total, done, failed int // total is 0 if it is not known
	remark              string
	// The estimate counts from the first result, which also waits for the device and the compiler to start.
	firstAt   time.Time
	firstDone int
	shownAt   time.Time
	drawn     bool
}

// NewProgress starts at done of total.
func NewProgress(to io.Writer, terminal bool, total, done int) *Progress {
	p := &Progress{to: to, terminal: terminal, now: time.Now, total: total, done: done}
	p.show()
	return p
}

// NewRemarks is a Progress with no count, for the time before that is known.
func NewRemarks(to io.Writer, terminal bool) *Progress {
	return &Progress{to: to, terminal: terminal, now: time.Now, done: uncounted}
}

const uncounted = -1

// Step counts one result.
func (p *Progress) Step(passed bool) {
	p.done, p.remark = p.done+1, ""
	if !passed {
		p.failed++
	}
	if p.firstAt.IsZero() {
		p.firstAt, p.firstDone = p.now(), p.done
	}
	since := p.now().Sub(p.shownAt)
	if p.done == p.total || since >= linePause || p.terminal && (since >= barPause || !p.drawn) {
		p.show()
	}
}

// Set shows the counts of work that goes on elsewhere, if they have changed.
func (p *Progress) Set(total, done, failed int, remark string) {
	if total != p.total || done != p.done || remark != p.remark || p.terminal && !p.drawn {
		p.total, p.done, p.failed, p.remark = total, done, failed, remark
		p.show()
	}
}

// Remark says what is being done while the count stands still. The next result ends that.
func (p *Progress) Remark(text string) {
	p.remark = text
	if p.terminal || p.now().Sub(p.shownAt) >= linePause {
		p.show()
	}
}

func (p *Progress) show() {
	p.shownAt = p.now()
	text := human.Count(p.done) + " tried"
	if p.total > 0 {
		text = human.Count(p.done) + " of " + human.Count(max(p.total, p.done)) + " tried"
	}
	if p.failed > 0 {
		text += ", " + human.Count(p.failed) + " failed"
	}
	if steps := p.done - p.firstDone; !p.firstAt.IsZero() && steps > 0 && p.done < p.total {
		left := p.shownAt.Sub(p.firstAt) / time.Duration(steps) * time.Duration(p.total-p.done)
		text += ", about " + max(left.Round(time.Second), time.Second).String() + " left"
	}
	if p.done == uncounted {
		text = p.remark
	} else if p.remark != "" {
		text += "; " + p.remark
	}
	if !p.terminal {
		fmt.Fprintln(p.to, text)
		return
	}
	if p.total > 0 {
		full := barWidth * min(p.done, p.total) / p.total
		text = strings.Repeat("█", full) + strings.Repeat("░", barWidth-full) + " " + text
	}
	fmt.Fprintf(p.to, "\r%s\x1b[K", text)
	p.drawn = true
}

// Clear removes the bar, so that something else can be written. A nil Progress has none.
func (p *Progress) Clear() {
	if p != nil && p.drawn {
		fmt.Fprint(p.to, "\r\x1b[K")
		p.drawn = false
	}
}
