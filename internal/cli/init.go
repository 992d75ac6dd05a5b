package cli

import (
	"errors"
	"fmt"
	"strings"

	"kerf/internal/engine"

	"github.com/spf13/cobra"
)

func initCommand(c *console) *cobra.Command {
	var request engine.InitRequest
	command := &cobra.Command{
		Use:   "init FILE.cu | --example NAME",
		Short: "Write a first spec for a kernel, or a built-in example",
		Long: "Write a commented spec beside a kernel, from the file's own launch and from what the kernel does on the emulator. Its guesses are marked.\n" +
			"Or write out an example: " + strings.Join(engine.ExampleNames(), ", ") + ".",
		Example: "  kerf init saxpy.cu\n  kerf init model.cu --kernel softmax -I include --out softmax.toml\n  kerf init --example relu",
		Args: func(command *cobra.Command, args []string) error {
			if wantsExample := command.Flags().Changed("example"); wantsExample && (len(args)+len(request.Include)+len(request.Define) > 0 || request.Kernel != "") || !wantsExample && len(args) != 1 {
				return errors.New("kerf init takes one .cu file, or --example NAME")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			request.Source = command.Flags().Arg(0)
			made, err := c.engine.Init(command.Context(), request, c.showNotes)
			if err != nil {
				return err
			}
			written := strings.Join(made.Written, ", ")
			if made.Kernel != "" {
				written += ", for " + made.Kernel
			}
			fmt.Fprintf(c.stdout, "wrote %s\nnext: %s\n", written, made.Next)
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Kernel, "kernel", "", "the kernel's `NAME`, with or without template arguments (default: the file's first)")
	declareIncludeAndDefine(command, &request.Include, &request.Define)
	flags.StringVar(&request.Example, "example", "", "write the example of this `NAME` into a folder")
	flags.StringVar(&request.Out, "out", "", "the `PATH` of the spec, or of the example's folder")
	flags.BoolVar(&request.Force, "force", false, "overwrite what is there")
	_ = command.RegisterFlagCompletionFunc("example", cobra.FixedCompletions(engine.ExampleNames(), cobra.ShellCompDirectiveNoFileComp))
	return command
}
