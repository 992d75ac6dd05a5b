package conformance

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/testkit/kerftest"
)

const (
	programWords = 1 << 14 // of "out", which starts as zeros, and of "in", which is random

	prelude = `
#define KERNEL(name, blocks, threads) extern "C" __global__ void name(unsigned* out, const unsigned* in)
#define COOPERATIVE KERNEL
#define CLUSTERED(name, blocks, threads, size) extern "C" __global__ void __cluster_dims__(size) name(unsigned* out, const unsigned* in)
#define ONE_PER_SM(name, blocks, threads) extern "C" __global__ void __launch_bounds__(threads, 1) name(unsigned* out, const unsigned* in)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
`
)

var kernelHeading = regexp.MustCompile(`(?m)^([A-Z_]+)\((\w+), (\d+), (\d+)[,)]`)

// madeOnPurpose has the mistakes of the kernels that show what a card does with one.
var madeOnPurpose = map[string][]device.Hazard{"absentLanes": {device.UnwrittenValues}}

// program returns a file of testdata with the prelude after its includes, and its kernels.
func program(t *testing.T, path string) (source string, cases []testCase) {
	text, err := os.ReadFile(path)
	must(t, err)
	includes := regexp.MustCompile(`(?s)^.*#include <[^\n]*\n`).Find(text)
	source = fmt.Sprintf("%s%s#line %d\n%s", includes, prelude, 1+strings.Count(string(includes), "\n"), text[len(includes):])
	var input []byte
	for r := rand.NewPCG(3, 4); len(input) < 4*programWords; {
		input = binary.LittleEndian.AppendUint64(input, r.Uint64())
	}
	for _, heading := range kernelHeading.FindAllStringSubmatch(source, -1) {
		blocks, _ := strconv.Atoi(heading[3])
		threads, _ := strconv.Atoi(heading[4])
		cases = append(cases, testCase{
			allow: madeOnPurpose[heading[2]],
			name:  heading[2], kernel: heading[2], input: input, outputBytes: 4 * programWords,
			launch: device.Launch{
				Grid: device.Dim3{blocks, 1, 1}, Block: device.Dim3{threads, 1, 1},
				SharedBytes: 4096, Carveout: device.DriverCarveout, Cooperative: heading[1] == "COOPERATIVE",
			},
			describe: describeWord,
		})
	}
	return source, cases
}

func describeWord(output []byte, offset int) string {
	return fmt.Sprintf("out[%d] = %#x", offset/4, binary.LittleEndian.Uint32(output[offset&^3:]))
}

// The programs are correct, so a report of a race or of any other fault is a false alarm.
func TestPrograms(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.cu")
	must(t, err)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".cu")
		t.Run(name, func(t *testing.T) {
			source, cases := program(t, path)
			conform(t, name, kerftest.PTX(t, source, "-device-int128"), cases)
		})
	}
}

// Without optimization nothing is inlined and every address is generic.
func TestProgramsUnoptimized(t *testing.T) {
	if *update {
		t.Skip("these are held to the digests of the optimized programs")
	}
	for _, name := range []string{"language", "memory", "synchronization", "cub"} {
		t.Run(name, func(t *testing.T) {
			source, cases := program(t, "testdata/"+name+".cu")
			conform(t, name, kerftest.PTX(t, source, "-device-int128", "-G"), cases)
		})
	}
}
