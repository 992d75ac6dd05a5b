// Package deny reads KERF_DENY, which keeps kerf from what would harm others on a shared GPU.
package deny

import (
	"os"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/suggest"
	"kerf/internal/base/workspace"
)

// Variable is the name of the environment variable.
const Variable = "KERF_DENY"

// What can be denied.
const (
	Clocks  = "clocks"
	Managed = "managed"
)

// Check returns an error if what is denied to the user's request, such as a flag.
// A word that it does not know denies everything, since it may be a misspelling.
// Both this process's variable and the Workspace's count.
func Check(w workspace.Workspace, what, request string) error {
	known := []string{Clocks, Managed}
	words := strings.FieldsFunc(strings.ToLower(os.Getenv(Variable)+","+w.Getenv(Variable)), func(r rune) bool { return r == ',' || r == ' ' })
	if slices.Contains(words, what) {
		return blame.Environment.Errorf("%s is refused: %s denies %s", request, Variable, what)
	}
	for _, word := range words {
		if !slices.Contains(known, word) {
			return blame.Environment.Errorf("%s is refused: %s has the unknown word %q%s", request, Variable, word, suggest.Hint(word, known))
		}
	}
	return nil
}
