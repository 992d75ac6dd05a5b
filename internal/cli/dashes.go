package cli

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/suggest"

	"github.com/spf13/pflag"
)

// parseWithAnyDashes reads flags as NVIDIA's samples do: after any number of dashes, and in any case.
// Left to itself, pflag takes -device for the letters d, e, v and so on.
func parseWithAnyDashes(flags *pflag.FlagSet, args []string) error {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		word := strings.TrimLeft(args[i], "-")
		if word == args[i] || word == "" || word == "h" {
			continue
		}
		typed, _, hasValue := strings.Cut(word, "=")
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "--"+typed) })
		if at < 0 && args[i] == "-"+word && flags.ShorthandLookup(word[:1]) != nil && strings.Contains("ID", word[:1]) {
			if len(word) == 1 {
				i++ // its value
			}
			continue
		} else if at < 0 {
			dashes := strings.TrimSuffix(args[i], word)
			return fmt.Errorf("unknown flag %s%s", dashes+typed, suggest.Hint("--"+typed, names))
		}
		args[i] = names[at] + word[len(typed):]
		if !hasValue && flags.Lookup(names[at][2:]).NoOptDefVal == "" {
			i++ // its value, which may start with a dash
		}
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if help, _ := flags.GetBool("help"); help {
		return pflag.ErrHelp
	}
	return nil
}
