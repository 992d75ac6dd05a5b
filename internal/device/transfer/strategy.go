// Package transfer lists the strategies for moving data to a kernel and back, which kerf memory compares.
package transfer

import (
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/suggest"
	"kerf/internal/device"
)

// Strategy is one way to move data. Memory that kernels cannot access is copied to the device and back.
type Strategy struct {
	Name, Meaning string
	Memory        device.HostKind
	// Async is set if every step is queued, and there is one wait at the end.
	Async bool
}

// Strategies has the names and the order of NVIDIA's UnifiedMemoryPerf.
var Strategies = []Strategy{
	{"UMhint", "managed memory, prefetched both ways", device.Prefetched, false},
	{"UMhntAs", "managed memory, prefetched both ways, all queued at once", device.Prefetched, true},
	{"UMeasy", "managed memory, no hints", device.Managed, false},
	{"0Copy", "mapped pinned memory", device.Mapped, false},
	{"MemCopy", "pageable memory, synchronous copies", device.Pageable, false},
	{"CpAsync", "pageable memory, asynchronous copies", device.Pageable, true},
	{"CpHpglk", "pinned memory, synchronous copies", device.Pinned, false},
	{"CpPglAs", "pinned memory, asynchronous copies", device.Pinned, true},
}

// Names lists the Strategies.
func Names() (names []string) {
	for _, s := range Strategies {
		names = append(names, s.Name)
	}
	return names
}

// Lookup finds a strategy, whatever the case of its name.
func Lookup(name string) (Strategy, error) {
	at := slices.IndexFunc(Strategies, func(s Strategy) bool { return strings.EqualFold(s.Name, name) })
	if at < 0 {
		return Strategy{}, blame.Input.Errorf("there is no strategy %q%s", name, suggest.Hint(name, Names()))
	}
	return Strategies[at], nil
}

// Select returns the named strategies, each once and in their usual order, or all of them if none is named.
func Select(names []string) ([]Strategy, error) {
	chosen := map[Strategy]bool{}
	for _, name := range names {
		s, err := Lookup(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		chosen[s] = true
	}
	return slices.DeleteFunc(slices.Clone(Strategies), func(s Strategy) bool { return len(names) > 0 && !chosen[s] }), nil
}
