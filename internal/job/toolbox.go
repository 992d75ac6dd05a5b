package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/source"
	"kerf/internal/trial"
)

// promise waits for a Binary. The error is a *compile.Error if its source is at fault.
type promise func(context.Context) (*compile.Binary, error)

// Toolbox is kerf's own kernels, compiled or on their way. If they come from a bundle, so does all that a Builder needs.
type Toolbox struct {
	programs []promise
	shelf    *shelf // nil without a bundle
}

// NewToolbox starts compiling.
func NewToolbox(compiler *compile.Compiler) (t Toolbox) {
	var units []compile.Unit
	for _, text := range trial.ToolboxSources() {
		units = append(units, compile.Unit{Source: source.Own("/kerf/toolbox.cu", text), Compiler: "nvrtc"})
	}
	for _, pending := range compiler.Submit(units) {
		t.programs = append(t.programs, pending.Wait)
	}
	return t
}

// Failed reports whether a part did not compile, say for lack of time. Its compiler must be idle.
func (t Toolbox) Failed() bool {
	return slices.ContainsFunc(t.programs, func(wait promise) bool {
		_, err := wait(context.Background())
		return err != nil
	})
}

func (t Toolbox) wait(ctx context.Context) (images []trial.Image, err error) {
	for _, wait := range t.programs {
		tools, err := wait(ctx)
		if failure, ok := errors.AsType[*compile.Error](err); ok {
			return nil, fmt.Errorf("compiling kerf's own kernels: %s", failure.Message)
		} else if err != nil {
			return nil, err
		}
		images = append(images, trial.Image{Hash: tools.Hash, Bytes: tools.Image})
	}
	return images, nil
}
