package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"kerf/internal/base/outfile"
	"kerf/internal/base/textfile"
	"kerf/internal/trial"
)

// caller is what a job's files need of the command that asks for it. A server's worker was started by another.
type caller struct {
	Dir   string // "" if the job has no relative path
	Dumps bool
	Umask int // if it dumps
}

func callerOf(job *trial.Job) (c caller, err error) {
	var paths []string
	for _, b := range job.Buffers {
		paths = append(paths, b.File.Path, b.ExpectFile.Path)
	}
	if quick, _ := job.Exercise.(trial.QuickRun); quick.Dump != "" {
		paths, c.Dumps, c.Umask = append(paths, quick.Dump), true, outfile.Umask()
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return path != "" && !filepath.IsAbs(path) }) {
		return c, nil
	}
	if c.Dir, err = os.Getwd(); err != nil {
		return c, fmt.Errorf("finding the current folder: %w", err)
	}
	return c, nil
}

// adopt makes this process find and write files as the caller would.
func (c caller) adopt() error {
	if c.Dumps {
		syscall.Umask(c.Umask)
	}
	if c.Dir == "" {
		return nil
	}
	if err := os.Chdir(c.Dir); err != nil {
		return fmt.Errorf("entering the current folder, %w", textfile.Describe(c.Dir, err))
	}
	return nil
}
