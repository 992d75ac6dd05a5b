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

const (
	// leastBusy is the share of the time from which a unit is shown.
	leastBusy = 0.01
	// nearCeiling is the share of a ceiling that is explanation enough for a launch's time.
	nearCeiling = 0.8
	shownLoads  = 3
)

// Diagnosis shows each launch of a result with its findings, and under All the counts of each source line.
func (t Text) Diagnosis(r *result.Result) {
	if r.Diagnosis == nil {
		return
	}
	for i, l := range r.Launches {
		fmt.Fprintf(t.To, "\n%s<<<%s, %s>>>%s\n", l.Kernel, shape(l.Grid), shape(l.Block), timeAndBound(l))
		t.writeLines("  ", resourceUse(l), roofline(l), sampling(l), unitUse(l), heaviestLines(l))
		if t.All && l.Counts != nil {
			t.lineTable(l.Lines)
		}
		t.machineCode(l.Lines)
		ofOthers := func(f result.Finding) bool { return f.Launch != i }
		findings := slices.DeleteFunc(slices.Clone(r.Findings), ofOthers)
		for _, f := range findings {
			t.finding(f)
		}
		for _, f := range slices.DeleteFunc(slices.Clone(r.Cleared), ofOthers) {
			t.cleared(f)
		}
		if len(findings) == 0 && l.Counts != nil {
			t.writeLines("  ", t.paint(green, "no findings")+labelled(": ", nearness(l))+labelled("; ", limit(l)))
		} else {
			t.writeLines("  ", nearness(l))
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

// busyUnits leaves out those that the launch hardly uses.
func busyUnits(l *result.Launch) []result.Unit {
	return slices.DeleteFunc(slices.Clone(l.Units), func(u result.Unit) bool { return u.Busy < leastBusy })
}

func unitUse(l *result.Launch) string {
	var parts []string
	for _, u := range busyUnits(l) {
		parts = append(parts, u.Name+" "+wholePercent(u.Busy))
	}
	return labelled("busy: ", strings.Join(parts, ", "))
}

// heaviestLines names a file only where it differs from the one before.
func heaviestLines(l *result.Launch) string {
	units := busyUnits(l)
	if len(units) == 0 {
		return ""
	}
	var parts []string
	loads := units[0].Lines
	for i, load := range loads[:min(len(loads), shownLoads)] {
		name := place(load.Place)
		if i > 0 && load.File == loads[i-1].File && load.Line > 0 {
			name = fmt.Sprint("line ", load.Line)
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", name, wholePercent(load.Share)))
	}
	return labelled("load on "+units[0].Name+": ", strings.Join(parts, ", "))
}

func nearness(l *result.Launch) string {
	if l.Ceiling == "" {
		return ""
	}
	text := fmt.Sprintf("it runs at %s of the %s ceiling", wholePercent(l.CeilingShare), l.Ceiling)
	if l.BestTime > 0 {
		text += ", and its bytes and arithmetic allow " + short(l.BestTime) + " µs"
	}
	return text
}

// limit says where the time of a launch goes, if it is far from its ceiling.
func limit(l *result.Launch) string {
	units := busyUnits(l)
	switch {
	case l.Bound == "" || l.CeilingShare >= nearCeiling:
		return ""
	case l.Bound == result.LaunchBound:
		return "the time goes to starting the launch and its blocks"
	case l.Bound == result.LatencyBound && len(units) > 0:
		return "the warps mostly wait, and no unit is over " + wholePercent(units[0].Busy) + " busy"
	case l.Bound == result.LatencyBound:
		return "the warps mostly wait"
	case len(units) > 0:
		return fmt.Sprintf("the busiest unit is %s, at %s", units[0].Name, wholePercent(units[0].Busy))
	}
	return "it is bound by " + string(l.Bound)
}

func wholePercent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// labelled is "" if the text is.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// writeLines leaves out those that are "".
func (t Text) writeLines(indent string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintln(t.To, indent+line)
		}
	}
}
