package cli

import (
	"context"
	"fmt"

	"kerf/internal/compile/toolkit"
	"kerf/internal/device/gpu"

	"github.com/spf13/cobra"
)

func setupCommand(c *console) *cobra.Command {
	var force, nvcc, tile bool
	command := &cobra.Command{
		Use:   "setup",
		Short: "Install NVIDIA's compiler, unless this machine has one",
		Long: "Install NVRTC, nvJitLink and their headers into your own folder, with pip or else with micromamba or conda,\n" +
			"unless this machine has a toolkit. No other command downloads anything.",
		Example: "  kerf setup\n  kerf setup --nvcc\n  kerf setup --tile",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// This goes first, since it is a whole toolkit and has an nvcc.
			if tile {
				if err := c.setUpTile(command.Context(), force); err != nil {
					return err
				}
			}
			kit, err := c.setUpToolkit(command.Context(), force && !tile && !nvcc)
			if err != nil || !nvcc {
				return err
			}
			return c.setUpNVCC(command.Context(), kit, force)
		},
	}
	command.Flags().BoolVar(&nvcc, "nvcc", false, "also install nvcc, for sources that hold host code")
	command.Flags().BoolVar(&tile, "tile", false, "also install the compilers for Tile kernels")
	command.Flags().BoolVar(&force, "force", false, "install even if one is found")
	return command
}

func (c *console) setUpToolkit(ctx context.Context, force bool) (*toolkit.Toolkit, error) {
	info, _ := gpu.Describe(0) // without a card, any release suits
	kit, err := toolkit.Find(needOf(info))
	if err == nil && !force {
		fmt.Fprintf(c.stdout, "CUDA %s is in %s (%s): nothing to install\n", kit.Version(), kit.Root, kit.Origin)
		for _, part := range kit.Missing() {
			c.note("it lacks " + part + "; `kerf setup --force` installs a whole toolkit")
		}
		return kit, nil
	}
	if kit, err = toolkit.Install(ctx, needOf(info), c.stderr); err == nil {
		fmt.Fprintf(c.stdout, "installed CUDA %s in %s\n", kit.Version(), kit.Root)
	}
	return kit, err
}

func (c *console) setUpNVCC(ctx context.Context, kit *toolkit.Toolkit, force bool) (err error) {
	path := kit.NVCC()
	if path != "" && !force {
		fmt.Fprintf(c.stdout, "nvcc is %s: nothing to install\n", path)
	} else if path, err = kit.InstallNVCC(ctx, c.stderr); err != nil {
		return err
	} else {
		fmt.Fprintf(c.stdout, "installed nvcc as %s\n", path)
	}
	return toolkit.TryNVCC(ctx, path)
}

func (c *console) setUpTile(ctx context.Context, force bool) error {
	kit, err := toolkit.FindTile()
	if err == nil && !force {
		fmt.Fprintf(c.stdout, "CUDA %s in %s (%s) compiles Tile kernels: nothing to install\n", kit.Version(), kit.Root, kit.Origin)
	} else if kit, err = toolkit.InstallTile(ctx, c.stderr); err != nil {
		return err
	} else {
		fmt.Fprintf(c.stdout, "installed CUDA %s, for Tile kernels, in %s\n", kit.Version(), kit.Root)
	}
	if nvcc := kit.OwnNVCC(); nvcc != "" {
		if err := toolkit.TryNVCC(ctx, nvcc); err != nil {
			c.note("only --backend nvrtc will work: " + err.Error())
		}
	}
	return nil
}
