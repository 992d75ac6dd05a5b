package cli

import (
	"errors"
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func reportCommand(c *console) *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "report FILE...",
		Short: "Turn results into one web page that works offline",
		Long: "Turn results into one web page that works offline. It needs no GPU.\n" +
			"A FILE is what run, tune, diagnose or memory wrote with --out or printed with --json, or any recording that tune --replay takes.",
		Example: "  kerf tune examples/relu --out relu.jsonl\n  kerf report relu.jsonl --out relu.html\n  kerf report h100.jsonl h200.jsonl why.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("kerf report takes the result files to show, and was given none")
			} else if out == "" {
				return errors.New("--out needs the name of a file")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			page, err := c.engine.Report(command.Context(), engine.ReportRequest{Inputs: args, Out: out}, c.showNotes)
			if err == nil {
				fmt.Fprintf(c.stderr, "wrote %s: %s, %s\n", out, human.Of(page.Results, "result"), human.Bytes(page.Bytes))
			}
			return err
		},
	}
	command.Flags().StringVar(&out, "out", "report.html", "write the page to `FILE`")
	return command
}
