package cli

import (
	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func doctorCommand(c *console) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Show the driver, the GPUs, the compilers and what is missing",
		Example: "  kerf doctor\n  kerf doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			machine, err := c.engine.Doctor(command.Context(), engine.DoctorRequest{}, c.showNotes)
			if !asJSON {
				machine.Write(c.stdout)
			} else if err := c.printJSON(machine); err != nil {
				return err
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}
