package cpu_test

import (
	"os"
	"regexp"
	"testing"

	"kerf/internal/device"
)

func readSource(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return string(source)
}

func TestFaults(t *testing.T) {
	source := readSource(t, "faults.cu")
	r := compile(t, source)
	for _, c := range []struct {
		kernel          string
		blocks, threads int
		message, who    string
	}{
		{"readPastEnd", 4, 256, "out of bounds: read of 4 bytes at byte 4096 of in, which has 4096 bytes", "block (3, 0, 0), thread (255, 0, 0)"},
		{"writeBeforeStart", 64, 32, "out of bounds: write of 4 bytes at byte -4 of out", "block (0, 0, 0), thread (0, 0, 0)"},
		{"farAway", 1, 32, "at byte 400000000 of out", "thread (1, 0, 0)"},
		{"vectorPastEnd", 1, 256, "write of 16 bytes at byte 4096 of out", "thread (255, 0, 0)"},
		{"nullPointer", 1, 1, "null pointer", ""},
		{"misalignedVector", 1, 1, "misaligned address: write of 16 bytes at byte 4 of out", ""},
		{"misalignedWord", 1, 1, "misaligned address: read of 4 bytes at byte 2 of in", ""},
		{"atomicPastEnd", 1, 1, "atomic update of 4 bytes at byte 4096 of out", ""},
		{"inHelper", 1, 1, "at byte 4096 of in", ""},
		{"constantPastEnd", 1, 5, "at byte 16 of table, which has 16 bytes", "thread (4, 0, 0)"},
		{"sharedPastEnd", 1, 32, "at byte 128 of shared first, which has 128 bytes", "thread (31, 0, 0)"},
		{"dynamicPastEnd", 1, 1, "at byte 0 of dynamic shared tile, which has 0 bytes", ""},
		{"heapPastEnd", 1, 4, "at byte 12 of a block from malloc, which has 12 bytes", "thread (3, 0, 0)"},
		{"useAfterFree", 1, 1, "not in a live block from malloc", ""},
		{"freeTwice", 1, 1, "not a live block from malloc", ""},
		{"localPastEnd", 1, 9, "at byte 32 of local memory, which has 32 bytes", "thread (8, 0, 0)"},

		{"unwritten", 1, 64, "uninitialized shared memory: nothing wrote byte 252 of shared tile", "thread (0, 0, 0)"},
		{"writtenByEarlierBlock", 8, 32, "uninitialized shared memory", "block (7, 0, 0)"},
		{"selectedUnwritten", 1, 32, "nothing wrote byte 12 of shared parts", ""},
		{"atomicOnUnwritten", 1, 64, "nothing wrote byte 0 of shared bins", ""},

		{"readAfterWrite", 1, 64, "race: read of byte 0 of shared tile, which thread (0, 0, 0) wrote at", "thread (32, 0, 0)"},
		{"readTooEarly", 1, 64, "race: write of byte 128 of shared tile, which thread (31, 0, 0) read at", "thread (32, 0, 0)"},
		{"writeAfterRead", 1, 64, "a missing __syncthreads?", ""},
		{"twoWriters", 1, 64, "race: write of byte 0 of shared last, which thread (0, 0, 0) wrote", "thread (32, 0, 0)"},
		{"withinWarp", 1, 32, "__syncwarp?", ""},
		{"byteRace", 1, 64, "race: read of byte 7 of shared bytes", "thread (40, 0, 0)"},
		{"readBeforeAtomicsEnd", 1, 64, "race: read of byte 0 of shared bins, which thread (32, 0, 0) wrote", ""},
		{"wrongNamedBarrier", 1, 128, "race: read of byte 128 of shared tile", "thread (96, 0, 0)"},
		{"broadcastRace", 1, 64, "race: read of byte 0 of shared scale, which thread (0, 0, 0) wrote", "thread (32, 0, 0)"},
		{"broadcastOverwritten", 1, 64, "race: write of byte 0 of shared scale, which thread (32, 0, 0) read", "thread (0, 0, 0)"},
		{"sumWithoutAtomics", 1, 64, "race: read of byte 0 of shared total", ""},
		{"copyNotAwaited", 1, 32, "no cp.async wait", ""},

		{"sweepPastEnd", 1, 64, "at byte 288 of shared tile, which has 288 bytes", "thread (63, 0, 0)"},
		{"sweepMisaligned", 1, 32, "misaligned address: read of 4 bytes at byte 2 of shared tile", "thread (0, 0, 0)"},
		{"sweepUnwritten", 1, 64, "nothing wrote byte 284 of shared tile", "thread (63, 0, 0)"},
		{"sweepOverwritten", 1, 64, "race: ", ""},

		{"barrierInOneWarp", 1, 64, "not all live threads can reach: thread (32, 0, 0) waits at", "thread (0, 0, 0)"},
		{"barrierInHalfAWarp", 1, 32, "not all live threads can reach: thread (16, 0, 0) waits at", "thread (0, 0, 0)"},
		{"barrierGoneAround", 1, 32, "thread (16, 0, 0) went around it", "thread (0, 0, 0)"},
		{"barrierInUnevenLoop", 1, 64, "thread (0, 0, 0) went around it", "thread (32, 0, 0)"},
		{"barrierTooLarge", 1, 64, "it waits for 96 threads, and the block has 64", ""},
		{"shuffleNobodyJoins", 1, 32, "(shfl.sync.down.b32) that not all live threads can reach", ""},
		{"maskWithoutSelf", 1, 32, "mask 0x0000ffff, which leaves out the thread itself", "thread (16, 0, 0)"},

		{"failedAssert", 1, 32, "assertion `in[threadIdx.x] != 5` failed", "thread (5, 0, 0)"},
		{"trapped", 1, 32, "trap", "thread (3, 0, 0)"},
		{"endlessRecursion", 1, 1, "stack overflow", ""},
		{"wildCall", 1, 1, "not a function's address", ""},
	} {
		t.Run(c.kernel, func(t *testing.T) {
			place := lineOf(t, source, "// "+c.kernel) + ": "
			expectError(t, r.run(c.kernel, c.blocks, c.threads), device.Fault, place, "kernel "+c.kernel, c.message, c.who)
		})
	}
}

func TestNoFalseAlarms(t *testing.T) {
	source := readSource(t, "correct.cu")
	r := compile(t, source)
	for _, heading := range regexp.MustCompile(`KERNEL\((\w+)\)`).FindAllStringSubmatch(source, -1) {
		t.Run(heading[1], func(t *testing.T) {
			must(t, r.run(heading[1], 1, 64))
			r.expect(t, 64, func(int) int { return 60 })
		})
	}
}
