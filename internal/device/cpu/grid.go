package cpu

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"kerf/internal/device"
	"kerf/internal/device/cpu/alu"
	"kerf/internal/device/cpu/race"
	"kerf/internal/device/cpu/tensor"
	"kerf/internal/device/cpu/tma"
)

// grid is a running launch.
type grid struct {
	*emulator
	kernel     *kernel
	launch     *device.Launch
	parameters region
	workspace  uint64
	threadIDs  [][3]alu.Vec // by warp
	// clusterShape counts blocks, and clusterGrid clusters.
	clusterShape, clusterGrid  device.Dim3
	capacity                   int64 // how many clusters a GPU would hold at once
	watchesGlobal, tracksUnset bool
	ignoredFlags               race.Access
	observer                   *observer // nil for a usual launch

	_ [64]byte // the rest is written by all cores

	next, resident atomic.Int64
	// order makes strong accesses and fences take effect in one order on all cores.
	order sync.Mutex

	faultMutex   sync.Mutex
	fault        error
	faultCluster atomic.Int64
}

func unflatten(index int, shape device.Dim3) device.Dim3 {
	return device.Dim3{index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]}
}

func newGrid(e *emulator, k *kernel, l *device.Launch, parameters []byte, capacity int) *grid {
	g := &grid{
		emulator: e, kernel: k, launch: l, clusterShape: k.clusterShape(l),
		parameters: region{name: "the kernel's parameters", start: parameterWindow + middle, data: parameters, readOnly: true},
		threadIDs:  make([][3]alu.Vec, (l.Block.Count()+alu.Lanes-1)/alu.Lanes),
	}
	g.capacity = int64(max(1, capacity/g.clusterShape.Count()))
	for axis, size := range g.clusterShape {
		g.clusterGrid[axis] = l.Grid[axis] / size
	}
	for thread := range l.Block.Count() {
		for axis, id := range unflatten(thread, l.Block) {
			g.threadIDs[thread/alu.Lanes][axis][thread%alu.Lanes] = uint64(id)
		}
	}
	g.faultCluster.Store(math.MaxInt64)
	return g
}

func (g *grid) run() error {
	var cores sync.WaitGroup
	defer g.watchGlobal()()
	g.tracksUnset = g.observer == nil && !g.allows(device.UnwrittenValues)
	if g.allows(device.VolatileRaces) {
		g.ignoredFlags = race.Unpolled
	}
	count := min(runtime.GOMAXPROCS(0), g.clusterGrid.Count())
	// What a lock or a flag orders depends on the schedule, and one core makes that the same each time.
	if g.observer != nil || g.watchesGlobal && g.kernel.publishes {
		count = 1
	}
	for range count {
		cores.Go((&core{grid: g, unsetValues: newUnsetTable(), localVariable: region{name: "local memory"}}).run)
	}
	cores.Wait()
	return g.fault
}

// fail keeps the fault of the first cluster, so that a report does not depend on timing.
func (g *grid) fail(cluster int64, fault error) {
	g.faultMutex.Lock()
	defer g.faultMutex.Unlock()
	if cluster < g.faultCluster.Load() {
		g.fault = fault
		g.faultCluster.Store(cluster)
	}
}

func (g *grid) failed() bool { return g.faultCluster.Load() != math.MaxInt64 }

// core runs clusters on one goroutine. It runs a single cluster at a time, unless that cluster
// spins: then it starts more, since the cluster may be waiting for them.
type core struct {
	*grid
	clusters, spare []*cluster

	// Scratch space for the operation under way.
	hostAddresses                 alu.Vec
	located                       located
	globalAccess                  race.Global
	localVariable, remoteVariable region
	result                        alu.Vec
	in, out                       [maxCollectiveOperands]alu.Vec
	matrices                      tensor.Scratch
	groupMatrices                 *tensor.GroupScratch // made on first use
	box                           tma.Box

	unsetValues unsetTable
}

func (c *core) run() {
	const turnsAfterFault = 16 // for an earlier cluster to reach a fault of its own
	for stalled, turnsLeft := true, turnsAfterFault; turnsLeft > 0; {
		if stalled && !c.startClusters(max(1, len(c.clusters))) {
			if len(c.clusters) == 0 {
				return
			}
			runtime.Gosched()
		}
		stalled = true
		c.clusters = slices.DeleteFunc(c.clusters, func(cl *cluster) bool {
			state := cl.takeTurn()
			stalled = stalled && state != working
			if state == finished {
				c.resident.Add(-1)
				c.spare = append(c.spare, cl)
			}
			return state == finished
		})
		if c.failed() {
			turnsLeft--
		}
	}
}

// startClusters starts up to count more clusters, and reports whether it started any.
func (c *core) startClusters(count int) (started bool) {
	for ; count > 0 && !c.failed(); count-- {
		if c.resident.Add(1) > c.capacity {
			c.resident.Add(-1)
			break
		}
		index := c.next.Add(1) - 1
		if index >= int64(c.clusterGrid.Count()) {
			c.resident.Add(-1)
			break
		}
		if len(c.spare) == 0 {
			c.spare = append(c.spare, newCluster(c))
		}
		cl := c.spare[len(c.spare)-1]
		cl.start(index)
		c.spare, c.clusters, started = c.spare[:len(c.spare)-1], append(c.clusters, cl), true
	}
	return started
}
