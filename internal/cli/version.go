package cli

import (
	"fmt"

	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func versionCommand(c *console) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "version",
		Short:   "Show kerf's version, and the newest formats that it reads",
		Example: "  kerf version\n  kerf version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			r := engine.Version()
			if asJSON {
				return c.printJSON(r)
			}
			fmt.Fprintf(c.stdout, "kerf %s, for %s\nformats: spec %d, result %d, bundle %d\n", r.Version, r.Platform, r.Formats["spec"], r.Formats["result"], r.Formats["bundle"])
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}
