package tune

import "kerf/internal/result"

// Silence is the Observer of a loop that nobody watches.
type Silence struct{}

func (Silence) Planned(int, int, int)                   {}
func (Silence) Tried(*result.Result)                    {}
func (Silence) Solved([]*result.Result, *result.Winner) {}
func (Silence) Note(string)                             {}
