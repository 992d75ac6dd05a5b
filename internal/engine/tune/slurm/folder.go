package slurm

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"kerf/internal/base/blame"
	"kerf/internal/base/lazy"
	"kerf/internal/base/stamp"
	"kerf/internal/base/textfile"
	"kerf/internal/base/workspace"
	"kerf/internal/result"
)

// folder lies beside the result file, and holds the scripts, the shards' files and their logs.
type folder struct {
	workspace workspace.Workspace
	dir       string
	shards    int
	// latest names the latest array. Its lock keeps a second kerf out.
	latest *os.File
	seen   map[int]shardState
}

// shardState is a shard's file as it was last read.
type shardState struct {
	stamp        stamp.Stamp
	header       *result.Header // nil until the file has one
	done, failed int
	err          error
}

func openFolder(w workspace.Workspace, out string, shards int) (*folder, error) {
	f := &folder{workspace: w, dir: out + ".shards", shards: shards, seen: map[int]shardState{}}
	err := os.Mkdir(w.Locate(f.dir), 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, blame.Input.Errorf("--out: there is no folder %s", filepath.Dir(out))
	} else if err == nil || errors.Is(err, fs.ErrExist) {
		f.latest, err = w.OpenFile(f.path("job"), os.O_RDWR|os.O_CREATE, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("--out: %w", textfile.Describe(f.dir, err))
	}
	if syscall.Flock(int(f.latest.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		f.latest.Close()
		return nil, blame.Input.Errorf("another kerf is waiting for the jobs of %s", out)
	}
	return f, nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// suffix follows a shard's index in the names of its files.
func (f *folder) suffix(extension string) string {
	return fmt.Sprintf("-of-%d.%s", f.shards, extension)
}

func (f *folder) file(shard int, extension string) string {
	return f.path(fmt.Sprint(shard) + f.suffix(extension))
}

func (f *folder) remembered() array {
	text, _ := io.ReadAll(io.NewSectionReader(f.latest, 0, 256)) // what cannot be read names no job
	return array(arrayName().Find(text))
}

func (f *folder) remember(a array) error {
	err := f.latest.Truncate(0)
	_, writeErr := f.latest.WriteAt([]byte(a), 0)
	return errors.Join(err, writeErr)
}

var shardName = lazy.Regexp(`^\d+-of-(\d+)\.(jsonl|log)$`)

// clearShards discards the earlier shards if fresh is set, and otherwise refuses those of another split.
func (f *folder) clearShards(fresh bool) error {
	entries, err := os.ReadDir(f.workspace.Locate(f.dir))
	for _, entry := range entries {
		switch parts := shardName().FindStringSubmatch(entry.Name()); {
		case parts == nil:
		case fresh:
			err = errors.Join(err, os.Remove(f.workspace.Locate(f.path(entry.Name()))))
		case parts[2] == "jsonl" && parts[1] != fmt.Sprint(f.shards):
			return blame.Input.Errorf("%s holds the work of --slurm %s: go on with that number, or discard it with --fresh", f.dir, parts[1])
		}
	}
	return err
}

// look reads a shard's file if it has changed.
func (f *folder) look(shard int) shardState {
	path := f.file(shard, "jsonl")
	s := shardState{stamp: stamp.Of(f.workspace.Locate(path))}
	if s.stamp == f.seen[shard].stamp {
		return f.seen[shard]
	}
	if s.stamp.Size > 0 {
		var file *result.File
		file, s.err = result.Read(f.workspace, path)
		if s.err == nil {
			s.header, s.done = &file.Header, len(file.Results)
			for _, r := range file.Results {
				if !r.Status.Passed() {
					s.failed++
				}
			}
		}
	}
	f.seen[shard] = s
	return s
}

// describeEnd says how a task ended, and what its log says of why.
func (f *folder) describeEnd(t task, log string) string {
	how := "it ended"
	if t.state != "" {
		how += " as " + t.state
	}
	text, err := textfile.Read(f.workspace, log)
	if err != nil {
		return how + " and left no log: it never began, or its node lacks " + filepath.Dir(log)
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	last := lines[len(lines)-1]
	for _, line := range lines {
		if strings.HasPrefix(line, "kerf: ") {
			last = line
		}
	}
	return fmt.Sprintf("%s; %s says %q", how, log, last)
}
