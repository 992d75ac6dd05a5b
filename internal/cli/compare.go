package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func compareCommand(c *console) *cobra.Command {
	var f trialFlags
	var bare bareFlags
	var request engine.CompareRequest
	command := &cobra.Command{
		Use:   "compare A B",
		Short: "Say whether B is faster than A",
		Long: "Say whether B is faster than A. Two specs or .cu files are checked, and timed in turns in one process.\n" +
			"Two result files are compared by each problem's winner.",
		Example: "  kerf compare old.toml new.toml --fail-slower 3%\n  kerf compare examples/relu examples/relu --set-b BLOCK=512\n  kerf compare before.jsonl after.jsonl",
		RunE: func(command *cobra.Command, args []string) error {
			if bare.helpAll {
				return command.Help()
			} else if err := checkCompareArgs(command, &bare, args); err != nil {
				return c.conclude(f.json, nil, err)
			}
			request.TrialOptions, request.A, request.B = f.TrialOptions, args[0], args[1]
			if bare.given() != "" {
				request.Kernel = bare.kernel(nil)
			}
			reply, err := c.engine.Compare(command.Context(), request, c.newDisplay(f.json).listen)
			if !f.json && len(reply.Comparisons) > 0 {
				fmt.Fprintf(c.stdout, "A: %s, B: %s, on %s\n", args[0], args[1], reply.Device.Name)
				c.text(false, f.verbose).Comparisons(reply.Comparisons)
			}
			return c.conclude(f.json, reply, err)
		},
	}
	f.declare(command)
	flags := command.Flags()
	flags.StringArrayVar(&request.SetA, "set-a", nil, "as --set, for A alone: `NAME=VALUE`")
	flags.StringArrayVar(&request.SetB, "set-b", nil, "as --set, for B alone: `NAME=VALUE`")
	flags.Func("fail-slower", "exit with 1 if B is slower by more than this `PERCENT`, such as 3%", func(text string) error {
		percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
		request.FailSlower = new(percent / 100)
		if err != nil || !(percent >= 0) {
			return errors.New("write a percentage, such as 3%")
		}
		return nil
	})
	bare.declare(command, never)
	return command
}

func checkCompareArgs(command *cobra.Command, bare *bareFlags, args []string) error {
	if len(args) != 2 {
		return blame.Input.Errorf("kerf compare takes two specs, kernel files or result files, and was given %d", len(args))
	}
	_, errA := bare.target(command, args[:1])
	_, errB := bare.target(command, args[1:])
	return cmp.Or(bare.refuseThoseOfRun("reuse-cubin"), errA, errB)
}
