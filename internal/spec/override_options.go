package spec

import (
	"slices"
	"strings"

	"kerf/internal/base/blame"
)

// AddOptions gives the spec more -I and -D options, each as one word. They take precedence over its own.
func (s *Spec) AddOptions(options []string) error {
	folders := 0
	for _, option := range options {
		added := Template{Text: []string{option}, Pos: Pos{File: s.Path}}
		switch name := macroOf(strings.Split(option, "=")[0]); {
		case name == "":
			s.Options = slices.Insert(slices.Clone(s.Options), folders, added)
			folders++
		case slices.ContainsFunc(s.Versions(), func(v *Spec) bool { return slices.Contains(slices.Concat(v.ParamNames(), v.Defines), name) }):
			return blame.Input.Errorf("-D %s: %s sets that name itself; pin it with --set %[1]s=VALUE", name, s.Path)
		default:
			setsName := func(own Template) bool { return macroOf(own.Text[0]) == name }
			s.Options = append(slices.DeleteFunc(slices.Clone(s.Options), setsName), added)
			for _, v := range s.Variants {
				v.Options = slices.DeleteFunc(v.Options, setsName)
			}
		}
		s.amend("option", option)
	}
	return nil
}

// macroOf returns the name that a -D option defines, or "".
func macroOf(option string) string {
	definition, defines := strings.CutPrefix(strings.TrimSpace(option), "-D")
	if !defines || strings.Contains(definition, " -") { // several options in one string
		return ""
	}
	name, _, _ := strings.Cut(definition, "=")
	return strings.TrimSpace(name)
}
