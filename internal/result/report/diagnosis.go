package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/device"
	"kerf/internal/result"
)

// Diagnosis shows each launch of a result with its findings, and under All the counts of each source line.
func (t Text) Diagnosis(r *result.Result) {
	if r.Diagnosis == nil {
		return
	}
	for i, l := range r.Launches {
		fmt.Fprintf(t.To, "\n%s<<<%s, %s>>>%s\n", l.Kernel, shape(l.Grid), shape(l.Block), timeAndBound(l))
		for _, line := range []string{resourceUse(l), roofline(l), sampling(l)} {
			if line != "" {
				fmt.Fprintf(t.To, "  %s\n", line)
			}
		}
		if t.All && l.Counts != nil {
			writeTable(t.To, "  ", lineColumns, l.Lines)
		}
		ofOthers := func(f result.Finding) bool { return f.Launch != i }
		findings := slices.DeleteFunc(slices.Clone(r.Findings), ofOthers)
		for _, f := range findings {
			t.finding(f)
		}
		for _, f := range slices.DeleteFunc(slices.Clone(r.Cleared), ofOthers) {
			fmt.Fprintf(t.To, "  cleared: %s at %s%s\n    %s\n", f.Kind, place(f.Place), speedup(f), f.Message)
		}
		if len(findings) == 0 && l.Counts != nil {
			fmt.Fprintf(t.To, "  %s%s\n", t.paint(green, "no findings"), nearness(l, ": "))
		} else if l.Ceiling != "" {
			fmt.Fprintf(t.To, "  %s\n", nearness(l, ""))
		}
	}
}

// Diagnoses shows each result with its diagnosis.
func (t Text) Diagnoses(results []*result.Result) {
	for i, r := range results {
		if i > 0 {
			fmt.Fprintln(t.To)
		}
		t.Run(results[i : i+1])
		t.Diagnosis(r)
	}
	t.Ceilings(results)
}

// Ceilings shows those of the last result that has any, which include the earlier ones'.
func (t Text) Ceilings(results []*result.Result) {
	for _, r := range slices.Backward(results) {
		if r.Diagnosis == nil || r.Ceilings == nil {
			continue
		}
		c := r.Ceilings
		fmt.Fprintf(t.To, "\nceilings measured on this card: DRAM %s GB/s, L2 %s GB/s", human.Figure(c.DRAMGBps), human.Figure(c.L2GBps))
		for _, math := range slices.Sorted(maps.Keys(c.GFlops)) {
			fmt.Fprintf(t.To, ", %s %s GFLOP/s", math, human.Figure(c.GFlops[math]))
		}
		fmt.Fprintln(t.To)
		return
	}
}

func (t Text) finding(f result.Finding) {
	fmt.Fprintf(t.To, "  %s: %s%s\n", place(f.Place), t.paint(yellow, string(f.Kind)), speedup(f))
	if f.Code != "" {
		fmt.Fprintf(t.To, "    | %s\n", f.Code)
	}
	fmt.Fprintf(t.To, "    %s\n    fix: %s\n", f.Message, f.Fix)
}

func place(p result.Place) string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

func speedup(f result.Finding) string {
	switch {
	case f.Speedup == nil:
		return ""
	case f.Measured:
		return fmt.Sprintf(", worth %.2f× (measured)", *f.Speedup)
	}
	return fmt.Sprintf(", worth about %s× (an estimate)", digits(*f.Speedup, 2))
}

func shape(d device.Dim3) string {
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%d×%d×%d", d[0], d[1], d[2]), "×1"), "×1")
}

func timeAndBound(l *result.Launch) (text string) {
	if l.Time != nil {
		text = ": " + human.Figure(l.Time.Median) + " µs"
	}
	if l.Bound != "" {
		text += ", bound by " + string(l.Bound)
	}
	return text
}

func resourceUse(l *result.Launch) string {
	spills, shared := "no spills", "no shared memory"
	if bytes := l.SpillStoreBytes; bytes > 0 {
		spills = human.Count(bytes) + " bytes spilled"
	} else if l.Counts == nil {
		spills = human.Count(l.LocalBytes) + " bytes of local memory"
	}
	if l.SharedBytes > 0 {
		shared = human.Count(l.SharedBytes) + " bytes of shared memory"
	}
	return fmt.Sprintf("%s, %s, %s; %s per SM, %.3g%% occupancy, limited by %s; waves: %s",
		human.Of(l.Registers, "register"), spills, shared, human.Of(l.BlocksPerSM, "block"), 100*l.Occupancy, l.OccupancyLimit, short(l.Waves))
}

// digits rounds to so many significant ones.
func digits(x float64, count int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', count, 64), 64)
	if rounded >= 1000 {
		return human.Count(int64(rounded))
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func short(x float64) string { return digits(x, 3) }

func roofline(l *result.Launch) string {
	if l.Counts == nil {
		return ""
	}
	text := fmt.Sprintf("%s active lanes; %s, %s FLOP per byte", short(l.Counts.ActiveLanes), human.Bytes(l.Bytes), short(l.FlopsPerByte))
	if l.Time != nil {
		text += fmt.Sprintf("; %s GB/s, %s GFLOP/s", short(l.GBps), short(l.GFlops))
	}
	return text
}

func sampling(l *result.Launch) string {
	if l.SampledBlocks == 0 {
		return ""
	}
	return fmt.Sprintf("counts are scaled from a sample of %s of the %s", human.Count(l.SampledBlocks), human.Of(l.Grid.Count(), "block"))
}

func nearness(l *result.Launch, lead string) string {
	if l.Ceiling == "" {
		return ""
	}
	return fmt.Sprintf("%sit runs at %.0f%% of the %s ceiling", lead, 100*l.CeilingShare, l.Ceiling)
}

func countColumn(heading string, of func(*result.Counts) int64) column[result.Line] {
	return column[result.Line]{heading: heading, cell: func(l result.Line) string {
		if n := of(&l.Counts); n > 0 {
			return human.Count(n)
		}
		return ""
	}}
}

var lineColumns = []column[result.Line]{
	{"line", true, func(l result.Line) string { return place(l.Place) }},
	countColumn("instructions", func(c *result.Counts) int64 { return c.Instructions }),
	{"lanes", false, func(l result.Line) string { return short(l.Counts.ActiveLanes) }},
	countColumn("FLOP", func(c *result.Counts) int64 { return c.Flops }),
	countColumn("global", func(c *result.Counts) int64 { return c.GlobalLoadRequests + c.GlobalStoreRequests }),
	countColumn("sectors", func(c *result.Counts) int64 { return c.GlobalLoadSectors + c.GlobalStoreSectors }),
	countColumn("ideal", func(c *result.Counts) int64 { return c.GlobalIdealSectors }),
	countColumn("shared", func(c *result.Counts) int64 { return c.SharedLoadRequests + c.SharedStoreRequests }),
	countColumn("wavefronts", func(c *result.Counts) int64 { return c.SharedLoadWavefronts + c.SharedStoreWavefronts }),
	countColumn("ideal", func(c *result.Counts) int64 { return c.SharedIdealWavefronts }),
	countColumn("local", func(c *result.Counts) int64 { return c.LocalLoadRequests + c.LocalStoreRequests }),
	countColumn("atomics", func(c *result.Counts) int64 { return c.AtomicRequests }),
	countColumn("collisions", func(c *result.Counts) int64 { return c.AtomicCollisions }),
}
