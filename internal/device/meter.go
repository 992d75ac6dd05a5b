package device

// Meter is a Device that counts the energy that it uses.
type Meter interface {
	// Joules is that of the whole card since some earlier time. It moves in steps, about ten times a second. Any goroutine may call it.
	Joules() (float64, error)
}
