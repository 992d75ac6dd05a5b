package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/blame"
	"kerf/internal/recording"
	"kerf/internal/result"
	"kerf/internal/textfile"
	"kerf/internal/winners"

	"github.com/spf13/cobra"
)

var exportFormats = []string{"header", "json", "t4", "csv"}

type exportFlags struct{ format, out, spec, namespace string }

func exportCommand(c *console) *cobra.Command {
	var f exportFlags
	const formats = "header, json, t4 or csv"
	command := &cobra.Command{
		Use:   "export FILE --format FORMAT",
		Short: "Write a tuning's winners as C++ or JSON, or all its results for other tools",
		Long: "Write a tuning's winners as a C++ header or as JSON, or all its results as T4 or CSV.\n" +
			"FILE is a result file, or any recording that tune --replay takes.",
		Example: "  kerf export relu.jsonl --format header --out relu_tuned.h\n  kerf export relu.jsonl --format t4 --out relu_T4.json\n  kerf export relu.jsonl --format csv",
		Args: func(_ *cobra.Command, args []string) error {
			if f.format = strings.ToLower(f.format); len(args) != 1 {
				return fmt.Errorf("kerf export takes one result file, and was given %d", len(args))
			} else if !slices.Contains(exportFormats, f.format) {
				return fmt.Errorf("kerf export needs --format %s", formats)
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if err := errors.Join(refuseSame(args[0], f.out), refuseSame(f.spec, f.out)); err != nil {
				return err
			}
			var text bytes.Buffer
			if err := f.export(c, args[0], &text); err != nil {
				return err
			} else if f.out != "" {
				return writeExport(f.out, text.Bytes())
			}
			_, err := text.WriteTo(c.stdout)
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.format, "format", "", formats)
	flags.StringVar(&f.out, "out", "", "write to `FILE` rather than to stdout")
	flags.StringVar(&f.spec, "spec", "", "the `SPEC` that gives the winners' launches (default: the one that FILE names)")
	flags.StringVar(&f.namespace, "namespace", "", "the header's `NAME` (default: the spec's, with _tuned)")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(exportFormats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (f *exportFlags) export(c *console, path string, to io.Writer) error {
	file, err := recording.Read(path)
	switch {
	case err != nil:
		return err
	case f.format == "t4":
		return recording.WriteT4(to, file)
	case f.format == "csv":
		return recording.WriteCSV(to, file)
	}
	specPath, err := specIn(f.spec)
	if err != nil {
		return err
	}
	table, err := winners.Read(file, path, specPath)
	if err != nil {
		return err
	}
	for _, note := range table.Notes {
		c.note(note)
	}
	if f.format == "json" {
		return table.WriteJSON(to)
	}
	name, _, _ := strings.Cut(filepath.Base(cmp.Or(specPath, file.Spec, path)), ".")
	return table.WriteHeader(to, cmp.Or(f.namespace, name+"_tuned"))
}

func refuseSame(in, out string) error {
	a, aErr := os.Stat(in)
	if b, bErr := os.Stat(out); aErr == nil && bErr == nil && os.SameFile(a, b) {
		return blame.Input.Errorf("--out would overwrite %s, which is being read: name another file", in)
	}
	return nil
}

// writeExport replaces anything but results, which may have taken hours.
func writeExport(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if f, err := result.Read(path); err == nil && len(f.Results) > 0 {
			return blame.Input.Errorf("--out would overwrite the results in %s: name another file", path)
		}
	}
	err := os.WriteFile(path, data, 0o666)
	if errors.Is(err, os.ErrNotExist) {
		return blame.Input.Errorf("--out: %v", textfile.Describe(path, err))
	} else if err != nil {
		return fmt.Errorf("--out: %w", textfile.Describe(path, err))
	}
	return nil
}
