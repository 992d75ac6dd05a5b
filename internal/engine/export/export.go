// Package export turns a result file into a C++ header, JSON, T4 or CSV.
package export

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/bundle"
	"kerf/internal/engine/event"
	"kerf/internal/engine/overwrite"
	"kerf/internal/result"
	"kerf/internal/result/recording"
	"kerf/internal/result/winners"
	"kerf/internal/spec/load"
)

// Formats lists the formats by name.
var Formats = []string{"header", "json", "t4", "csv"}

// Request is an export. Out is where the caller will write it, or "".
type Request struct {
	workspace.Workspace
	Input, Format, Out, Spec, Namespace string
	Overall                             bool
}

// Read returns the function that writes the export. It is an error if that would replace a file that must not be lost.
func (r Request) Read(listen event.Listener) (write func(io.Writer) error, err error) {
	if !slices.Contains(Formats, r.Format) {
		return nil, blame.Input.Errorf("there is no format %q: there are %s", r.Format, strings.Join(Formats, ", "))
	}
	if r.Overall && r.Format != "header" && r.Format != "json" {
		return nil, blame.Input.Errorf("--overall is for the formats header and json, and %s has every result", r.Format)
	}
	specPath, err := load.Find(r.Workspace, r.Spec)
	if err != nil && (r.Format == "header" || r.Format == "json") {
		return nil, err
	}
	r.Spec = specPath
	file, err := recording.Read(r.Workspace, r.Input)
	if err == nil {
		err = r.refuseOverwrite(file)
	}
	if err != nil {
		return nil, err
	}
	listen(event.Note{Text: file.Loss})
	return func(to io.Writer) error {
		switch r.Format {
		case "t4":
			return recording.WriteT4(to, file)
		case "csv":
			return recording.WriteCSV(to, file)
		}
		return r.writeWinners(to, file, listen)
	}, nil
}

// refuseOverwrite lets an earlier export be replaced even if the source includes it.
func (r Request) refuseOverwrite(file *result.File) error {
	w := r.Workspace
	if !w.IsPlainFile(r.Out) || overwrite.StartsWith(w, r.Out, winners.HeaderStart) {
		return nil
	}
	err := cmp.Or(overwrite.Refuse(w, "--out", r.Out, r.Input, r.Spec), overwrite.RefuseResults(w, r.Out), overwrite.RefuseFilesBehind(w, r.Out, file, r.Input, r.Spec))
	// Where the spec is not at hand, only the name tells.
	if err == nil && slices.Contains([]string{".cu", ".ptx", ".cubin", ".toml", bundle.Extension}, filepath.Ext(r.Out)) {
		return blame.Input.Errorf("--out would overwrite %s, which is not an export: name another file", r.Out)
	}
	return err
}

func (r Request) writeWinners(to io.Writer, file *result.File, listen event.Listener) error {
	table, err := winners.Read(r.Workspace, file, r.Input, r.Spec)
	if err == nil && r.Overall {
		err = table.UseOverall(file, r.Input)
	}
	if err != nil {
		return err
	}
	for _, note := range table.Notes {
		listen(event.Note{Text: note})
	}
	if r.Format == "json" {
		return table.WriteJSON(to)
	}
	name, _, _ := strings.Cut(filepath.Base(cmp.Or(r.Spec, file.Spec, r.Input)), ".")
	return table.WriteHeader(to, cmp.Or(r.Namespace, name+"_tuned"))
}
