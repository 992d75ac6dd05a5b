package probe

// Symbol is the name of the array of 64-bit words that holds a probed module's counters.
const Symbol = "kerf_counts"

// The first words. A launch sets the first two, and finds zeros in all others.
const (
	strideWord    = iota // one block in this many is counted; 0 while a [[setup]] or a [[reference]] runs the kernel
	skipWord             // not 0 if the other blocks are to return at once
	entryWord            // the kernel's start, counted like a basic block
	firstFreeWord = entryWord + basicBlockWords
)

// The counters of a basic block.
const (
	executionsWord = iota
	absentLanesWord
	basicBlockWords
)

// The counters of an access.
const (
	requestsWord = iota
	unitsWord    // sectors, wavefronts or, in constant memory, addresses
	excessWord   // those beyond the ideal
	regularWord  // the excess of requests whose lanes step evenly
	stepWord
	notLowestWord // the complement of the lowest address
	highestWord
	turnsWord
	missesWord // the sectors that the model of L1 did not hold
	sparseWord // the requests to shared memory that fetch at most half of a wavefront's bytes
	firstWord  // the lower half of the grid's first thread's first address, with bit 32 set
	secondWord
	accessWords
)

// The counters of a bulk copy.
const (
	copiesWord = iota
	copiedBytesWord
	notLowestGlobalWord
	globalEndWord
	notLowestSharedWord
	highestSharedWord
	tensorMapWord
	copyWords = tensorMapWord + 16
)

// The counters of an integer division. Each has the bits that any lane set.
const (
	dividendWord = iota
	divisorWord
	notDivisorWord
	divisionWords
)

// The table of the global atomics on one source line. A prime number of buckets spreads any stride.
const (
	buckets     = 2039
	bucketWords = 2
)

// mostLengths is the size of the table of the blocks' lengths. In a larger grid, blocks share its words.
const mostLengths = 1 << 16

// Control returns the words that a launch must set, to count one block in stride.
func Control(stride int, skipOthers bool) []uint64 {
	control := []uint64{strideWord: uint64(stride), skipWord: 0}
	if skipOthers {
		control[skipWord] = 1
	}
	return control
}
