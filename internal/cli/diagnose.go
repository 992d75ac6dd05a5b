package cli

import (
	"context"
	"fmt"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/engine/diagnose"
	"kerf/internal/engine/tune"

	"github.com/spf13/cobra"
)

func diagnoseCommand(c *console) *cobra.Command {
	f := runFlags{trialFlags: defaultTrialFlags(), format: textFormat}
	bare := f.flagSet()
	var lines bool
	command := &cobra.Command{
		Use:   "diagnose SPEC | FILE.cu",
		Short: "Say why a kernel is slow, by source line",
		Long: "Count what each line of a kernel does, place each launch on the card's roofline, and list what is worth fixing. It needs no privileges.\n" +
			"It takes the configuration that `kerf run` would, and for a .cu file the same flags; --help-all lists them.",
		Example: "  kerf diagnose examples/diagnose\n  kerf diagnose examples/sgemm --best sgemm.jsonl --lines\n  kerf diagnose examples/bare/copy.cu -t 256 -b 1024",
		RunE: func(command *cobra.Command, args []string) error {
			if f.helpAll {
				return command.Help()
			}
			if err := refuseRunsOwn(command); err != nil {
				return err
			}
			if err := f.settle(command, bare, args); err != nil {
				return err
			}
			return c.diagnose(command.Context(), &f, args, lines)
		},
	}
	f.declare(command)
	command.Flags().BoolVar(&lines, "lines", false, "also show the counts of each source line")
	f.declareBare(command, bare)
	return command
}

func (c *console) diagnose(ctx context.Context, f *runFlags, args []string, lines bool) error {
	request, err := c.runRequest(f, args, nil)
	if err != nil {
		return err
	}
	request.Compiled = nil
	if f.bundle != nil {
		return blame.Input.Errorf("%s is a bundle, and probes need the source and a compiler: give kerf diagnose its spec", args[0])
	}
	l, err := c.labs.get(ctx, c, &f.trialFlags)
	if err != nil {
		return err
	}
	o := &observer{console: c, json: f.json}
	found, err := tune.Run(ctx, l.Lab, request, diagnose.Method(l.Lab), o)
	if !f.json && len(found.Results) > 0 {
		text := c.text(lines, f.verbose)
		fmt.Fprintf(c.stdout, "%s on %s\n", request.Spec.Path, l.Device.Name)
		for one := range slices.Chunk(found.Results, 1) {
			if one[0] != found.Results[0] {
				fmt.Fprintln(c.stdout)
			}
			text.Run(one)
			text.Diagnosis(one[0])
		}
		text.Ceilings(found.Results)
	}
	return o.conclude(found, err)
}
