// Command emulator measures the emulator against a plain Go loop and against
// Numba's CUDA simulator, and how it scales with cores and with the grid.
package main

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/cpu"
	"kerf/internal/device/nvidia/nvrtc"
)

var (
	//go:embed kernels.cu
	kernels string
	//go:embed numba_product.py
	numbaProduct string
)

func main() {
	python := flag.String("python", "", "a Python that has numba; without one that comparison is left out")
	numbaSize := flag.Int("numba-size", 64, "the size of the product that Numba's simulator runs, a multiple of 16")
	kerf := flag.String("kerf", "bin/kerf", "kerf's path")
	release := flag.String("release", "", "the `PATH` of an earlier kerf; without one that comparison is left out")
	releaseBench := flag.String("release-bench", "", "the `PATH` of this benchmark as an earlier kerf had it, already built")
	flag.Parse()
	if err := run(*python, *numbaSize); err != nil {
		fmt.Fprintln(os.Stderr, "emulator:", err)
		os.Exit(1)
	}
	if *releaseBench != "" {
		againstReleaseBench(*releaseBench)
	}
	if *release != "" {
		againstRelease(*kerf, *release)
	}
}

type bench struct {
	device.Device
	module device.Module
}

func run(python string, numbaSize int) error {
	if numbaSize < tile || numbaSize%tile != 0 {
		return fmt.Errorf("-numba-size is %d, which is not a positive multiple of %d", numbaSize, tile)
	}
	image, err := compile()
	if err != nil {
		return err
	}
	b := &bench{Device: cpu.Open()}
	if b.module, err = b.Load(image); err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %s\n", processor(), runtime.NumCPU(), runtime.Version())
	err = errors.Join(b.againstLoop(), b.memoryByGrid())
	if python != "" {
		err = errors.Join(err, b.againstNumba(python, numbaSize))
	}
	return errors.Join(err, b.Close())
}

func compile() ([]byte, error) {
	kit, err := toolkit.Find(workspace.Workspace{}, toolkit.Need{})
	if err != nil {
		return nil, err
	}
	compiler, err := nvrtc.Open(kit.NVRTC)
	if err != nil {
		return nil, err
	}
	out := compiler.Compile(nvrtc.Program{Name: "kernels.cu", Source: kernels, Options: []string{"-arch=compute_90a", "-lineinfo"}})
	if !out.OK {
		return nil, errors.New(out.Log)
	}
	return out.PTX, nil
}

func processor() string {
	text, _ := os.ReadFile("/proc/cpuinfo") // without it the name is left out
	_, rest, _ := strings.Cut(string(text), "model name")
	name, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(name, "\t :")
}

// upload returns a pointer to a copy of content, as an argument.
func (b *bench) upload(content any) ([]byte, error) {
	bytes, err := binary.Append(nil, binary.LittleEndian, content)
	if err != nil {
		return nil, err
	}
	p, err := b.Alloc(int64(len(bytes)))
	if err != nil {
		return nil, err
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(p)), b.Write(p, bytes)
}

func (b *bench) onCores(cores int, l *device.Launch) func() error {
	return func() error {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return b.Launch(l)
	}
}

// medians runs the contenders in turn, so that a slow period of the machine affects them all.
func medians(contenders ...func() error) (milliseconds []float64, err error) {
	const rounds = 21
	samples := make([][]float64, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			start := time.Now()
			if err := contender(); err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], time.Since(start).Seconds()*1000)
		}
	}
	for _, s := range samples {
		slices.Sort(s)
		milliseconds = append(milliseconds, s[rounds/2])
	}
	return milliseconds, nil
}

func (b *bench) againstLoop() error {
	p, err := b.newProduct(256)
	if err != nil {
		return err
	}
	groups, err := b.withGroups(*p)
	if err != nil {
		return err
	}
	times, err := medians(p.loop, p.rowLoop, b.onCores(1, &p.launch), b.onCores(2, &p.launch), b.onCores(1, &groups.launch))
	if err != nil {
		return err
	}
	loop, rowLoop, one, two := times[0], times[1], times[2], times[3]
	fmt.Printf("256×256 product, one core: emulator %.1f ms: %.1f times the textbook Go loop (%.1f ms), %.1f times one by rows (%.1f ms)\n",
		one, one/loop, loop, one/rowLoop, rowLoop)
	fmt.Printf("256×256 product, two cores: emulator %.1f ms: %.2f times one core's speed\n", two, one/two)
	fmt.Printf("the same with wgmma, one core: %.1f ms: %.2f times the tiled product's, which %s\n", times[4], times[4]/one, launch.AgainstTarget(times[4] <= 2*one, "at most 2"))
	return errors.Join(p.check(b), groups.check(b))
}

func (b *bench) againstNumba(python string, n int) error {
	p, err := b.newProduct(n)
	if err != nil {
		return err
	}
	times, err := medians(p.loop, b.onCores(1, &p.launch))
	if err != nil {
		return err
	}
	command := exec.Command(python, "-c", numbaProduct, strconv.Itoa(n))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("running Numba with %s: %w", python, err)
	}
	var seconds float64
	var version string
	if _, err := fmt.Sscan(string(output), &seconds, &version); err != nil {
		return fmt.Errorf("reading Numba's time from %q: %w", output, err)
	}
	fmt.Printf("%d×%d product, one core: Numba %s's simulator %.1f s, emulator %.2f ms: %.0f times as fast\n",
		n, n, version, seconds, times[1], seconds*1000/times[1])
	return p.check(b)
}

// memoryByGrid reports all that a launch allocates, which bounds what it holds at once.
func (b *bench) memoryByGrid() error {
	kernel, err := b.module.Kernel("count")
	if err != nil {
		return err
	}
	counter, err := b.upload(uint64(0))
	if err != nil {
		return err
	}
	for _, blocks := range []int{1 << 8, 1 << 14, 1 << 20} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		l := &device.Launch{Kernel: kernel, Grid: device.Dim3{blocks, 1, 1}, Block: device.Dim3{256, 1, 1}, Args: [][]byte{counter}}
		if err := b.onCores(2, l)(); err != nil {
			return err
		}
		runtime.ReadMemStats(&after)
		fmt.Printf("%d blocks of 256 threads, two cores: %d KiB allocated\n", blocks, (after.TotalAlloc-before.TotalAlloc)>>10)
	}
	return nil
}
