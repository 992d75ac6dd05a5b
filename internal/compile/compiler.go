package compile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/toolkit"
)

const (
	// A program of a few instances costs little more than one of a single instance;
	// a large one would keep the GPU waiting, and the other cores idle.
	minPerProgram = 4
	maxPerProgram = 16
	// maxRecent bounds the results kept in memory; the cache has the others.
	maxRecent = 1024
)

// Compiler compiles Units on every core, in the order they were submitted.
type Compiler struct {
	tools
	tile    tileFinder
	target  Target
	timeout time.Duration
	cache   *cache
	pool    *Pool
	// libraries holds the toolkit.Libraries that this command has looked for.
	libraries sync.Map

	ctx    context.Context
	cancel context.CancelFunc
	busy   sync.WaitGroup
	worked atomic.Int64

	recent map[string]*Pending
	order  []string // recent's keys, oldest first

	mutex   sync.Mutex
	queue   []*batch
	running int
}

// Pending is a compile that may not have finished.
type Pending struct {
	unit    Unit
	key     string
	done    chan struct{}
	binary  *Binary
	err     error
	lookups Lookups
}

// batch is the Units that share a program.
type batch struct {
	program *program
	members []*Pending
}

// New returns a Compiler that takes its workers from pool, and its cache from w. timeout limits each program.
func New(w workspace.Workspace, pool *Pool, kit *toolkit.Toolkit, target Target, timeout time.Duration) (*Compiler, error) {
	disk, err := openCache(w)
	if err != nil {
		return nil, err
	}
	c := &Compiler{target: target, timeout: timeout, cache: disk, pool: pool, recent: map[string]*Pending{}}
	c.tools = tools{kit, kit.Identity(), sync.OnceValue(func() executable { return executableAt(kit.NVCC()) })}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// Toolkit is the toolkit in use.
func (c *Compiler) Toolkit() *toolkit.Toolkit { return c.kit }

// Close stops what is still compiling. It returns why the cache could not be written, if so.
func (c *Compiler) Close() error {
	c.cancel()
	c.busy.Wait()
	return c.cache.failure
}

// Forget prepares a Compiler for another command. It keeps the latest few Binaries,
// which Submit checks before it uses them. It returns false if work is still under way.
func (c *Compiler) Forget() (idle bool) {
	const kept = 8
	c.tile = tileFinder{}
	c.libraries.Clear()
	stale := len(c.order) - kept
	c.order = slices.DeleteFunc(c.order, func(key string) bool {
		stale--
		if p := c.recent[key]; !p.finished() || stale < 0 && p.err == nil {
			return false
		}
		delete(c.recent, key)
		return true
	})
	return !slices.ContainsFunc(c.order, func(key string) bool { return !c.recent[key].finished() })
}

func (p *Pending) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the Binary, or an *Error if the Unit is at fault.
func (p *Pending) Wait(ctx context.Context) (*Binary, error) {
	select {
	case <-p.done:
		return p.binary, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Lookups says what the compilers looked at, even if they failed. Wait must have seen them finish.
func (p *Pending) Lookups() Lookups { return p.lookups }

// outdated reports whether a finished compile would now find other files or settings.
func (p *Pending) outdated(w workspace.Workspace, now reads.Set) bool {
	return p.finished() && p.lookups.States.Changed(w, now) != ""
}

func (p *Pending) finish(binary *Binary, err error) {
	p.binary, p.err = binary, err
	close(p.done)
}

// Submit starts compiling, and returns a Pending for each Unit. The Units share a Workspace,
// apart from kerf's own. Only one goroutine may call it.
func (c *Compiler) Submit(units []Unit) []*Pending {
	pendings := make([]*Pending, len(units))
	groups := map[string]*batch{}
	var inOrder []*batch
	now := reads.Set{}
	for i, unit := range units {
		recipe := fmt.Sprintf("%p %q %q %q %t %t %t %t %q", unit.Source, unit.Compiler, unit.Options, unit.Defines, unit.Cubin, unit.Tile, unit.Inspect, unit.Registers, unit.Host)
		if groups[recipe] == nil {
			groups[recipe] = &batch{program: c.prepare(unit)}
			inOrder = append(inOrder, groups[recipe])
		}
		group := groups[recipe]
		key := hash(group.program.key, unit.Kernels, unit.Symbols, unit.Fields, unit.Cubin, unit.Inspect, unit.Registers)
		pendings[i] = c.recent[key]
		if pendings[i] != nil && !pendings[i].outdated(unit.Source.Workspace, now) {
			continue
		}
		pendings[i] = &Pending{unit: unit, key: key, done: make(chan struct{})}
		c.remember(pendings[i])
		if kept := c.cache.load(key); kept != nil && kept.Lookups.States.Changed(unit.Source.Workspace, now) == "" {
			pendings[i].lookups = kept.Lookups
			pendings[i].finish(kept.Binary, nil)
		} else {
			group.members = append(group.members, pendings[i])
		}
	}
	var batches []*batch
	for _, group := range inOrder {
		size := min(max((len(group.members)-1)/cores()+1, minPerProgram), maxPerProgram)
		if group.program.main.Tile != nil {
			size = 1 // nearly all of its time is the assembler's, for each instance
		}
		for members := range slices.Chunk(group.members, size) {
			batches = append(batches, &batch{group.program, members})
		}
	}
	c.enqueue(batches, false)
	return pendings
}

// Worked is how long the Compiler has compiled, added up over the cores.
func (c *Compiler) Worked() time.Duration { return time.Duration(c.worked.Load()) }

func cores() int { return runtime.GOMAXPROCS(0) }

func hash(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

func (c *Compiler) remember(p *Pending) {
	if c.recent[p.key] != nil {
		c.order = slices.DeleteFunc(c.order, func(key string) bool { return key == p.key })
	}
	c.recent[p.key], c.order = p, append(c.order, p.key)
	if len(c.order) > maxRecent {
		delete(c.recent, c.order[0])
		c.order = c.order[1:]
	}
}

func (c *Compiler) enqueue(batches []*batch, urgent bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if urgent {
		c.queue = append(batches, c.queue...)
	} else {
		c.queue = append(c.queue, batches...)
	}
	for range min(len(batches), cores()-c.running) {
		c.running++
		c.busy.Go(c.drain)
	}
}

func (c *Compiler) drain() {
	for {
		c.mutex.Lock()
		if len(c.queue) == 0 {
			c.running--
			c.mutex.Unlock()
			return
		}
		b := c.queue[0]
		c.queue = slices.Delete(c.queue, 0, 1)
		// Precompiling pays only if this worker is likely to meet the same headers again.
		again := len(c.queue) >= cores() && slices.ContainsFunc(c.queue, func(other *batch) bool { return other.program.main.Prefix == b.program.main.Prefix })
		c.mutex.Unlock()
		started := time.Now()
		c.compile(b, again)
		c.worked.Add(int64(time.Since(started)))
	}
}
