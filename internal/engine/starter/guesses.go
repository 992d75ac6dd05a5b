package starter

import (
	"kerf/internal/base/lazy"
	"kerf/internal/engine/starter/formula"
)

// Names are the only hint at the meaning of a variable that the file gives no value.
var (
	blockName       = lazy.Regexp(`(?i)block|thread`)
	gridName        = lazy.Regexp(`(?i)grid|blocks|sms|sm_?count`)
	perThreadName   = lazy.Regexp(`(?i)unroll|vec|item|per_|^t[mn]$|radius|stage|coarse`)
	limitName       = lazy.Regexp(`(?i)max`)
	batchName       = lazy.Regexp(`(?i)^(b|bs|nh|n?_?batch.*|(n|num)?_?(heads?|groups?)|.*size0)$`)
	countName       = lazy.Regexp(`(?i)iter|round|rep|seed|radius|shift|val|scale|factor|alpha|beta|times|level|deg`)
	choiceName      = lazy.Regexp(`(?i)mode|flag|type|^use_|^is_|^has_`)
	windowName      = lazy.Regexp(`(?i)kernel|ksize|filter|window|patch|^k_?[hw]$`)
	zeroName        = lazy.Regexp(`(?i)offset|start|begin|first|base|pad($|[^d]|ding)`)
	stepName        = lazy.Regexp(`(?i)stride|dilat|^up|^down|^[ds]_?[hw]$`)
	convolutionName = lazy.Regexp(`(?i)pad($|[^d]|ding)|dilat|ksize|kernel`)
	pitchName       = lazy.Regexp(`(?i)pitch|stride|^ld_?[a-z]?$`)
	tinyName        = lazy.Regexp(`(?i)eps|^lr$|rate|^dt|tol|decay|thresh|min`)
	fractionName    = lazy.Regexp(`(?i)beta\d|momentum|prob`)
)

// likelyValue guesses a macro or a template's argument.
func (k *kernel) likelyValue(name string) float64 {
	switch {
	case perThreadName().MatchString(name):
		return 1
	case blockName().MatchString(name) && (k.axes() == 1 || !k.uses("threadIdx", ".", "y")), limitName().MatchString(name):
		return 256
	}
	return 16
}

func likelyFloat(name string) float64 {
	switch {
	case tinyName().MatchString(name):
		return 0.001
	case fractionName().MatchString(name):
		return 0.9
	}
	return 1
}

// guessSetting is for an integer that the file gives no value.
func guessSetting(v *formula.Var, isPassed, isConvolution bool) *setting {
	switch {
	case zeroName().MatchString(v.Name):
		return &setting{class: constant}
	case choiceName().MatchString(v.Name):
		return &setting{class: constant, isChoice: true}
	case stepName().MatchString(v.Name) && isConvolution:
		v.Value = 1
	case windowName().MatchString(v.Name):
		v.Value = 3
	case batchName().MatchString(v.Name), countName().MatchString(v.Name), !isPassed && gridName().MatchString(v.Name):
		v.Value = 2
	default:
		return &setting{class: size}
	}
	return &setting{class: count}
}
