package compile

import (
	"context"
	"sync"
	"time"

	"kerf/internal/source"
	"kerf/internal/worker"
)

// lifetime is how many programs a worker compiles, since NVRTC keeps a little memory from each.
const lifetime = 200

// keepHeap stops glibc from handing NVRTC's memory back after each program, and
// faulting it in again for the next. That is a fifth of a small kernel's compile.
var keepHeap = []string{"MALLOC_ARENA_MAX=1", "MALLOC_TRIM_THRESHOLD_=134217728", "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TOP_PAD_=16777216"}

// Pool holds idle compile workers. The zero Pool is ready for use.
type Pool struct {
	mutex sync.Mutex
	idle  []*member
}

type member struct {
	*worker.Process
	scratch *worker.Scratch
	served  int
}

func startMember() (*member, error) {
	scratch, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	process, err := worker.Start(workerRole, keepHeap, scratch.Path())
	if err != nil {
		scratch.Remove()
		return nil, err
	}
	process.Yield() // the worker that feeds the GPU comes first
	return &member{Process: process, scratch: scratch}, nil
}

func (m *member) stop() {
	m.Kill()
	m.scratch.Remove()
}

func (p *Pool) call(ctx context.Context, timeout time.Duration, r *request) (*output, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	m, err := p.take()
	if err != nil {
		return nil, err
	}
	var out output
	if err := m.Exchange(ctx, timeout, &out, r); err != nil {
		m.stop()
		return nil, err
	}
	if m.served++; m.served == lifetime {
		m.stop()
		return &out, nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, m)
	return &out, nil
}

func (p *Pool) take() (*member, error) {
	p.mutex.Lock()
	if n := len(p.idle); n > 0 {
		defer p.mutex.Unlock()
		m := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return m, nil
	}
	p.mutex.Unlock()
	return startMember()
}

// Warm leaves a worker idle that has its compiler loaded.
func (c *Compiler) Warm(ctx context.Context) {
	empty := c.assemble(Unit{Source: source.Own("/kerf/warm.cu", "__global__ void warm() {}"), Compiler: "nvrtc"})
	_, _ = c.pool.call(ctx, c.timeout, &empty.main) // a real compile says what is wrong
}

// Close ends the workers. No Compiler may be using them.
func (p *Pool) Close() {
	var stopping sync.WaitGroup
	for _, m := range p.idle {
		stopping.Go(m.stop)
	}
	stopping.Wait()
	p.idle = nil
}
