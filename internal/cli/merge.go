package cli

import (
	"errors"
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/engine/tune"
	"kerf/internal/result"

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
		RunE: func(_ *cobra.Command, args []string) error {
			merged, notes, err := result.Merge(args, out, fresh)
			if err != nil {
				return err
			}
			if !merged.Decided() {
				notes = append(notes, fmt.Sprintf("the fastest have not been timed side by side on one card: kerf tune %s --out FILE --finalists does that to the merged FILE", merged.Spec))
			}
			o := c.sweepObserver(merged.Spec+" on "+merged.Device.Name+", from "+human.Of(len(args), "file"), json, all, false)
			return o.show(merged, notes, nil)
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

// show presents results that were found elsewhere.
func (o *sweepObserver) show(f *result.File, notes []string, err error) error {
	o.progress.Clear()
	o.heading(len(result.ByProblem(f.Results)), len(f.Results))
	found := tune.Show(f, o)
	for _, note := range notes {
		o.Note(note)
	}
	found.Notes = notes
	return o.conclude(found, err)
}
