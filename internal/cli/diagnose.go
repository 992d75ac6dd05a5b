package cli

import (
	"cmp"
	"fmt"

	"kerf/internal/engine"
	"kerf/internal/result"
	"kerf/internal/result/report"

	"github.com/spf13/cobra"
)

func diagnoseCommand(c *console) *cobra.Command {
	var f trialFlags
	var bare bareFlags
	var lines bool
	command := &cobra.Command{
		Use:   "diagnose SPEC | FILE.cu",
		Short: "Say why a kernel is slow, by source line",
		Long: "Count what each line of a kernel does, place each launch on the card's roofline, and list what is worth fixing. It needs no privileges.\n" +
			"It takes the configuration that `kerf run` would, and for a .cu file the same flags; --help-all lists them.",
		Example: "  kerf diagnose examples/diagnose\n  kerf diagnose examples/sgemm --best sgemm.jsonl --lines\n  kerf diagnose examples/bare/copy.cu -t 256 -b 1024",
		RunE: func(command *cobra.Command, args []string) error {
			if bare.helpAll {
				return command.Help()
			}
			target, err := bare.target(command, args)
			if err := cmp.Or(bare.refuseThoseOfRun(), err); err != nil {
				return c.conclude(f.json, nil, err)
			}
			d := c.newDisplay(f.json)
			reply, err := c.engine.Diagnose(command.Context(), engine.DiagnoseRequest{TrialOptions: f.TrialOptions, Target: target}, d.listen)
			if !f.json && len(reply.Results) > 0 {
				fmt.Fprintln(c.stdout, d.started.Title)
				showDiagnoses(c.text(lines, f.verbose), reply.Results)
			}
			return c.conclude(f.json, reply, err)
		},
	}
	f.declare(command)
	command.Flags().BoolVar(&lines, "lines", false, "also show the counts of each source line")
	bare.declare(command, never)
	return command
}

func showDiagnoses(text report.Text, results []*result.Result) {
	for i, r := range results {
		if i > 0 {
			fmt.Fprintln(text.To)
		}
		text.Run(results[i : i+1])
		text.Diagnosis(r)
	}
	text.Ceilings(results)
}
