package result

import "kerf/internal/device"

// Kind is a cause of slowness.
type Kind string

const (
	Uncoalesced        Kind = "uncoalesced"
	BankConflict       Kind = "bank_conflict"
	Divergence         Kind = "divergence"
	LocalMemory        Kind = "local_memory"
	AtomicContention   Kind = "atomic_contention"
	LowOccupancy       Kind = "low_occupancy"
	SmallGrid          Kind = "small_grid"
	LowReuse           Kind = "low_reuse"
	NarrowAccess       Kind = "narrow_access"
	FewLoadsInFlight   Kind = "few_loads_in_flight"
	DoublePrecision    Kind = "double_precision"
	SlowArithmetic     Kind = "slow_arithmetic"
	ConstantDivergence Kind = "constant_divergence"
	TailWave           Kind = "tail_wave"
	Imbalance          Kind = "imbalance"
	NoOverlap          Kind = "no_overlap"
)

// Kinds lists every Kind.
var Kinds = []Kind{
	Uncoalesced, BankConflict, Divergence, LocalMemory, AtomicContention, LowOccupancy, SmallGrid, LowReuse,
	NarrowAccess, FewLoadsInFlight, DoublePrecision, SlowArithmetic, ConstantDivergence, TailWave, Imbalance, NoOverlap,
}

// Bound is what a launch mostly waits for.
type Bound string

const (
	MemoryBound     Bound = "memory"
	ArithmeticBound Bound = "arithmetic"
	IssueBound      Bound = "instruction issue"
	LatencyBound    Bound = "latency"
	LaunchBound     Bound = "launch"
)

// Diagnosis says why a configuration takes the time that it does.
type Diagnosis struct {
	// Counts adds up those of the launches. It is nil if none has any.
	Counts *Counts `json:"counts"`
	// Findings has the costliest first. Cleared has the findings whose removal made no difference.
	Findings []Finding `json:"findings"`
	Cleared  []Finding `json:"cleared"`
	Launches []*Launch `json:"launches"`
	Ceilings *Ceilings `json:"ceilings,omitempty"`
}

// Counts is what some code did. A request is one warp's access.
type Counts struct {
	GlobalLoadRequests  int64 `json:"global_load_requests"`
	GlobalLoadSectors   int64 `json:"global_load_sectors"`
	GlobalStoreRequests int64 `json:"global_store_requests"`
	GlobalStoreSectors  int64 `json:"global_store_sectors"`
	GlobalIdealSectors  int64 `json:"global_ideal_sectors"`

	SharedLoadRequests    int64 `json:"shared_load_requests"`
	SharedLoadWavefronts  int64 `json:"shared_load_wavefronts"`
	SharedStoreRequests   int64 `json:"shared_store_requests"`
	SharedStoreWavefronts int64 `json:"shared_store_wavefronts"`
	SharedIdealWavefronts int64 `json:"shared_ideal_wavefronts"`

	LocalLoadRequests  int64 `json:"local_load_requests"`
	LocalStoreRequests int64 `json:"local_store_requests"`
	LocalSectors       int64 `json:"local_sectors"`
	AtomicRequests     int64 `json:"atomic_requests"`
	// AtomicCollisions is the turns beyond the first that lanes with one address must take.
	AtomicCollisions int64 `json:"atomic_collisions"`

	// TMABytes is what bulk copies move to and from global memory. The requests and sectors above leave that out.
	TMABytes int64 `json:"tma_bytes"`

	Instructions int64   `json:"instructions"` // of warps
	ActiveLanes  float64 `json:"active_lanes"`
	Flops        int64   `json:"flops"`
}

// Place is a line of the user's source.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Line is what one line of the source did.
type Line struct {
	Place
	Code   string `json:"code"`
	Counts Counts `json:"counts"`
	// SASS is the machine instructions that come of the line, if they were asked for.
	SASS []string `json:"sass,omitempty"`
}

