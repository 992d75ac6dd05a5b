package trial

import (
	"kerf/internal/hostmem"
	"kerf/internal/transfer"
)

// Trip asks for runs in which the data starts and ends on the host.
type Trip struct {
	transfer.Strategy
	Runs int
}

// depot is what a Runner keeps from one Trip to the next.
type depot struct {
	second *Runner       // holds the second inputs, and their right answers
	stock  hostmem.Arena // what the CPU writes from and reads into
}
