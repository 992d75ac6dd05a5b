package cli

import (
	"fmt"
	"strconv"

	"kerf/internal/engine"

	"github.com/spf13/pflag"
)

// declareCounts adds the flags that fix the numbers of launches, as NVIDIA's Tile autotuner spells them.
func declareCounts(flags *pflag.FlagSet, counts *engine.Counts) {
	count := func(to **int, least int) func(string) error {
		return func(text string) error {
			n, err := strconv.Atoi(text)
			if err != nil || n < least || n > engine.MostCounts {
				return fmt.Errorf("write a whole number from %d to %d", least, engine.MostCounts)
			}
			*to = &n
			return nil
		}
	}
	flags.Func("warmup", "time with fixed counts: `N` untimed launches first (default 5)", count(&counts.Warmup, 0))
	flags.FuncP("iters", "i", "time with fixed counts: `N` timed launches (default 20)", count(&counts.Iters, 1))
	flags.BoolFunc("skip-warmup", "the same as --warmup 0", func(text string) error {
		skip, err := strconv.ParseBool(text)
		if skip {
			counts.Warmup = new(0)
		}
		return err
	})
	flags.Bool("validate", false, "has no effect: every configuration is checked")
}
