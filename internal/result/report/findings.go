package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/result"
)

const shownOtherLines = 6

func (t Text) finding(f result.Finding) {
	fmt.Fprintf(t.To, "  %s: %s%s%s\n", place(f.Place), t.paint(yellow, string(f.Kind)), labelled(", ", worth(f)), labelled("; ", otherLines(f)))
	t.writeLines("    ", labelled("| ", f.Code), f.Message,
		labelled("experiment: ", experiment(f)), labelled("only an estimate: ", f.WhyEstimated), labelled("fix: ", f.Fix))
}

func (t Text) cleared(f result.Finding) {
	where := place(f.Place)
	if len(f.OtherLines) > 0 {
		where += " and " + human.Of(len(f.OtherLines), "more line")
	}
	// Older result files have the reason in the message.
	fmt.Fprintf(t.To, "  cleared: %s at %s%s: %s\n", f.Kind, where, labelled(", ", worth(f)), cmp.Or(f.WhyCleared, f.Message))
}

func place(p result.Place) string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

func worth(f result.Finding) string {
	switch {
	case f.Speedup == nil:
		return ""
	case f.Measured:
		return fmt.Sprintf("worth %.2f× (measured)", *f.Speedup)
	}
	return fmt.Sprintf("worth about %s× (an estimate)", digits(*f.Speedup, 2))
}

// otherLines gives those of the finding's own file first, by number alone.
func otherLines(f result.Finding) string {
	var own, others []string
	for _, p := range f.OtherLines[:min(len(f.OtherLines), shownOtherLines)] {
		if p.File == f.File && p.Line > 0 {
			own = append(own, strconv.Itoa(p.Line))
		} else {
			others = append(others, place(p))
		}
	}
	text := strings.Join(append(own, others...), ", ")
	if hidden := len(f.OtherLines) - shownOtherLines; hidden > 0 {
		text += fmt.Sprintf(" and %d more", hidden)
	}
	switch len(own) {
	case 0:
		return labelled("also ", text)
	case 1:
		return "also line " + text
	}
	return "also lines " + text
}

func experiment(f result.Finding) string {
	e := f.Experiment
	if e == nil {
		return ""
	}
	return fmt.Sprintf("with %s it takes %s µs in place of %s", e.Change, short(e.After), short(e.Before))
}
