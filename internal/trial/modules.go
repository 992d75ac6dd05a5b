package trial

import (
	"fmt"
	"maps"
	"slices"

	"kerf/internal/device"
)

// keptModules is enough for the finalists of a tuning, or the programs of a template sweep.
const keptModules = 64

type module struct {
	Image
	loaded   device.Module
	lastUsed int
}

// addImages keeps a job's images, and forgets those used longest ago.
func (r *Runner) addImages(images []Image) {
	r.jobs++
	for _, image := range images {
		m := r.modules[image.Hash]
		if m == nil {
			m = &module{Image: image}
			r.modules[image.Hash] = m
		}
		m.Symbols, m.lastUsed = image.Symbols, r.jobs
	}
	if len(r.modules) <= keptModules {
		return
	}
	oldestFirst := slices.SortedFunc(maps.Values(r.modules), func(a, b *module) int { return a.lastUsed - b.lastUsed })
	for _, m := range oldestFirst[:len(oldestFirst)-max(keptModules, len(images))] {
		r.unload(m)
		delete(r.modules, m.Hash)
	}
}

func (r *Runner) unload(m *module) {
	if m.loaded != nil {
		r.fail(m.loaded.Unload())
		m.loaded = nil
	}
}

// resetVariables makes the job's __device__ variables start afresh.
func (r *Runner) resetVariables() {
	for _, image := range r.job.Images {
		if image.Stateful {
			r.unload(r.modules[image.Hash])
		}
	}
}

func (r *Runner) module(hash string) device.Module {
	m := r.modules[hash]
	if m.loaded == nil {
		r.do(func() (err error) {
			m.loaded, err = r.dev.Load(m.Bytes)
			return err
		})
	}
	return m.loaded
}

func (r *Runner) kernel(hash, symbol string) (kernel device.Kernel) {
	m := r.module(hash)
	r.do(func() (err error) {
		kernel, err = m.Kernel(symbol)
		return err
	})
	return kernel
}

// copyToSymbols copies buffers, as they are now, to their symbols in the images of these calls.
func (r *Runner) copyToSymbols(calls []Call) {
	for _, hash := range imagesOf(calls) {
		for name, symbol := range r.modules[hash].Symbols {
			b, m := r.buffer(name), r.module(hash)
			r.do(func() error {
				p, bytes, err := m.Variable(symbol)
				switch {
				case err != nil:
					return fmt.Errorf("the symbol of %s: %w", name, err)
				case bytes < b.Bytes():
					return device.Errorf(device.Refused, "%s: %s has %d bytes, but its symbol holds only %d", b.Pos, name, b.Bytes(), bytes)
				}
				r.copy(p, b.at, b.Bytes())
				return r.err
			})
		}
	}
}

// symbolsOf lists the buffers that copyToSymbols copies for these calls, each with its variable.
func (r *Runner) symbolsOf(calls []Call) (symbols []map[string]string) {
	for _, hash := range imagesOf(calls) {
		symbols = append(symbols, r.modules[hash].Symbols)
	}
	return symbols
}

func imagesOf(calls []Call) (hashes []string) {
	for _, call := range calls {
		for _, place := range append(call.places(), Place{Image: call.Image}) {
			if place.Image != "" && !slices.Contains(hashes, place.Image) {
				hashes = append(hashes, place.Image)
			}
		}
	}
	return hashes
}

// shareVariables reports whether calls of a can leave something in a __device__ variable for calls of b.
func (r *Runner) shareVariables(a, b []Call) bool {
	return slices.ContainsFunc(imagesOf(a), func(hash string) bool {
		return r.modules[hash].Stateful && slices.Contains(imagesOf(b), hash)
	})
}
