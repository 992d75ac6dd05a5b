package cpu

import (
	"regexp"

	"kerf/internal/base/lazy"
)

// missingFeatures names what the emulator lacks, by instruction, special
// register or function. Anything else that it lacks is refused under its PTX name.
var missingFeatures = []struct {
	name    string
	pattern func() *regexp.Regexp
}{
	{"TMA's im2col and gather modes", lazy.Regexp(`^cp\..*\.(im2col|tile::)`)},
	{"cluster launch control", lazy.Regexp(`^clusterlaunchcontrol\b`)},
	{"textures", lazy.Regexp(`^(tex|tld4|txq|istypep)\b`)},
	{"surfaces", lazy.Regexp(`^(suld|sust|sured|suq)\b`)},
	{"tcgen05", lazy.Regexp(`^tcgen05\b`)},
	{"sparse matrix instructions", lazy.Regexp(`^(mma|wgmma\.mma_async)\.sp\b`)},
	{"multimem", lazy.Regexp(`^multimem\b`)},
	{"dynamic parallelism", lazy.Regexp(`^_*cuda(CDP2)?(Launch|GetParameterBuffer)`)},
}

// otherOpcodes are the rest of PTX 9.0. Any other is a mistake.
var otherOpcodes = lazy.Regexp(`^(alloca|stacksave|stackrestore|v(add|sub|absdiff|min|max|mad|set|avrg)[24]?)$`)

func missingFeature(spelling string) string {
	for _, feature := range missingFeatures {
		if feature.pattern().MatchString(spelling) {
			return feature.name
		}
	}
	return ""
}

// refuseName refuses a special register or a function.
func (l *lowerer) refuseName(kind, name string) {
	if feature := missingFeature(name); feature != "" {
		l.refuse(feature + " (" + name + ")")
	}
	l.refuse(kind + " " + name)
}
