package ptx

import (
	"slices"

	"kerf/internal/base/lazy"
)

var versionDirective = lazy.Regexp(`(?m)^[ \t]*\.version[ \t]+(\d+\.\d+)`)

// WithVersion returns a module's text with another .version, and the one that it had. Lines keep their numbers.
func WithVersion(text []byte, version string) (changed []byte, was string) {
	at := versionDirective().FindSubmatchIndex(text)
	if at == nil {
		return text, ""
	}
	return slices.Concat(text[:at[2]], []byte(version), text[at[3]:]), string(text[at[2]:at[3]])
}
