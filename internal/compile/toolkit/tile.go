package toolkit

import (
	"context"
	"fmt"
	"io"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
)

// TileIRAS returns the toolkit's assembler for Tile kernels, or "".
func (t *Toolkit) TileIRAS() string { return programIn(t.Root, "tileiras") }

func (t *Toolkit) compilesTile() bool {
	return t.AtLeast(tileRelease.major, tileRelease.minor) && t.TileIRAS() != "" && t.Header("crt/cuda_tile.h") != ""
}

// FindTile returns the first toolkit that compiles Tile kernels. It need not be the one that Find returns.
func FindTile(w workspace.Workspace) (*Toolkit, error) {
	var others []string
	for t := range All(w) {
		if t.compilesTile() {
			return t, nil
		}
		other := fmt.Sprintf("%s in %s", t.Version(), t.Root)
		if t.AtLeast(tileRelease.major, tileRelease.minor) {
			other += ", which lacks tileiras or cuda_tile.h"
		}
		others = append(others, other)
	}
	if others == nil {
		others = []string{"no toolkit"}
	}
	return nil, blame.Environment.Errorf("Tile kernels need CUDA %d.%d or later, and this machine has %s: run `kerf setup --tile`",
		tileRelease.major, tileRelease.minor, strings.Join(others, "; "))
}

// InstallTile puts a pinned toolkit for Tile kernels into the user's own folder, beside any other.
func InstallTile(ctx context.Context, w workspace.Workspace, log io.Writer) (*Toolkit, error) {
	if err := tileRelease.install(ctx, w, log); err != nil {
		return nil, err
	}
	return completeToolkit(tileRelease.dir(w)), nil
}
