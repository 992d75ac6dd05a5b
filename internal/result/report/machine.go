package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/device"
)

// Machine is what `kerf doctor` finds.
type Machine struct {
	Format   int           `json:"format"`
	Driver   string        `json:"driver"` // the newest CUDA release it supports; "" for none
	GPUs     []device.Info `json:"gpus"`
	Toolkit  *Toolkit      `json:"toolkit"` // the one in use
	Toolkits []*Toolkit    `json:"toolkits"`
	NVCC     string        `json:"nvcc"`
	Tile     *Toolkit      `json:"tile"` // the one for Tile kernels
	NVDisasm string        `json:"nvdisasm"`
	Cache    string        `json:"cache"`
	Missing  []string      `json:"missing"`
}

// Toolkit is one installation of NVRTC and its headers.
type Toolkit struct {
	Root     string   `json:"root"`
	Origin   string   `json:"origin"` // how it was found, in words
	Major    int      `json:"major"`
	Minor    int      `json:"minor"`
	NVRTC    string   `json:"nvrtc"`
	JitLink  string   `json:"nvjitlink"` // empty if there is none
	Includes []string `json:"includes"`
	TileIRAS string   `json:"tileiras,omitempty"` // the assembler of Tile kernels
}

func (m *Machine) Write(w io.Writer) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-9s %s\n", label, fmt.Sprintf(format, args...))
	}
	if m.Driver == "" {
		line("driver", "none")
	} else {
		line("driver", "for CUDA up to %s", m.Driver)
	}
	for i, g := range m.GPUs {
		line(fmt.Sprint("cuda:", i), "%s, %s, %d SMs at %s MHz", g.Name, g.Arch, g.SMs, human.Count(g.ClockMHz))
		speed := ""
		if g.PeakGBps > 0 {
			speed = " at " + human.Figure(g.PeakGBps) + " GB/s"
		}
		line("", "memory: %s%s, %s of L2", human.Bytes(g.MemoryBytes), speed, human.Bytes(g.L2Bytes))
		line("", "a block: %s threads, %s bytes shared; an SM: %s threads, %s bytes shared",
			human.Count(g.ThreadsPerBlock), human.Count(g.SharedPerBlock), human.Count(g.ThreadsPerSM), human.Count(g.SharedPerSM))
		var peaks []string
		for _, math := range device.Maths {
			if peak := g.PeakGFlops[math]; peak > 0 && !repeatsPlainPeak(g, math) {
				peaks = append(peaks, math+" "+human.Figure(peak/1000))
			}
		}
		line("", "peak TFLOP/s: %s", cmp.Or(strings.Join(peaks, ", "), "not known for this card"))
	}
	line("cpu", "the emulator, which checks kernels but keeps no time")
	for _, kit := range m.Toolkits {
		use := ""
		if m.Toolkit != nil && kit.NVRTC == m.Toolkit.NVRTC {
			use = ", in use"
		}
		line("compiler", "NVRTC %s in %s (%s%s)", fmt.Sprintf("%d.%d", kit.Major, kit.Minor), kit.Root, kit.Origin, use)
	}
	if m.NVCC != "" {
		line("compiler", "%s", m.NVCC)
	}
	if m.Tile != nil {
		line("compiler", "%s, for Tile kernels", m.Tile.TileIRAS)
	}
	if m.NVDisasm != "" {
		line("nvdisasm", "%s", m.NVDisasm)
	}
	line("cache", "%s", m.Cache)
	for _, missing := range m.Missing {
		line("missing", "%s", missing)
	}
}

// repeatsPlainPeak reports whether sums in 16 bits make no difference to this arithmetic.
func repeatsPlainPeak(card device.Info, math string) bool {
	plain, narrow := strings.CutSuffix(math, "_acc16")
	return narrow && card.PeakGFlops[plain] == card.PeakGFlops[math]
}
