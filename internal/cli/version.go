package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"kerf/internal/compile/bundle"
	"kerf/internal/result"
	"kerf/internal/spec"

	"github.com/spf13/cobra"
)

// version is the tag or commit that Go stamped on the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func versionCommand(c *console) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "version",
		Short:   "Show kerf's version, and the newest formats that it reads",
		Example: "  kerf version\n  kerf version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if asJSON {
				formats := map[string]int{"spec": spec.Format, "result": result.Format, "bundle": bundle.Format}
				return result.NewEncoder(c.stdout).Encode(map[string]any{"version": version(), "platform": platform, "formats": formats})
			}
			_, err := fmt.Fprintf(c.stdout, "kerf %s, for %s\nformats: spec %d, result %d, bundle %d\n", version(), platform, spec.Format, result.Format, bundle.Format)
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}
