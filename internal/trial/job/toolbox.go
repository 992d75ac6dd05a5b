package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/compile/source"
	"kerf/internal/trial"
)

// promise waits for a Binary. The error is a *compile.Error if its source is at fault.
type promise func(context.Context) (*compile.Binary, error)

// Toolbox is kerf's own kernels, compiled or on their way.
type Toolbox struct {
	programs []toolProgram
}

// toolProgram is some of kerf's own kernels, by name.
type toolProgram struct {
	kernels []string
	wait    promise
}

// NewToolbox starts compiling.
func NewToolbox(compiler *compile.Compiler) (t Toolbox) {
	var units []compile.Unit
	for _, text := range trial.ToolboxSources() {
		units = append(units, compile.Unit{Source: source.Own("/kerf/toolbox.cu", text), Compiler: "nvrtc"})
	}
	for i, pending := range compiler.Submit(units) {
		t.programs = append(t.programs, toolProgram{trial.ToolNames()[i], pending.Wait})
	}
	return t
}

// Failed reports whether a part did not compile, say for lack of time. Its compiler must be idle.
func (t Toolbox) Failed() bool {
	return slices.ContainsFunc(t.programs, func(program toolProgram) bool {
		_, err := program.wait(context.Background())
		return err != nil
	})
}

// wait returns the images, and the hash of the one that holds each kernel.
func (t Toolbox) wait(ctx context.Context) (images []trial.Image, tools map[string]string, err error) {
	tools = map[string]string{}
	for _, program := range t.programs {
		binary, err := program.wait(ctx)
		if failure, ok := errors.AsType[*compile.Error](err); ok {
			return nil, nil, fmt.Errorf("compiling kerf's own kernels: %s", failure.Message)
		} else if err != nil {
			return nil, nil, err
		}
		images = append(images, trial.Image{Hash: binary.Hash, Bytes: binary.Image})
		for _, kernel := range program.kernels {
			tools[kernel] = binary.Hash
		}
	}
	return images, tools, nil
}

// EmptyJob returns a Job that has only kerf's own kernels, for a caller that brings its own launches.
func (s *Sources) EmptyJob(ctx context.Context) (j *trial.Job, err error) {
	j = &trial.Job{Exercise: trial.Timed{}}
	j.Images, j.Toolbox, err = s.tools.wait(ctx)
	return j, err
}
