package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"kerf/internal/blame"
	"kerf/internal/recording"
	"kerf/internal/result"
	"kerf/internal/textfile"

	"github.com/spf13/cobra"
)

var exporters = map[string]func(io.Writer, *result.File) error{"t4": recording.WriteT4, "csv": recording.WriteCSV}

func exportCommand(c *console) *cobra.Command {
	var format, out string
	formats := strings.Join(slices.Sorted(maps.Keys(exporters)), " or ")
	command := &cobra.Command{
		Use:     "export FILE --format FORMAT",
		Short:   "Write results in a format that other tools open",
		Long:    "Write results in a format that other tools open. FILE is a result file, or any recording that tune --replay takes.",
		Example: "  kerf export relu.jsonl --format t4 --out relu_T4.json\n  kerf export relu.jsonl --format csv",
		Args: func(_ *cobra.Command, args []string) error {
			if format = strings.ToLower(format); len(args) != 1 {
				return fmt.Errorf("kerf export takes one result file, and was given %d", len(args))
			} else if exporters[format] == nil {
				return fmt.Errorf("kerf export needs --format %s", formats)
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if err := refuseSame(args[0], out); err != nil {
				return err
			}
			file, err := recording.Read(args[0])
			if err != nil {
				return err
			} else if out == "" {
				return exporters[format](c.stdout, file)
			}
			var text bytes.Buffer
			if err := exporters[format](&text, file); err != nil {
				return err
			}
			return writeExport(out, text.Bytes())
		},
	}
	command.Flags().StringVar(&format, "format", "", formats)
	command.Flags().StringVar(&out, "out", "", "write to `FILE` rather than to stdout")
	return command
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
