package program

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/outfile"
	"kerf/internal/base/workspace"
	"kerf/internal/ptx"
	"kerf/internal/result"
	"kerf/internal/result/report"
	"kerf/internal/trial"
)

// dataFolder, inside the one that Capture writes, holds the files that its specs name.
const dataFolder = "data"

// CheckFolder is an error unless Capture can have this folder without overwriting anything.
func CheckFolder(w workspace.Workspace, out string) error {
	entries, err := os.ReadDir(w.Locate(out))
	switch {
	case out == "":
		return blame.Input.Errorf("kerf capture needs --out, the folder for its specs")
	case len(entries) > 0:
		return blame.Input.Errorf("--out %s: the folder is not empty, and kerf capture overwrites nothing; name a new one", out)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return blame.Input.Errorf("--out: %w", err)
	}
	return nil
}

// Capture writes a spec with its data for each distinct launch, into a folder that has passed CheckFolder.
func Capture(ctx context.Context, p *Program, s Setting, out string) (*result.Report, error) {
	w := &writer{out: out}
	// The data is recorded in place, since it may be too large for the temporary folder, or to copy.
	err := os.MkdirAll(s.Workspace.Locate(filepath.Join(out, dataFolder)), s.Workspace.Mode(0o777))
	if err == nil {
		w.dir, err = filepath.EvalSymlinks(s.Workspace.Abs(out))
	}
	if err != nil {
		return nil, blame.Input.Errorf("--out: %w", err)
	}
	found, err := perform(ctx, p, s, w)
	bytes := w.removeUnused(s.Workspace)
	if found != nil && found.Program != nil {
		found.Program.DiskBytes = bytes
	}
	return found, err
}

type writer struct {
	out, dir string // as the user wrote it, and with no links in it
}

func (w *writer) dataDir(*run) string { return filepath.Join(w.dir, dataFolder) }

func (w *writer) examine(ctx context.Context, r *run, l *replay) (*result.Result, error) {
	own, known := r.findSource(l)
	if err := r.poisonOutputs(ctx, l); err != nil {
		return r.settle(ctx, l, nil, err)
	}
	found, err := r.reproduce(ctx, l, timeWithCare(ctx))
	if err != nil || l.outcome == result.NotReplayed {
		return found, err
	}
	c, with, name := l.ownCode(), ofChanged, report.ShortName(nameOf(l.Launch))
	if l.outcome == result.Differs {
		found.Notes = append(found.Notes, fmt.Sprintf("the spec of %s will be wrong until its buffers have a type, or an rtol, that allows for what differs", name))
	}
	if known {
		fromSource, _, err := r.try(ctx, l, l.text(own, with, absolute), func(*trial.Job) {})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err == nil && !fromSource.Status.Passed() && (fromSource.Status != result.Wrong || l.outcome != result.Differs) {
			err = errors.New(fromSource.Message)
		}
		if err == nil {
			c = own
		} else {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			found.Notes = append(found.Notes, fmt.Sprintf("the spec of %s has the program's machine code, since %s did not give the same launch: %s", name, r.shorten(own.source), reason))
		}
	}
	path := filepath.Join(w.out, fmt.Sprintf("%d-%s.toml", l.Number, fileName(l)))
	heading := fmt.Sprintf("# Distinct launch %d of %q. The right answers are what the program's own launch left.\n", l.Number, r.Title())
	found.Recorded = &result.Recorded{Spec: path}
	return found, outfile.Write(r.workspace, path, []byte(heading+l.text(c, with, func(path string) string { return w.relative(r, path) })))
}

// relative spells a path from the specs' folder, unless it lies outside the request's, where the two would not move together.
func (w *writer) relative(r *run, path string) string {
	home, _ := filepath.EvalSymlinks(r.workspace.Abs("."))
	real, _ := filepath.EvalSymlinks(path)
	relative, err := filepath.Rel(w.dir, real)
	isInside := func(path, dir string) bool { return strings.HasPrefix(path, dir+"/") }
	if err != nil || !isInside(real, w.dir) && !(isInside(real, home) && isInside(w.dir, home)) {
		return path
	}
	return relative
}

func fileName(l *replay) string {
	const longest = 60
	name := strings.Map(keepWordCharacters, ptx.SourceName(l.Symbol))
	return name[:min(len(name), longest)]
}

// removeUnused removes the data that no spec names, and returns the size of the rest.
func (w *writer) removeUnused(space workspace.Workspace) (bytes int64) {
	var specs strings.Builder
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(w.dir, entry.Name()))
		specs.Write(text)
	}
	data := filepath.Join(w.dir, dataFolder)
	entries, _ = os.ReadDir(data)
	for _, entry := range entries {
		path := filepath.Join(data, entry.Name())
		if info, err := entry.Info(); err == nil && strings.Contains(specs.String(), quote(filepath.Join(dataFolder, entry.Name()))) {
			bytes += info.Size()
			_ = os.Chmod(path, space.Mode(0o666)) // some file systems have no modes
		} else {
			os.Remove(path)
		}
	}
	os.Remove(data) // only if it is empty
	return bytes
}
