// Package suggest finds what a misspelt word was meant to be.
package suggest

import "strings"

// Hint is the end of an error message: the closest of the known words, or else all of them.
func Hint(word string, known []string) string {
	if closest := Closest(word, known); closest != "" {
		return ": did you mean " + closest + "?"
	}
	if len(known) == 0 {
		return ""
	}
	return " (known: " + strings.Join(known, ", ") + ")"
}

// Closest returns the known word that is a typo away from word, or "".
func Closest(word string, known []string) string {
	const longest = 100 // keeps the table below small
	best, least := "", len(word)/3+1
	for _, candidate := range known {
		if len(word) > longest || len(candidate) > longest {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps of neighbours from a to b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
