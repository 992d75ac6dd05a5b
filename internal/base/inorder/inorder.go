// Package inorder does work on every core, and hands the outputs on in the order of the inputs.
package inorder

import (
	"bytes"
	"io"
	"iter"
	"runtime"
	"slices"
	"sync"
)

// Map takes its inputs on the caller's goroutine, and only a few ahead of the outputs.
func Map[In, Out any](inputs iter.Seq[In], work func(In) Out) iter.Seq[Out] {
	return func(yield func(Out) bool) {
		var pending []chan Out
		next := func() bool {
			out := <-pending[0]
			pending = pending[1:]
			return yield(out)
		}
		for in := range inputs {
			out := make(chan Out, 1)
			go func() { out <- work(in) }()
			pending = append(pending, out)
			if len(pending) > min(2*runtime.GOMAXPROCS(0), 16) && !next() {
				return
			}
		}
		for len(pending) > 0 && next() {
		}
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write has encode spell a stretch of the items at a time.
func Write[Item any](to io.Writer, items []Item, encode func(to *bytes.Buffer, stretch []Item) error) error {
	const stretch = 2048
	type encoded struct {
		text *bytes.Buffer
		err  error
	}
	for e := range Map(slices.Chunk(items, stretch), func(some []Item) encoded {
		text := buffers.Get().(*bytes.Buffer)
		text.Reset()
		return encoded{text, encode(text, some)}
	}) {
		if e.err != nil {
			return e.err
		} else if _, err := to.Write(e.text.Bytes()); err != nil {
			return err
		}
		buffers.Put(e.text)
	}
	return nil
}
