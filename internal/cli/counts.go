package cli

import (
	"fmt"
	"strconv"

	"kerf/internal/spec"

	"github.com/spf13/cobra"
)

// countFlags fix the numbers of launches, as NVIDIA's Tile autotuner spells them.
type countFlags struct {
	warmup, iters int
	fixesCounts   bool
}

func (f *countFlags) declareCounts(command *cobra.Command) {
	const most = 1_000_000
	f.warmup, f.iters = spec.Adaptive, spec.Adaptive
	count := func(to *int, least int) func(string) error {
		return func(text string) error {
			n, err := strconv.Atoi(text)
			if err != nil || n < least || n > most {
				return fmt.Errorf("write a whole number from %d to %d", least, most)
			}
			*to, f.fixesCounts = n, true
			return nil
		}
	}
	flags := command.Flags()
	flags.Func("warmup", "time with fixed counts: `N` untimed launches first (default 5)", count(&f.warmup, 0))
	flags.FuncP("iters", "i", "time with fixed counts: `N` timed launches (default 20)", count(&f.iters, 1))
	flags.BoolFunc("skip-warmup", "the same as --warmup 0", func(text string) error {
		skip, err := strconv.ParseBool(text)
		if skip {
			f.warmup, f.fixesCounts = 0, true
		}
		return err
	})
	flags.Bool("validate", false, "has no effect: every configuration is checked")
}
