package cpu

import "regexp"

// missingFeatures names what the emulator lacks, by instruction, special
// register or function. Anything else that it lacks is refused under its PTX name.
var missingFeatures = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"wgmma", regexp.MustCompile(`^(wgmma|setmaxnreg)\b`)},
	{"TMA", regexp.MustCompile(`^(cp\.(reduce\.)?async\.bulk|st\.bulk)|tensormap|_tx\b`)},
	{"clusters", regexp.MustCompile(`^(barrier\.cluster|mapa|getctarank|st\.async|red\.async|clusterlaunchcontrol|%.*cluster)`)},
	{"textures", regexp.MustCompile(`^(tex|tld4|txq|istypep)\b`)},
	{"surfaces", regexp.MustCompile(`^(suld|sust|sured|suq)\b`)},
	{"tcgen05", regexp.MustCompile(`^tcgen05\b`)},
	{"sparse matrix instructions", regexp.MustCompile(`^mma\.sp\b`)},
	{"multimem", regexp.MustCompile(`^multimem\b`)},
	{"dynamic parallelism", regexp.MustCompile(`^_*cuda(CDP2)?(Launch|GetParameterBuffer)`)},
}

// otherOpcodes are the rest of PTX 9.0. Any other is a mistake.
var otherOpcodes = regexp.MustCompile(`^(alloca|stacksave|stackrestore|v(add|sub|absdiff|min|max|mad|set|avrg)[24]?)$`)

func missingFeature(spelling string) string {
	for _, feature := range missingFeatures {
		if feature.pattern.MatchString(spelling) {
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
