package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/human"
	"kerf/internal/base/outfile"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/result/report"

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
	if err := cmp.Or(refuseOverwrite("--out", out, paths...), refuseResults(out)); err != nil {
		return err
	}
	if !replaceable(out) {
		return blame.Input.Errorf("--out would overwrite %s, which is not a web page: name another file", out)
	}
	inputs, err := c.readInputs(paths, out)
	if err != nil {
		return err
	}
	page, err := report.HTML(inputs)
	if err != nil {
		return err
	} else if err := outfile.Write(out, page); err != nil {
		return err
	}
	results := 0
	for _, in := range inputs {
		results += len(in.Results)
	}
	fmt.Fprintf(c.stderr, "wrote %s: %s, %s\n", out, human.Of(results, "result"), human.Bytes(int64(len(page))))
	return nil
}

const pageStart = "<!doctype html>"

// replaceable keeps a slip of the shell's completion from costing a source, a spec or a recording.
func replaceable(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.Mode().IsRegular() || info.Size() == 0 || isNamedAsPage(path) || startsWith(path, pageStart)
}

// isNamedAsPage goes by the name of the file itself, not by that of a link to it.
func isNamedAsPage(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && strings.HasPrefix(strings.ToLower(filepath.Ext(target)), ".htm")
}

// readInputs reads each file once, and joins the shards of a tuning that ran on one model of card.
func (c *console) readInputs(paths []string, out string) (inputs []report.Input, err error) {
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		file, err := recording.Read(path)
		if err != nil {
			return nil, err
		}
		c.noteLoss(file)
		if !startsWith(out, pageStart) {
			if err := refuseFilesBehind(out, file, path); err != nil {
				return nil, err
			}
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
