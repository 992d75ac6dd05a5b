package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/compile/bundle"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/result/winners"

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
			f.format = strings.ToLower(f.format)
			if len(args) != 1 {
				return fmt.Errorf("kerf export takes one result file, and was given %d", len(args))
			} else if !slices.Contains(exportFormats, f.format) {
				return fmt.Errorf("kerf export needs --format %s", formats)
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			return f.run(c, args[0])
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

func (f *exportFlags) run(c *console, path string) error {
	specPath, err := specIn(f.spec)
	if err != nil && (f.format == "header" || f.format == "json") {
		return err
	}
	file, err := recording.Read(path)
	if err != nil {
		return err
	}
	if err := refuseExportOver(f.out, file, path, specPath); err != nil {
		return err
	}
	c.noteLoss(file)
	var text bytes.Buffer
	if err := f.export(c, file, path, specPath, &text); err != nil {
		return err
	}
	if f.out != "" {
		return outfile.Write(f.out, text.Bytes())
	}
	_, err = text.WriteTo(c.stdout)
	return err
}

// refuseExportOver lets an earlier export be replaced even if the source includes it.
func refuseExportOver(out string, file *result.File, path, specPath string) error {
	if !isPlainFile(out) || startsWith(out, winners.HeaderStart) {
		return nil
	}
	if err := cmp.Or(refuseOverwrite("--out", out, path, specPath), refuseResults(out), refuseFilesBehind(out, file, path, specPath)); err != nil {
		return err
	}
	// Where the spec is not at hand, only the name tells.
	if slices.Contains([]string{".cu", ".ptx", ".cubin", ".toml", bundle.Extension}, filepath.Ext(out)) {
		return blame.Input.Errorf("--out would overwrite %s, which is not an export: name another file", out)
	}
	return nil
}

func (f *exportFlags) export(c *console, file *result.File, path, specPath string, to io.Writer) error {
	switch {
	case f.format == "t4":
		return recording.WriteT4(to, file)
	case f.format == "csv":
		return recording.WriteCSV(to, file)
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
