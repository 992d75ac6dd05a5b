package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func exportCommand(c *console) *cobra.Command {
	var request engine.ExportRequest
	const formats = "header, json, t4 or csv"
	command := &cobra.Command{
		Use:   "export FILE --format FORMAT",
		Short: "Write a tuning's winners as C++ or JSON, or all its results for other tools",
		Long: "Write a tuning's winners as a C++ header or as JSON, or all its results as T4 or CSV.\n" +
			"FILE is a result file, or any recording that tune --replay takes.",
		Example: "  kerf export relu.jsonl --format header --out relu_tuned.h\n  kerf export relu.jsonl --format t4 --out relu_T4.json\n  kerf export relu.jsonl --format csv",
		Args: func(_ *cobra.Command, args []string) error {
			request.Format = strings.ToLower(request.Format)
			if len(args) != 1 {
				return fmt.Errorf("kerf export takes one result file, and was given %d", len(args))
			} else if !slices.Contains(engine.ExportFormats, request.Format) {
				return fmt.Errorf("kerf export needs --format %s", formats)
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			request.Input = args[0]
			exported, err := c.engine.Export(command.Context(), request, c.showNotes)
			if err == nil && exported.Text != "" {
				_, err = io.WriteString(c.stdout, exported.Text)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Format, "format", "", formats)
	flags.StringVar(&request.Out, "out", "", "write to `FILE` rather than to stdout")
	flags.StringVar(&request.Spec, "spec", "", "the `SPEC` that gives the winners' launches (default: the one that FILE names)")
	flags.StringVar(&request.Namespace, "namespace", "", "the header's `NAME` (default: the spec's, with _tuned)")
	flags.BoolVar(&request.Overall, "overall", false, "write the one configuration that is best across all problems")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(engine.ExportFormats, cobra.ShellCompDirectiveNoFileComp))
	return command
}
