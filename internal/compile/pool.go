package compile

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kerf/internal/base/worker"
	"kerf/internal/compile/source"
)

// requestsPerWorker is how many requests a worker serves, since NVRTC keeps a little memory from each.
const requestsPerWorker = 200

// keepHeap stops glibc from handing NVRTC's memory back after each program, and
// faulting it in again for the next. That is a fifth of a small kernel's compile.
var keepHeap = []string{"MALLOC_ARENA_MAX=1", "MALLOC_TRIM_THRESHOLD_=134217728", "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TOP_PAD_=16777216"}

// Pool holds idle compile workers. The zero Pool is ready for use.
type Pool struct {
	// Anticipate gives each compile's successor a headStart, for a process that sees one edit after another.
	Anticipate bool

	mutex        sync.Mutex
	idle         []*pooledWorker
	anticipating atomic.Bool
	background   sync.WaitGroup
}

type pooledWorker struct {
	*worker.Process
	scratch *worker.Scratch
	served  int
	awaits  string // the headKey of its headStart, if any
}

func startWorker() (*pooledWorker, error) {
	scratch, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	process, err := worker.Start(workerRole, keepHeap, scratch.Path())
	if err != nil {
		scratch.Remove()
		return nil, err
	}
	process.LowerPriority() // the worker that feeds the GPU comes first
	return &pooledWorker{Process: process, scratch: scratch}, nil
}

func (m *pooledWorker) stop() {
	m.Kill()
	m.scratch.Remove()
}

func (p *Pool) call(ctx context.Context, timeout time.Duration, r *request) (*output, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	key := ""
	if p.Anticipate && r.Tool == nvrtcTool {
		key = r.headKey()
	}
	m, err := p.take(key)
	if err != nil {
		return nil, err
	}
	// Another worker begins now, since a script's next edit comes the moment that this one is answered.
	if key != "" && p.anticipating.CompareAndSwap(false, true) {
		head := *r
		head.Body = ""
		p.background.Go(func() {
			defer p.anticipating.Store(false)
			if spare, err := p.take(""); err == nil {
				_, _ = p.use(ctx, timeout, spare, &head, key)
			}
		})
	}
	out, err := p.use(ctx, timeout, m, r, "")
	if worker.DiedIdle(err) && m.served > 0 {
		return p.call(ctx, timeout, r)
	}
	return out, err
}

// use sends a request to a worker, and then leaves it idle.
func (p *Pool) use(ctx context.Context, timeout time.Duration, m *pooledWorker, r *request, awaits string) (*output, error) {
	var out output
	if err := m.Exchange(ctx, timeout, &out, r); err != nil {
		m.stop()
		return nil, err
	}
	m.served++
	if m.served >= requestsPerWorker && awaits == "" {
		p.background.Go(m.stop)
		return &out, nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m.awaits, p.idle = awaits, append(p.idle, m)
	return &out, nil
}

// take prefers a worker that awaits this key, and then the one that worked last.
func (p *Pool) take(key string) (*pooledWorker, error) {
	p.mutex.Lock()
	if len(p.idle) == 0 {
		p.mutex.Unlock()
		return startWorker()
	}
	defer p.mutex.Unlock()
	at := len(p.idle) - 1
	for i, m := range p.idle {
		if m.awaits == key {
			at = i
		}
	}
	m := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	return m, nil
}

// Warm leaves a worker idle that has its compiler loaded.
func (c *Compiler) Warm(ctx context.Context) {
	empty := c.prepare(Unit{Source: source.Own("/kerf/warm.cu", "__global__ void warm() {}"), Compiler: "nvrtc"})
	empty.main.Dir = "/"
	_, _ = c.pool.call(ctx, c.timeout, &empty.main) // a real compile says what is wrong
}

// Close ends the workers. No Compiler may be using them.
func (p *Pool) Close() {
	p.background.Wait()
	for _, m := range p.idle {
		p.background.Go(m.stop)
	}
	p.background.Wait()
	p.idle = nil
}
