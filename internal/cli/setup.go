package cli

import (
	"fmt"

	"kerf/internal/device/gpu"
	"kerf/internal/toolkit"

	"github.com/spf13/cobra"
)

func setupCommand(c *console) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "setup",
		Short: "Install NVIDIA's compiler, unless this machine has one",
		Long: "Install NVRTC, nvJitLink and their headers into your own folder, with pip or else with micromamba or conda,\n" +
			"unless this machine has a toolkit. No other command downloads anything.",
		Example: "  kerf setup",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			info, _ := gpu.Describe(0) // without a card, any release suits
			kit, err := toolkit.Find(needOf(info))
			if err == nil && !force {
				fmt.Fprintf(c.stdout, "CUDA %s is in %s (%s): nothing to install\n", kit.Version(), kit.Root, kit.Origin)
				for _, part := range kit.Missing() {
					c.note("it lacks " + part + "; `kerf setup --force` installs a whole toolkit")
				}
				return nil
			}
			if kit, err = toolkit.Install(command.Context(), needOf(info), c.stderr); err != nil {
				return err
			}
			fmt.Fprintf(c.stdout, "installed CUDA %s in %s\n", kit.Version(), kit.Root)
			return nil
		},
	}
	command.Flags().BoolVar(&force, "force", false, "install even if a toolkit is found")
	return command
}
