package capture

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"

	"kerf/internal/base/human"
	"kerf/internal/compile"
	"kerf/internal/record"
)

// store keeps each content once, in a folder of bounded size.
type store struct {
	dir         string
	limit, used int64
	seed        maphash.Seed
	contents    map[[2]uint64]string // by size and hash
	images      map[*record.Module]string
}

func newStore(dir string, limit int64) store {
	return store{dir: dir, limit: limit, seed: maphash.MakeSeed(), contents: map[[2]uint64]string{}, images: map[*record.Module]string{}}
}

func (s *store) full() error {
	return fmt.Errorf("its data would take the recording past %s (--disk allows more, and --kernel leaves other launches out)", human.Bytes(s.limit))
}

// create writes a file of this size, whole or not at all.
func (s *store) create(name string, bytes int64, write func(*os.File) error) (string, error) {
	if s.used+bytes > s.limit {
		return "", s.full()
	}
	file, err := os.Create(filepath.Join(s.dir, name))
	if err != nil {
		return "", err
	}
	if err := cmp.Or(write(file), file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	s.used += bytes
	return file.Name(), nil
}

func (s *store) keepImage(m *record.Module) (path string, err error) {
	if s.images[m] == "" {
		image := m.Cubin
		if m.PTX != nil {
			image = compile.JoinCubin(m.Cubin, m.PTX)
		}
		s.images[m], err = s.create(fmt.Sprintf("code%d.cubin", len(s.images)+1), int64(len(image)), func(file *os.File) error {
			_, err := file.Write(image)
			return err
		})
	}
	return s.images[m], err
}

// keep returns the file that has an allocation's content, and shows that content to look.
// It reads the device twice for new content, which costs less than writing what it has already.
func (s *store) keep(memory record.Memory, a record.Allocation, look func(part []byte)) (path string, err error) {
	if a.Bytes > s.limit {
		return "", s.full()
	}
	key := [2]uint64{uint64(a.Bytes)}
	err = memory.Read(a.Start, a.Bytes, func(part []byte) error {
		key[1] = maphash.Comparable(s.seed, [2]uint64{key[1], maphash.Bytes(s.seed, part)})
		look(part)
		return nil
	})
	if err != nil || s.contents[key] != "" {
		return s.contents[key], err
	}
	path, err = s.create(fmt.Sprintf("%d.bin", len(s.contents)+1), a.Bytes, func(file *os.File) error {
		return memory.Read(a.Start, a.Bytes, func(part []byte) error {
			_, err := file.Write(part)
			return err
		})
	})
	if err == nil {
		s.contents[key] = path
	}
	return path, err
}
