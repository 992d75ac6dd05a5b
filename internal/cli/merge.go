package cli

import (
	"errors"

	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func mergeCommand(c *console) *cobra.Command {
	var out string
	var json, all, fresh bool
	command := &cobra.Command{
		Use:     "merge FILE...",
		Short:   "Join the result files of a tuning's shards",
		Long:    "Join the result files of a tuning's shards, with each configuration once, and show the whole. It needs no GPU.",
		Example: "  kerf merge part-*.jsonl --out sgemm.jsonl\n  kerf tune examples/sgemm --out sgemm.jsonl --finalists",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("kerf merge takes the result files to join, and was given none")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			d := c.newTableDisplay(json, all, false)
			return d.conclude(c.engine.Merge(command.Context(), engine.MergeRequest{Inputs: args, Out: out, Fresh: fresh}, d.listen))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&out, "out", "", "write the results to `FILE`, beside those that it holds")
	flags.BoolVar(&fresh, "fresh", false, "discard the results that the --out file holds")
	flags.BoolVar(&json, "json", false, "print one JSON object")
	flags.BoolVar(&all, "all", false, "show every row of the tables")
	return command
}
