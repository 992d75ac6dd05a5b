// Package workspace holds what a request brings in place of the process's own state:
// a folder, an environment, a umask and the text of some files.
//
// Paths stay as the user wrote them, so that messages and result files show them that way.
// Code that opens a path first passes it through Locate.
package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Workspace is where a request runs. A field that is left out is the process's own.
type Workspace struct {
	// Dir is the absolute path of the folder that relative paths start from.
	Dir string `json:"dir,omitempty"`
	// Env is the whole environment.
	Env map[string]string `json:"env,omitzero"`
	// Files holds text files by path. Each takes the place of any file on the disk.
	Files map[string]string `json:"files,omitempty"`
	// Umask applies to the files that the request creates.
	Umask *int `json:"umask,omitempty"`
}

// OfProcess spells out this process's own Workspace, for another process to work in.
func OfProcess() (Workspace, error) {
	dir, err := os.Getwd()
	env := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return Workspace{Dir: dir, Env: env, Umask: new(processUmask)}, err
}

// Locate returns the path to give the operating system. It cleans nothing, since "link/.." depends on the link.
func (w Workspace) Locate(path string) string {
	if w.Dir == "" || path == "" || filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(w.Dir, "/") + "/" + path
}

// Abs returns a clean absolute path. It returns path itself if the process's own folder has been removed.
func (w Workspace) Abs(path string) string {
	absolute, err := filepath.Abs(w.Locate(filepath.Clean(path)))
	if err != nil {
		return path
	}
	return absolute
}

// Given returns the text that the request has for a path.
func (w Workspace) Given(path string) (text string, given bool) {
	for name, text := range w.Files {
		if w.Abs(name) == w.Abs(path) {
			return text, true
		}
	}
	return "", false
}

// With returns the Workspace with one more given file.
func (w Workspace) With(path, text string) Workspace {
	files := map[string]string{path: text}
	for name, other := range w.Files {
		if w.Abs(name) != w.Abs(path) {
			files[name] = other
		}
	}
	w.Files = files
	return w
}

// Stat describes a file on the disk. It follows links.
func (w Workspace) Stat(path string) (fs.FileInfo, error) { return os.Stat(w.Locate(path)) }

// Exists reports whether path is given, or names anything on the disk.
func (w Workspace) Exists(path string) bool {
	_, given := w.Given(path)
	_, err := w.Stat(path)
	return given || err == nil
}

// IsPlainFile reports whether path names a regular file on the disk.
func (w Workspace) IsPlainFile(path string) bool {
	info, err := w.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsFolder reports whether path names a folder on the disk.
func (w Workspace) IsFolder(path string) bool {
	info, err := w.Stat(path)
	return err == nil && info.IsDir()
}

// Getenv returns "" for a variable that is not set.
func (w Workspace) Getenv(name string) string {
	if w.Env == nil {
		return os.Getenv(name)
	}
	return w.Env[name]
}

// Environ lists the variables as NAME=VALUE.
func (w Workspace) Environ() []string {
	if w.Env == nil {
		return os.Environ()
	}
	list := make([]string, 0, len(w.Env))
	for _, name := range slices.Sorted(maps.Keys(w.Env)) {
		list = append(list, name+"="+w.Env[name])
	}
	return list
}

// LookPath is exec.LookPath with the Workspace's PATH.
func (w Workspace) LookPath(program string) (string, error) {
	if w.Env == nil || strings.Contains(program, "/") {
		return exec.LookPath(w.locateProgram(program))
	}
	for _, dir := range filepath.SplitList(w.Env["PATH"]) {
		if path, err := exec.LookPath(dir + "/" + program); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

func (w Workspace) locateProgram(program string) string {
	if strings.Contains(program, "/") {
		return w.Locate(program)
	}
	return program
}

// Command is exec.CommandContext in the Workspace's folder and environment.
func (w Workspace) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Path, command.Err = w.LookPath(program)
	command.Dir, command.Env = w.Dir, w.Environ()
	return command
}

// OpenFile is os.OpenFile. A file that it creates obeys the Workspace's umask.
func (w Workspace) OpenFile(path string, flags int, mode fs.FileMode) (*os.File, error) {
	if w.Umask == nil || flags&os.O_CREATE == 0 {
		return os.OpenFile(w.Locate(path), flags, mode)
	}
	mode &^= fs.FileMode(*w.Umask)
	_, absent := w.Stat(path)
	file, err := os.OpenFile(w.Locate(path), flags, mode)
	if err == nil && absent != nil && mode&fs.FileMode(processUmask) != 0 {
		_ = file.Chmod(mode) // some file systems have no modes
	}
	return file, err
}

// Mode applies the Workspace's umask.
func (w Workspace) Mode(mode fs.FileMode) fs.FileMode {
	return mode &^ fs.FileMode(*cmp.Or(w.Umask, &processUmask))
}

// processUmask is read as the program starts, since the only way to read it is to set it.
var processUmask = func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
}()
