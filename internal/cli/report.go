package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/blame"
	"kerf/internal/human"
	"kerf/internal/recording"
	"kerf/internal/report"
	"kerf/internal/result"

	"github.com/spf13/cobra"
)

func reportCommand(c *console) *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "report FILE...",
		Short: "Turn results into one web page that works offline",
		Long: "Turn results into one web page that works offline. It needs no GPU.\n" +
			"A FILE is what run, tune, diagnose or memory wrote with --out or printed with --json, or any recording that tune --replay takes.",
		Example: "  kerf tune examples/relu --out relu.jsonl\n  kerf report relu.jsonl --out relu.html\n  kerf report h100.jsonl h200.jsonl why.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("kerf report takes the result files to show, and was given none")
			} else if out == "" {
				return errors.New("--out needs the name of a file")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return c.report(args, out) },
	}
	command.Flags().StringVar(&out, "out", "report.html", "write the page to `FILE`")
	return command
}

func (c *console) report(paths []string, out string) error {
	for _, path := range paths {
		if err := refuseSame(path, out); err != nil {
			return err
		}
	}
	if !replaceable(out) {
		return blame.Input.Errorf("--out would overwrite %s, which is not a web page: name another file", out)
	}
	inputs, err := readInputs(paths)
	if err != nil {
		return err
	}
	page, err := report.HTML(inputs)
	if err != nil {
		return err
	} else if err := writeExport(out, page); err != nil {
		return err
	}
	results := 0
	for _, in := range inputs {
		results += len(in.Results)
	}
	fmt.Fprintf(c.stderr, "wrote %s: %s, %s\n", out, human.Of(results, "result"), human.Bytes(int64(len(page))))
	return nil
}

// replaceable keeps a slip of the shell's completion from costing a source, a spec or a recording.
func replaceable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".htm") {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 20))
	return bytes.HasPrefix(start, []byte("<!doctype html>"))
}

// readInputs reads each file once, and joins the shards of a tuning that ran on one model of card.
func readInputs(paths []string) (inputs []report.Input, err error) {
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		file, err := recording.Read(path)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(inputs, func(in report.Input) bool { return siblings(in.File, file) }); at >= 0 {
			inputs[at].Paths = append(inputs[at].Paths, path)
		} else {
			inputs = append(inputs, report.Input{Paths: []string{path}, File: file})
		}
	}
	for i, in := range inputs {
		if in.Shard != nil {
			merged, missing, err := result.Merge(in.Paths, "", false)
			if err != nil {
				return nil, err
			}
			inputs[i].File, merged.Remarks = merged, missing
		}
	}
	return inputs, nil
}

func siblings(a, b *result.File) bool {
	return a.Shard != nil && b.Shard != nil && a.Shard.Task == b.Shard.Task &&
		a.Device.Name == b.Device.Name && a.SpecDigest == b.SpecDigest && a.Compiler == b.Compiler
}
