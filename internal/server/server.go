package server

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"kerf/internal/engine"
	"kerf/internal/engine/event"

	"go.lsp.dev/jsonrpc2"
)

// Server runs the requests of its clients one at a time, in the order that they came.
type Server struct {
	methods map[string]Method
	workers Workers
	// ctx ends when the Server is to stop.
	ctx  context.Context
	stop context.CancelFunc

	mutex  sync.Mutex
	queue  []*call
	queued chan struct{} // holds a token while the queue may have a call
}

// call is a request that has no response yet.
type call struct {
	client *connection
	id     jsonrpc2.ID
	method Method
	params []byte
	ctx    context.Context
	cancel context.CancelFunc
}

// New returns a Server that stops when ctx ends.
func New(ctx context.Context, methods map[string]Method, workers Workers) *Server {
	s := &Server{methods: methods, workers: workers, queued: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancel(ctx)
	return s
}

// enqueue answers a call at once if it is cancelled before its turn.
func (s *Server) enqueue(c *call) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.queue = append(s.queue, c)
	context.AfterFunc(c.ctx, func() {
		if s.withdraw(c) {
			c.client.finish(c, nil, s.whyNotStarted())
		}
	})
	select {
	case s.queued <- struct{}{}:
	default:
	}
}

func (s *Server) whyNotStarted() error {
	if s.ctx.Err() != nil {
		return jsonrpc2.NewError(codeDeclined, "it is stopping")
	}
	return context.Canceled
}

// withdraw reports whether the call was still in the queue.
func (s *Server) withdraw(c *call) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	at := slices.Index(s.queue, c)
	if at >= 0 {
		s.queue = slices.Delete(s.queue, at, at+1)
	}
	return at >= 0
}

// next returns nil if the queue is empty.
func (s *Server) next() *call {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.queue) == 0 {
		return nil
	}
	c := s.queue[0]
	s.queue = slices.Delete(s.queue, 0, 1)
	return c
}

// work runs calls until the Server is stopped, or has had none for idle.
func (s *Server) work(idle time.Duration) {
	defer s.stop()
	for {
		select {
		case <-s.queued:
			for c := s.next(); c != nil; c = s.next() {
				s.answer(c)
			}
		case <-time.After(idle):
			return
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *Server) answer(c *call) {
	if c.ctx.Err() != nil {
		c.client.finish(c, nil, s.whyNotStarted())
		return
	}
	var result []byte
	var err error
	listen := func(e event.Event) { c.client.notify(c, e) }
	panicked := survive(func() { result, err = c.method(engine.WithCaller(c.ctx, c), c.params, listen) }, s.workers)
	c.client.finish(c, result, cmp.Or(panicked, err))
	rest(s.workers)
}
