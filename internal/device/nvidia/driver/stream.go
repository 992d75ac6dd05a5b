package driver

import "unsafe"

var (
	streamCreate       = declare("cuStreamCreate")
	streamSynchronize  = declare("cuStreamSynchronize")
	streamWaitValue    = declare("cuStreamWaitValue32_v2")
	streamBeginCapture = declare("cuStreamBeginCapture_v2")
	streamEndCapture   = declare("cuStreamEndCapture")
	eventCreate        = declare("cuEventCreate")
	eventRecord        = declare("cuEventRecord")
	eventElapsedTime   = declare("cuEventElapsedTime")
	graphInstantiate   = declare("cuGraphInstantiateWithFlags")
	graphDestroy       = declare("cuGraphDestroy")
	graphUpload        = declare("cuGraphUpload")
	graphLaunch        = declare("cuGraphLaunch")
	graphExecDestroy   = declare("cuGraphExecDestroy")
)

const captureThreadLocal = 1

// StreamFlags says whether a stream synchronizes with the default stream.
type StreamFlags uintptr

const (
	Blocking StreamFlags = iota
	NonBlocking
)

type (
	// Stream is a CUstream.
	Stream uintptr
	// Event is a CUevent.
	Event uintptr
	// Graph is a CUgraphExec.
	Graph uintptr
)

func NewStream(flags StreamFlags) (Stream, error) {
	var s Stream
	err := streamCreate.call(uintptr(unsafe.Pointer(&s)), uintptr(flags))
	return s, err
}

func (s Stream) Synchronize() error { return streamSynchronize.call(uintptr(s)) }

// WaitUntil holds later work back until the 32-bit word at p has reached value.
func (s Stream) WaitUntil(p uint64, value uint32) error {
	return streamWaitValue.call(uintptr(s), uintptr(p), uintptr(value), 0)
}

func NewEvent() (Event, error) {
	var e Event
	err := eventCreate.call(uintptr(unsafe.Pointer(&e)), 0)
	return e, err
}

func (s Stream) Record(e Event) error { return eventRecord.call(uintptr(e), uintptr(s)) }

// Milliseconds is the time between two finished events.
func Milliseconds(start, stop Event) (float32, error) {
	var ms float32
	err := eventElapsedTime.call(uintptr(unsafe.Pointer(&ms)), uintptr(start), uintptr(stop))
	return ms, err
}

// Capture records the work that queue gives the stream, and returns it as an instantiated, uploaded graph.
func (s Stream) Capture(queue func() error) (Graph, error) {
	if err := streamBeginCapture.call(uintptr(s), captureThreadLocal); err != nil {
		return 0, err
	}
	queueErr := queue()
	var template uintptr
	err := streamEndCapture.call(uintptr(s), uintptr(unsafe.Pointer(&template)))
	if err == nil {
		defer graphDestroy.call(template)
	}
	if queueErr != nil {
		return 0, queueErr
	}
	if err != nil {
		return 0, err
	}
	var g Graph
	if err := graphInstantiate.call(uintptr(unsafe.Pointer(&g)), template, 0); err != nil {
		return 0, err
	}
	return g, graphUpload.call(uintptr(g), uintptr(s))
}

func (s Stream) Replay(g Graph) error { return graphLaunch.call(uintptr(g), uintptr(s)) }

func (g Graph) Destroy() error { return graphExecDestroy.call(uintptr(g)) }
