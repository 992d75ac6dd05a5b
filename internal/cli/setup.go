package cli

import (
	"fmt"

	"kerf/internal/engine"
	"kerf/internal/engine/event"

	"github.com/spf13/cobra"
)

func setupCommand(c *console) *cobra.Command {
	var request engine.SetupRequest
	command := &cobra.Command{
		Use:   "setup",
		Short: "Install NVIDIA's compiler, unless this machine has one",
		Long: "Install NVRTC, nvJitLink and their headers into your own folder, with pip, uv, micromamba or conda,\n" +
			"unless this machine has a toolkit. No other command downloads anything.",
		Example: "  kerf setup\n  kerf setup --nvcc\n  kerf setup --tile\n  kerf setup --sass\n  kerf setup --with curand,cutlass",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := c.engine.Setup(command.Context(), request, c.showSetup)
			return err
		},
	}
	command.Flags().IntVar(&request.CUDA, "cuda", 0, "make sure of this `release`, 12 or 13, whatever this machine's driver")
	command.Flags().BoolVar(&request.NVCC, "nvcc", false, "also install nvcc, for the sources that NVRTC cannot compile")
	command.Flags().StringSliceVar(&request.With, "with", nil, "also install the `library` cublas, curand or cutlass")
	command.Flags().BoolVar(&request.Tile, "tile", false, "also install the compilers for Tile kernels")
	command.Flags().BoolVar(&request.SASS, "sass", false, "also install nvdisasm, for kerf diagnose --sass")
	command.Flags().BoolVar(&request.Force, "force", false, "install even if one is found")
	return command
}

func (c *console) showSetup(e event.Event) {
	switch e := e.(type) {
	case event.Installed:
		fmt.Fprintln(c.stdout, e.Text)
	case event.Log:
		fmt.Fprint(c.stderr, e.Text)
	default:
		c.showNotes(e)
	}
}
