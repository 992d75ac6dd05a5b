package compile

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
)

const (
	// cacheFormat is part of every key. Change it when a Binary's meaning changes.
	cacheFormat = 7

	defaultCacheMB = 1024
	// shards each get an equal part of the limit, so that trimming reads one small folder.
	shards      = 16
	blockSize   = 4096
	counterName = "written"
)

// cache keeps Binaries on disk: a small record for each Unit, and each image
// once, under its hash. Files appear by renaming and carry a checksum, so any
// number of processes may use it, or be killed, at any time.
type cache struct {
	dir        string
	shardLimit int64

	mutex   sync.Mutex
	images  map[string][]byte
	failure error
}

// CacheDir is where compiled kernels are kept.
func CacheDir(w workspace.Workspace) string {
	switch own, caches, home := w.Getenv("KERF_CACHE"), w.Getenv("XDG_CACHE_HOME"), w.Getenv("HOME"); {
	case own != "":
		return w.Abs(own)
	case filepath.IsAbs(caches):
		return filepath.Join(caches, "kerf")
	case caches == "" && home != "":
		return filepath.Join(home, ".cache", "kerf")
	}
	return filepath.Join(os.TempDir(), fmt.Sprint("kerf-cache-", os.Getuid()))
}

func openCache(w workspace.Workspace) (*cache, error) {
	megabytes := int64(defaultCacheMB)
	if text := w.Getenv("KERF_CACHE_MB"); text != "" {
		var err error
		if megabytes, err = strconv.ParseInt(text, 10, 32); err != nil || megabytes < 0 {
			return nil, blame.Input.Errorf("KERF_CACHE_MB is %q, and must be a whole number of megabytes", text)
		}
	}
	return &cache{dir: filepath.Join(CacheDir(w), "binaries"), shardLimit: megabytes << 20 / shards}, nil
}

func (c *cache) path(name string) string { return filepath.Join(c.dir, name[:1], name) }

// entry is a Binary, which holds for as long as its Lookups do.
type entry struct {
	*Binary
	Lookups Lookups
}

// load returns nil for a miss. Only the submitting goroutine calls it.
func (c *cache) load(key string) *entry {
	b := entry{Binary: &Binary{}}
	if json.Unmarshal(c.read(key), &b) != nil || len(b.Hash) != 2*sha256.Size {
		return nil
	}
	// The Units of one program come in a row, and share its image.
	b.Image = c.images[b.Hash]
	if b.Image == nil {
		b.Image = c.read(b.Hash)
		c.images = map[string][]byte{b.Hash: b.Image}
	}
	if b.Image == nil {
		return nil
	}
	return &b
}

func (c *cache) read(name string) []byte {
	data, err := os.ReadFile(c.path(name))
	if err != nil || len(data) < sha256.Size || [sha256.Size]byte(data) != sha256.Sum256(data[sha256.Size:]) {
		return nil
	}
	_ = os.Chtimes(c.path(name), time.Time{}, time.Now()) // trim spares what was used last
	return data[sha256.Size:]
}

func (c *cache) store(key string, b entry) {
	record, err := json.Marshal(b)
	if err == nil && c.read(b.Hash) == nil {
		err = c.write(b.Hash, b.Image)
	}
	if err == nil {
		err = c.write(key, record)
	}
	if err != nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.failure = fmt.Errorf("compiled kernels are not being kept: %w (KERF_CACHE moves the cache)", err)
	}
}

func (c *cache) write(name string, data []byte) error {
	dir := filepath.Dir(c.path(name))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	sum := sha256.Sum256(data)
	_, err = file.Write(append(sum[:], data...))
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), c.path(name))
	}
	c.account(dir, len(data))
	return err
}

// account trims a folder once an eighth of its limit has been written to it, by
// any process. The length of a file there counts the blocks since the last trim.
func (c *cache) account(dir string, bytes int) {
	counter, err := os.OpenFile(filepath.Join(dir, counterName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer counter.Close()
	_, _ = counter.Write(make([]byte, bytes/blockSize+1))
	if info, err := counter.Stat(); err == nil && info.Size()*blockSize > c.shardLimit/8 {
		_ = counter.Truncate(0)
		c.trim(dir)
	}
}

// trim removes the least recently used files, until there is room for that eighth.
func (c *cache) trim(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != counterName {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += max(file.Size(), blockSize)
		if total > c.shardLimit/8*7 {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
