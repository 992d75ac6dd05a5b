package device

import "fmt"

// Checker is a Device that looks for mistakes which a card would let pass.
type Checker interface {
	// Allow makes later launches pass over these hazards, and no others.
	Allow([]Hazard)
	// MarkUnwritten says that the bytes hold no value until a kernel writes them, or the host touches them.
	MarkUnwritten(p Ptr, bytes int64)
}

// Hazard is a kind of mistake that people also make on purpose.
type Hazard string

// The hazards, as a spec and the command line spell them.
const (
	GlobalRaces        Hazard = "global_races"
	SharedRaces        Hazard = "shared_races"
	VolatileRaces      Hazard = "volatile_races"
	MissingProxyFences Hazard = "missing_proxy_fences"
	UnwrittenValues    Hazard = "unwritten_values"
	UnwrittenShared    Hazard = "unwritten_shared"
)

// Hazards lists them all.
var Hazards = []Hazard{GlobalRaces, SharedRaces, VolatileRaces, MissingProxyFences, UnwrittenValues, UnwrittenShared}

// HazardNames lists them as text.
func HazardNames() (names []string) {
	for _, h := range Hazards {
		names = append(names, string(h))
	}
	return names
}

// HowToAllow ends the report of such a mistake.
func (h Hazard) HowToAllow() string {
	return fmt.Sprintf(`if that is meant, pass --allow %s or put allow = ["%[1]s"] in the spec`, h)
}
