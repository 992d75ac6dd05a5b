package cli

import (
	"fmt"

	"kerf/internal/report"
	"kerf/internal/tune"

	"github.com/spf13/cobra"
)

func runCommand(c *console) *cobra.Command {
	var f trialFlags
	command := &cobra.Command{
		Use:     "run SPEC",
		Short:   "Check and time one configuration on each problem",
		Long:    "Check and time one configuration on each problem: the first valid one, unless --set or --best picks another.",
		Example: "  kerf run examples/relu --set BLOCK=256 --set n=2**20\n  kerf run examples/relu --best relu.jsonl --json",
		Args:    oneSpec,
		RunE: func(command *cobra.Command, args []string) error {
			request, err := f.request(args[0])
			if err != nil {
				return err
			}
			return withLab(command.Context(), c, &f, func(lab tune.Lab) error {
				o := &observer{console: c, json: f.json}
				found, err := tune.Run(command.Context(), lab, request, o)
				if !f.json && len(found.Results) > 0 {
					fmt.Fprintf(c.stdout, "%s on %s\n", request.Spec.Path, lab.Device.Name)
					report.Text{To: c.stdout, Verbose: f.verbose}.Run(found.Results)
				}
				return o.conclude(found, err)
			})
		},
	}
	f.declare(command)
	return command
}
