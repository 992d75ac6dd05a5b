package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/examples"
	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/suggest"
	"kerf/internal/device"
	"kerf/internal/engine/starter"
	"kerf/internal/engine/tune"

	"github.com/spf13/cobra"
)

func exampleNames() (names []string) {
	entries, _ := examples.Files.ReadDir(".")
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func initCommand(c *console) *cobra.Command {
	var example, kernel, out string
	var force bool
	command := &cobra.Command{
		Use:   "init FILE.cu | --example NAME",
		Short: "Write a first spec for a kernel, or a built-in example",
		Long: "Write a commented spec beside a kernel, from its signature. Its guesses are marked, and tried on the emulator first.\n" +
			"Or write out an example: " + strings.Join(exampleNames(), ", ") + ".",
		Example: "  kerf init saxpy.cu\n  kerf init model.cu --kernel softmax --out softmax.toml\n  kerf init --example relu",
		Args: func(command *cobra.Command, args []string) error {
			if wantsExample := command.Flags().Changed("example"); wantsExample && (len(args) > 0 || kernel != "") || !wantsExample && len(args) != 1 {
				return errors.New("kerf init takes one .cu file, or --example NAME")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return c.writeExample(example, cmp.Or(out, example), force)
			}
			out = cmp.Or(out, strings.TrimSuffix(args[0], filepath.Ext(args[0]))+".toml")
			return c.writeSpec(command.Context(), starter.Request{Source: args[0], Spec: out, Kernel: kernel}, force)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&kernel, "kernel", "", "the kernel's `NAME` (default: the file's first)")
	flags.StringVar(&example, "example", "", "write the example of this `NAME` into a folder")
	flags.StringVar(&out, "out", "", "the `PATH` of the spec, or of the example's folder")
	flags.BoolVar(&force, "force", false, "overwrite what is there")
	_ = command.RegisterFlagCompletionFunc("example", cobra.FixedCompletions(exampleNames(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func refuseExisting(path string, force bool) error {
	if _, err := os.Lstat(path); err == nil && !force {
		return blame.Input.Errorf("%s exists: name another place with --out, or overwrite it with --force", path)
	}
	return nil
}

func (c *console) writeExample(name, dir string, force bool) error {
	if !slices.Contains(exampleNames(), name) {
		return blame.Input.Errorf("there is no example %q%s; there are %s", name, suggest.Hint(name, exampleNames()), strings.Join(exampleNames(), ", "))
	}
	entries, _ := examples.Files.ReadDir(name)
	for _, entry := range entries {
		if err := refuseExisting(filepath.Join(dir, entry.Name()), force); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("making the example's folder: %w", err)
	}
	var written []string
	for _, entry := range entries {
		data, _ := fs.ReadFile(examples.Files, name+"/"+entry.Name())
		written = append(written, filepath.Join(dir, entry.Name()))
		if err := outfile.Write(written[len(written)-1], data); err != nil {
			return err
		}
	}
	next := "kerf tune " + filepath.Join(dir, name+".toml")
	if !slices.Contains(written, filepath.Join(dir, name+".toml")) {
		next = "kerf run " + written[0]
		if at := slices.IndexFunc(written, func(path string) bool { return filepath.Ext(path) == ".toml" }); at >= 0 {
			next = "kerf diagnose " + written[at]
		}
	}
	fmt.Fprintf(c.stdout, "wrote %s\nnext: %s\n", strings.Join(written, ", "), next)
	return nil
}

func (c *console) writeSpec(ctx context.Context, request starter.Request, force bool) error {
	if filepath.Ext(request.Spec) != ".toml" {
		return blame.Input.Errorf("--out %s: a spec's name ends in .toml", request.Spec)
	} else if err := refuseExisting(request.Spec, force); err != nil {
		return err
	}
	if err := refuseOverwrite("--out", request.Spec, tune.SourceFiles(request.Source, nil)...); err != nil {
		return err
	}
	// Only the emulator sees every stray access.
	f := defaultTrialFlags()
	f.device = device.KindCPU
	l, err := c.labs.get(ctx, c, &f)
	if err != nil {
		return err
	}
	spec, err := starter.Write(ctx, l.Lab, request)
	if err == nil {
		err = outfile.Write(request.Spec, []byte(spec.Text))
	}
	if err != nil {
		return err
	}
	if len(spec.Others) > 0 {
		c.note("--kernel picks another of the file's kernels: " + strings.Join(spec.Others, ", "))
	}
	if r := spec.Result; !r.Status.Passed() {
		c.note(fmt.Sprintf("the guesses could not be shown to run, so check them with care: %s: %s", r.Status, r.Message))
	}
	fmt.Fprintf(c.stdout, "wrote %s, for %s\nnext: check its guesses, give the right answer, and kerf run %[1]s\n", request.Spec, spec.Kernel)
	return nil
}
