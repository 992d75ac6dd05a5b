package conformance

import (
	"regexp"
	"testing"

	"kerf/internal/device"
	"kerf/internal/device/nvidia/jitlink"
	"kerf/internal/engine/diagnose/probe"
	"kerf/internal/ptx"
	"kerf/internal/testkit/kerftest"
)

func TestProbesChangeNoOutput(t *testing.T) {
	if *update {
		t.Skip("these are held to the digests of the programs without probes")
	}
	linker, err := jitlink.Open(kerftest.Toolkit(t).JitLink)
	must(t, err)
	for _, name := range []string{"language", "matrices", "memory", "synchronization"} {
		t.Run(name, func(t *testing.T) {
			source, cases := program(t, "testdata/"+name+".cu")
			text := kerftest.PTX(t, source, "-device-int128")
			module, err := ptx.Parse(text)
			must(t, err)
			var kernels []probe.Kernel
			for i, c := range cases {
				cases[i].allow = device.Hazards
				kernels = append(kernels, probe.Kernel{Function: module.Functions[c.kernel], Registers: 64})
			}
			// A first word of 1 has every block counted.
			probed := regexp.MustCompile(`\.u64 `+probe.Symbol+`\[\d+\]`).ReplaceAll([]byte(probe.Insert(string(text), module, kernels, 90).Text), []byte("$0 = {1}"))
			if cubin, log := linker.Assemble(name, probed, []string{"-arch=sm_90a"}); cubin == nil {
				t.Fatal(log)
			}
			conform(t, name, probed, cases)
		})
	}
}