// Finding is something that can slow a launch down.
type Finding struct {
	Kind Kind `json:"kind"`
	Place
	// OtherLines share the cause, and the Speedup is that of fixing them all.
	OtherLines []Place `json:"other_lines,omitempty"`
	Message    string  `json:"message"`
	// Speedup is how many times faster the launch would be without it. It is nil on the emulator.
	Speedup *float64 `json:"speedup"`
	// Measured is set if Speedup comes from the Experiment, and not from an estimate.
	Measured   bool        `json:"measured"`
	Experiment *Experiment `json:"experiment,omitempty"`
	// WhyEstimated says why a card ran no experiment, or why its time does not count.
	WhyEstimated string `json:"why_estimated,omitempty"`
	// WhyCleared says why this is no finding.
	WhyCleared string `json:"why_cleared,omitempty"`
	Fix        string `json:"fix,omitempty"`
	Code       string `json:"code"`
	Launch     int    `json:"launch"` // its index in Launches
}

// Experiment is a run of a kernel that was changed to be without a suspect. Its results were not kept, and its times are not the kernel's.
type Experiment struct {
	// Change follows "with", as in "with the addresses coalesced".
	Change string `json:"change"`
	// Before and After are the times without and with the change, taken in the same way.
	Before float64 `json:"before_us"`
	After  float64 `json:"after_us"`
}

// Unit is a part of the card.
type Unit struct {
	Name string `json:"name"`
	// Busy is the share of a launch's time that the unit needs for its counted work at its best rate, from 0 to 1.
	Busy float64 `json:"busy"`
	// Lines put the most load on it, the heaviest first. Only the busiest unit has them.
	Lines []Load `json:"lines,omitempty"`
}

// Load is one line's part of a Unit's work.
type Load struct {
	Place
	Code  string  `json:"code"`
	Share float64 `json:"share"` // from 0 to 1
}

// Launch is one launch's part of a Diagnosis.
type Launch struct {
	Kernel string      `json:"kernel"`
	Grid   device.Dim3 `json:"grid"`
	Block  device.Dim3 `json:"block"`
	Time   *Time       `json:"time_us"`

	Resources
	SpillStoreBytes int     `json:"spill_store_bytes"`
	SpillLoadBytes  int     `json:"spill_load_bytes"`
	BlocksPerSM     int     `json:"blocks_per_sm"`
	Occupancy       float64 `json:"occupancy"` // from 0 to 1
	OccupancyLimit  string  `json:"occupancy_limit"`
	Waves           float64 `json:"waves"`

	// Counts is nil for a kernel that has no PTX.
	Counts *Counts `json:"counts"`
	// SampledBlocks is set if Counts is scaled up from so many blocks.
	SampledBlocks int    `json:"sampled_blocks,omitempty"`
	Lines         []Line `json:"lines,omitempty"`
	// Units has those that the launch uses, the busiest first. The emulator gives none.
	Units []Unit `json:"units,omitempty"`
	Roofline
}

// Roofline places a launch under the Ceilings. The emulator gives only Bytes and FlopsPerByte.
type Roofline struct {
	// Bytes is the least that must travel between the card's memory and its caches.
	Bytes        int64   `json:"bytes,omitempty"`
	FlopsPerByte float64 `json:"flops_per_byte,omitempty"`
	GBps         float64 `json:"gbps,omitempty"`
	GFlops       float64 `json:"gflops,omitempty"`
	// Ceiling names the nearest one, and CeilingShare says how near it is, from 0 to 1.
	Ceiling      string  `json:"ceiling,omitempty"`
	CeilingShare float64 `json:"ceiling_share,omitempty"`
	Bound        Bound   `json:"bound,omitempty"`
	// BestTime is the microseconds that the launch's bytes and arithmetic need at the ceilings.
	BestTime float64 `json:"best_time_us,omitempty"`
}

// Ceilings is what kerf's own kernels reached on this card.
type Ceilings struct {
	DRAMGBps float64            `json:"dram_gbps"`
	L2GBps   float64            `json:"l2_gbps"`
	GFlops   map[string]float64 `json:"gflops"` // for f32, and whatever else the kernels use
}
