package toolkit

import (
	"context"
	"io"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
)

// FindNVDisasm returns the path of the disassembler. The one that kerf installed comes first, so that it can replace one that is too old.
func FindNVDisasm(w workspace.Workspace) (string, error) {
	if path := programIn(nvdisasmRelease.dir(w), "nvdisasm"); path != "" {
		return path, nil
	}
	for _, root := range places(w) {
		if path := programIn(w.Abs(root), "nvdisasm"); root != "" && path != "" {
			return path, nil
		}
	}
	if path, err := w.LookPath("nvdisasm"); err == nil {
		return path, nil
	}
	return "", blame.Environment.Errorf("showing machine code needs nvdisasm, which is in no CUDA toolkit here and not on PATH: run `kerf setup --sass`")
}

// InstallNVDisasm puts a pinned disassembler into the user's own folder, and returns its path.
func InstallNVDisasm(ctx context.Context, w workspace.Workspace, log io.Writer) (string, error) {
	err := nvdisasmRelease.install(ctx, w, log)
	return programIn(nvdisasmRelease.dir(w), "nvdisasm"), err
}
