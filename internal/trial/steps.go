package trial

import (
	"fmt"

	"kerf/internal/device"
)

// steps gives a Device its work. It keeps the first error and does nothing after one,
// so that a trial reads as the list of what it does.
type steps struct {
	dev device.Device
	err error
}

func (s *steps) do(step func() error) {
	if s.err == nil {
		s.fail(step())
	}
}

// fail keeps an earlier error, which may be that of a step inside the one that now ends.
func (s *steps) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// within says of an error in do what was under way.
func (s *steps) within(what string, do func()) {
	if s.err != nil {
		return
	}
	do()
	if s.err != nil {
		s.err = fmt.Errorf("%s: %w", what, s.err)
	}
}

func (s *steps) alloc(bytes int64) (p device.Ptr) {
	s.do(func() (err error) {
		p, err = s.dev.Alloc(bytes)
		return err
	})
	return p
}

// free works even after an error, since the device may outlive it.
func (s *steps) free(pointers ...*device.Ptr) {
	for _, p := range pointers {
		if *p != 0 {
			s.fail(s.dev.Free(*p))
			*p = 0
		}
	}
}

func (s *steps) write(dst device.Ptr, src []byte) {
	s.do(func() error { return s.dev.Write(dst, src) })
}

func (s *steps) read(src device.Ptr, bytes int) []byte {
	data := make([]byte, bytes)
	s.do(func() error { return s.dev.Read(data, src) })
	return data
}

func (s *steps) copy(dst, src device.Ptr, bytes int64) {
	if bytes > 0 {
		s.do(func() error { return s.dev.Copy(dst, src, bytes) })
	}
}

func (s *steps) zero(dst device.Ptr, bytes int64) {
	if bytes > 0 {
		s.do(func() error { return s.dev.Zero(dst, bytes) })
	}
}

func (s *steps) launch(l *device.Launch) { s.do(func() error { return s.dev.Launch(l) }) }

func (s *steps) sync() { s.do(s.dev.Sync) }
