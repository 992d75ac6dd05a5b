package device

// Timer is a Device that can measure time. The emulator is not one.
type Timer interface {
	// Time queues all the samples, then lets them run, and returns the
	// microseconds between the events around each one's Timed part.
	// A sample may only launch, copy, zero and replay, and every kernel in them must have run before, unless the sample is Untried.
	// total is from the start of the first sample to the end of the last.
	Time(samples []Sample) (times []float64, total float64, err error)
	// QueuedAhead reports whether every batch so far was queued in full before it started, so that it never waited for the host.
	QueuedAhead() bool
	// VaryStart makes each later batch start at a phase of the event clock that has nothing to do with the last one's.
	VaryStart()
	// Boost says how fast the card's SMs run.
	Boost() Boost
	// Record turns the work that queue gives the device into a Graph, without running it.
	Record(queue func() error) (Graph, error)
	// Disturbances lists what makes the latest times less trustworthy.
	Disturbances() []string
}

// Boost is the state of a card's clock. It lags by about 0.1 s, and is zero where NVML does not report it.
type Boost struct {
	// AtPowerLimit is set if that limit holds the clock down at all, and Slowed if it does so by over 3%.
	AtPowerLimit, Slowed bool
	// HighestMHz is the highest clock seen so far.
	HighestMHz int
}

// Sample is one measurement. Before may be nil.
type Sample struct {
	Before, Timed func() error
	// Untried is set if a kernel has never run. Its launch may wait for the card, so the batch starts while it is still being queued.
	Untried bool
}

// Graph is recorded work that runs without the host between its steps.
type Graph interface {
	Replay() error
	Destroy()
}
