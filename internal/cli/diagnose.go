package cli

import (
	"cmp"
	"fmt"

	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func diagnoseCommand(c *console) *cobra.Command {
	var f trialFlags
	var bare bareFlags
	var whole programFlags
	var lines, sass bool
	command := &cobra.Command{
		Use:   "diagnose SPEC | FILE.cu... [-- ARGUMENTS] | -- COMMAND",
		Short: "Say why a kernel is slow, by source line",
		Long: "Count what each line of a kernel does, place each launch on the card's roofline, and list what is worth fixing. It needs no privileges.\n" +
			"It takes the configuration that `kerf run` would, or each distinct launch of a whole program, costliest first.\n" +
			"A bare kernel has the flags that it has there; --help-all lists them.",
		Example: "  kerf diagnose examples/diagnose\n  kerf diagnose examples/sgemm --best sgemm.jsonl --lines\n  kerf diagnose examples/bare/copy.cu -t 256 -b 1024\n  kerf diagnose examples/program/program.cu",
		RunE: func(command *cobra.Command, args []string) error {
			if bare.helpAll {
				return command.Help()
			}
			target, err := whole.target(c, command, args, &bare)
			if err := cmp.Or(bare.refuseThoseOfRun(), err); err != nil {
				return c.conclude(f.json, nil, err)
			}
			c.connectPrograms(f.json)
			d := c.newDisplay(f.json)
			reply, err := c.engine.Diagnose(command.Context(), engine.DiagnoseRequest{TrialOptions: f.TrialOptions, Target: target, SASS: sass}, d.listen)
			if !f.json && target.Program != nil {
				c.showProgram(d, reply, lines, f.verbose)
			} else if !f.json && len(reply.Results) > 0 {
				fmt.Fprintln(c.stdout, d.started.Title)
				c.text(lines, f.verbose).Diagnoses(reply.Results)
			}
			return c.conclude(f.json, reply, err)
		},
	}
	f.declare(command)
	command.Flags().BoolVar(&lines, "lines", false, "also show the counts of each source line")
	command.Flags().BoolVar(&sass, "sass", false, "also show the machine code of each source line; needs nvdisasm")
	whole.declare(command)
	bare.declare(command, never)
	return command
}
