package cpu_test

import (
	"regexp"
	"testing"

	"kerf/internal/device"
)

// runUnwritten is run with an output that holds no value yet.
func (r *harness) runUnwritten(name string, blocks, threads int) error {
	r.beforeLaunch = func() { r.Device.(device.Checker).MarkUnwritten(r.out, 4*words) }
	return r.run(name, blocks, threads)
}

func TestOrderedKernelsStayQuiet(t *testing.T) {
	source := readSource(t, "ordered.cu")
	for _, options := range [][]string{nil, {"-G"}} {
		r := compile(t, source, options...)
		for _, heading := range regexp.MustCompile(`KERNEL\((\w+)\)`).FindAllStringSubmatch(source, -1) {
			t.Run(heading[1], func(t *testing.T) {
				must(t, r.runUnwritten(heading[1], 8, 64))
				r.expect(t, 8*64, func(int) int { return 60 })
			})
		}
	}
}

func TestUnorderedKernels(t *testing.T) {
	source := readSource(t, "unordered.cu")
	r := compile(t, source)
	for _, c := range []struct {
		kernel          string
		blocks, threads int
		message         string
		allowedAs       device.Hazard
	}{
		{"writeThenRead", 4, 64, "of byte 36 of in", device.GlobalRaces},
		{"readThenWrite", 4, 64, "of byte 36 of in", device.GlobalRaces},
		{"agreedThenRead", 4, 64, "of byte 36 of in", device.GlobalRaces},
		{"oneByteOfAWarp", 2, 32, "thread (7, 0, 0)", device.GlobalRaces},
		{"readsCountEarly", 2, 32, "of byte 0 of in", device.GlobalRaces},
		{"lanesOfOneWarp", 1, 32, "write of byte 0 of in, which thread (0, 0, 0) wrote", device.GlobalRaces},
		{"throughStoredPointer", 2, 1, "write of byte 0 of out", device.GlobalRaces},
		{"onVariable", 2, 1, "write of byte 0 of variable", device.GlobalRaces},
		{"onHeap", 1, 64, "write of byte 0 of a block from malloc", device.GlobalRaces},

		{"unsetAccumulator", 1, 32, "a variable that was never set, and the result is stored", device.UnwrittenValues},
		{"unsetIndex", 1, 1, "gives an address", ""},
		{"unsetThroughShared", 1, 32, "a read of local memory at ", device.UnwrittenValues},
		{"unsetFragment", 1, 32, "a variable that was never set", device.UnwrittenValues},
		{"unsetSums", 1, 128, "a variable that was never set", device.UnwrittenValues},
		{"unsetAtomic", 1, 32, "a read of out at", device.UnwrittenValues},

		{"oddBulkSize", 1, 1, "a bulk copy of 20 bytes", ""},
		{"misalignedBulk", 1, 1, "misaligned address: a bulk copy's write of 16 bytes at byte 4 of shared tile", ""},
		{"bulkPastTile", 1, 1, "at byte 256 of shared tile, which has 256 bytes", ""},
		{"bulkPastBuffer", 1, 1, "at byte 4096 of in, which has 4096 bytes", ""},
		{"barrierNeverSetUp", 1, 1, "which no mbarrier.init has set up", ""},
		{"arrivalTooMany", 1, 1, "phase 0 has had 0 of its 1 arrivals", ""},
		{"notATensorMap", 1, 1, "a bad tensor map", ""},

		{"halfAWarpgroup", 1, 64, "wgmma needs a whole warpgroup of 128 threads, and the block has 64", ""},
		{"wildDescriptor", 1, 128, "a wrong descriptor?", ""},
		{"otherGroupsCopy", 1, 256, "thread (128, 0, 0)", device.SharedRaces},
		{"noProductFence", 1, 128, "no wgmma.fence before it", ""},
		{"warpLeavesItsGroup", 1, 128, "other warps of its warpgroup have exited", ""},

		{"absentRank", 2, 1, "in the block of rank 2, which the cluster lacks", ""},
		{"beforeItStarts", 2, 1, "before that block is known to have started", device.SharedRaces},
		{"remotePastEnd", 2, 1, "at byte 16 of shared words, which has 16 bytes", ""},
		{"clusterBarrierUnreached", 2, 64, "thread (32, 0, 0) waits at", ""},
	} {
		t.Run(c.kernel, func(t *testing.T) {
			checker := r.Device.(device.Checker)
			checker.Allow(nil)
			for range 5 {
				expectError(t, r.runUnwritten(c.kernel, c.blocks, c.threads), device.Fault, lineOf(t, source, "// "+c.kernel)+": ", c.message)
			}
			if c.allowedAs != "" {
				checker.Allow([]device.Hazard{c.allowedAs})
				must(t, r.runUnwritten(c.kernel, c.blocks, c.threads))
			}
		})
	}
}
