package cli

import (
	"cmp"
	"context"
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/engine"
	"kerf/internal/engine/event"

	"github.com/spf13/cobra"
)

func buildCommand(c *console) *cobra.Command {
	var request engine.BuildRequest
	var json, verbose bool
	command := &cobra.Command{
		Use:   "build SPEC",
		Short: "Compile every configuration into a bundle, which runs with only a driver",
		Long: "Compile every configuration into one file, with its data and kerf's own kernels. That needs no GPU,\n" +
			"and `kerf run` and `kerf tune` take the file in place of the spec, with no compiler.",
		Example: "  kerf build examples/stencil --arch sm_90 --out stencil.kerf\n  kerf tune stencil.kerf",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("kerf build takes one spec, and was given %d", len(args))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			request.Spec = args[0]
			return c.build(command.Context(), request, json, verbose)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Arch, "arch", "", "the card's architecture, such as sm_90 (default: the first GPU's)")
	flags.StringVar(&request.Out, "out", "", "the bundle's `FILE` (default: the spec's name, ending in .kerf)")
	declareCodeFlags(command, &request.CodeOptions)
	flags.BoolVar(&json, "json", false, "print one JSON object")
	declareCompileTimeout(command, &request.CodeOptions)
	flags.BoolVar(&verbose, "verbose", false, "show the compiler's whole log")
	return command
}

func (c *console) build(ctx context.Context, request engine.BuildRequest, json, verbose bool) error {
	d := c.newDisplay(true)
	built, err := c.engine.Build(ctx, request, func(e event.Event) {
		if planned, is := e.(event.Planned); is {
			d.progress.Clear()
			fmt.Fprintf(c.stderr, "compiling %s for %s\n", human.Of(planned.Trials, "configuration"), d.started.Device.Name)
		}
		d.listenWithProgress(e)
	})
	d.progress.Clear()
	if json {
		return cmp.Or(err, c.printJSON(built))
	}
	built.Write(c.text(false, verbose))
	return err
}
