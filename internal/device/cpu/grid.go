package cpu

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/tensor"
)

// grid is a running launch.
type grid struct {
	*emulator
	kernel     *kernel
	launch     *device.Launch
	parameters region
	workspace  uint64
	threadIDs  [][3]alu.Vec // by warp
	capacity   int64        // how many blocks a GPU would hold at once
	observer   *observer    // nil for a usual launch

	_ [64]byte // the rest is written by all cores

	next, resident atomic.Int64
	// order makes strong accesses and fences take effect in one order on all cores.
	order sync.Mutex

	faultMutex sync.Mutex
	fault      error
	faultBlock atomic.Int64
}

func unflatten(index int, shape device.Dim3) device.Dim3 {
	return device.Dim3{index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]}
}

func newGrid(e *emulator, k *kernel, l *device.Launch, parameters []byte, capacity int) *grid {
	g := &grid{
		emulator: e, kernel: k, launch: l, capacity: int64(capacity),
		parameters: region{name: "the kernel's parameters", start: parameterWindow + middle, data: parameters, readOnly: true},
		threadIDs:  make([][3]alu.Vec, (l.Block.Count()+alu.Lanes-1)/alu.Lanes),
	}
	for thread := range l.Block.Count() {
		for axis, id := range unflatten(thread, l.Block) {
			g.threadIDs[thread/alu.Lanes][axis][thread%alu.Lanes] = uint64(id)
		}
	}
	g.faultBlock.Store(math.MaxInt64)
	return g
}

func (g *grid) run() error {
	var cores sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), g.launch.Grid.Count())
	if g.observer != nil {
		count = 1
	}
	for range count {
		cores.Go((&core{grid: g, localVariable: region{name: "local memory"}}).run)
	}
	cores.Wait()
	return g.fault
}

// fail keeps the fault of the first block, so that a report does not depend on timing.
func (g *grid) fail(block int64, fault error) {
	g.faultMutex.Lock()
	defer g.faultMutex.Unlock()
	if block < g.faultBlock.Load() {
		g.fault = fault
		g.faultBlock.Store(block)
	}
}

func (g *grid) failed() bool { return g.faultBlock.Load() != math.MaxInt64 }

// core runs blocks on one goroutine. It runs a single block at a time, unless that block
// spins: then it starts more, since the block may be waiting for them.
type core struct {
	*grid
	blocks, spare []*block

	// Scratch space for the operation under way.
	hostAddresses alu.Vec
	localVariable region
	result        alu.Vec
	in, out       [maxCollectiveOperands]alu.Vec
	matrices      tensor.Scratch
}

func (c *core) run() {
	const turnsAfterFault = 16 // for an earlier block to reach a fault of its own
	for stalled, turnsLeft := true, turnsAfterFault; turnsLeft > 0; {
		if stalled && !c.startBlocks(max(1, len(c.blocks))) {
			if len(c.blocks) == 0 {
				return
			}
			runtime.Gosched()
		}
		stalled = true
		c.blocks = slices.DeleteFunc(c.blocks, func(b *block) bool {
			state := b.takeTurn()
			stalled = stalled && state != working
			if state == finished {
				c.resident.Add(-1)
				c.spare = append(c.spare, b)
			}
			return state == finished
		})
		if c.failed() {
			turnsLeft--
		}
	}
}

// startBlocks starts up to count more blocks, and reports whether it started any.
func (c *core) startBlocks(count int) (started bool) {
	for ; count > 0 && !c.failed(); count-- {
		if c.resident.Add(1) > c.capacity {
			c.resident.Add(-1)
			break
		}
		index := c.next.Add(1) - 1
		if index >= int64(c.launch.Grid.Count()) {
			c.resident.Add(-1)
			break
		}
		if len(c.spare) == 0 {
			c.spare = append(c.spare, newBlock(c))
		}
		b := c.spare[len(c.spare)-1]
		b.start(index)
		c.spare, c.blocks, started = c.spare[:len(c.spare)-1], append(c.blocks, b), true
	}
	return started
}
