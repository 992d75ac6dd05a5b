package ceiling

import (
	"maps"
	"slices"
	"testing"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/ptx/cubin"
	"kerf/internal/testkit/kerftest"
)

func TestMain(m *testing.M) {
	compile.ServeIfWorker()
	kerftest.RunWithOwnCache(m)
}

func TestEveryCardHasItsKernels(t *testing.T) {
	kit, cards := kerftest.Toolkit(t), []int{75, 80, 87, 89, 90, 100, 120}
	if kit.Major == 12 {
		cards = append(cards, 70)
	}
	var pool compile.Pool
	defer pool.Close()
	for _, cc := range cards {
		compiler, err := compile.New(workspace.Workspace{}, &pool, kit, compile.Target{CC: cc}, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		defer compiler.Close()
		compiled, err := compiler.Submit([]compile.Unit{unit()})[0].Wait(t.Context())
		if err != nil {
			t.Fatalf("sm_%d: %v", cc, err)
		}
		file, err := cubin.Open(compiled.Image)
		if got, _ := cubin.Architecture(compiled.Image); err != nil || got != cc {
			t.Fatalf("sm_%d: a cubin for sm_%d, %v", cc, got, err)
		}
		for _, name := range slices.Concat(device.Maths, slices.Collect(maps.Keys(arithmetic)), []string{DRAM, L2, Scatters, Atomics, Starts}) {
			one, has := benchmarkOf(device.Info{CC: cc, L2Bytes: 4 << 20}, name)
			if has && !slices.Contains(file.KernelNames(), one.kernel) || !has && name == "f16" {
				t.Errorf("sm_%d has no kernel for %s", cc, name)
			}
		}
	}
}
