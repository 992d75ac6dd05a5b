package result

import "slices"

// TimerNote says that a file has times which an earlier release read longer than this one does, or is "".
// Such a time is of single launches and has no Step.
func (f *File) TimerNote(path string) string {
	const excess = 1 // microseconds
	readsLonger := func(r *Result) bool {
		t := r.Time
		return t != nil && t.Step == 0 && t.Repeats == 1 && t.Mean == 0 && excess > SameSpeed*t.Median && r.Transfer == nil && !r.Replayed
	}
	if !slices.ContainsFunc(f.Results, readsLonger) {
		return ""
	}
	return path + " has times from an earlier release, whose cold times on Hopper are about 1 µs too long"
}

// TimerNotes gives the TimerNote of each file, unless all have one and so agree with each other.
func TimerNotes(paths []string, files []*File) (notes []string) {
	for i, f := range files {
		if note := f.TimerNote(paths[i]); note != "" {
			notes = append(notes, note)
		}
	}
	if len(notes) == len(files) {
		return nil
	}
	return notes
}
