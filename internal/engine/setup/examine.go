package setup

import (
	"fmt"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/device/nvidia/driver"
	"kerf/internal/device/nvidia/nvml"
	"kerf/internal/device/nvidia/nvrtc"
	"kerf/internal/result"
	"kerf/internal/result/report"
)

// Examine describes the machine. It returns an error too if no kernel could run here.
func Examine(w workspace.Workspace) (m *report.Machine, fatal error) {
	m = &report.Machine{
		Format: result.Format, GPUs: []device.Info{}, Missing: []string{},
		Toolkits: []*report.Toolkit{}, Cache: compile.CacheDir(w),
	}
	for kit := range toolkit.All(w) {
		m.Toolkits = append(m.Toolkits, describe(kit))
	}
	if major, minor, err := driver.Version(); err == nil {
		m.Driver = fmt.Sprintf("%d.%d", major, minor)
	}
	count, err := gpu.Count()
	for ordinal := 0; ordinal < count && err == nil; ordinal++ {
		var info device.Info
		if info, err = gpu.Describe(ordinal); err == nil {
			m.GPUs = append(m.GPUs, info)
		}
	}
	if device.Is(err, device.NoDevice) {
		m.Missing = append(m.Missing, "a GPU (for timing; the emulator checks kernels without one): "+err.Error())
	} else if err != nil {
		m.Missing, fatal = append(m.Missing, "a working driver: "+err.Error()), err
	}
	var need toolkit.Need
	if len(m.GPUs) > 0 {
		if _, err := nvml.Open(m.GPUs[0].UUID); err != nil {
			m.Missing = append(m.Missing, "readings of the card (only to notice a dropped clock, the power limit or another process): "+err.Error())
		}
		need = NeedOf(m.GPUs[0])
	}
	kit, err := toolkit.Find(w, need)
	if err == nil {
		m.Toolkit = describe(kit)
		_, err = nvrtc.Open(kit.NVRTC)
	}
	if err != nil {
		m.Missing = append(m.Missing, "a compiler: "+err.Error())
		return m, err
	}
	m.Missing = append(m.Missing, kit.Missing()...)
	m.NVCC = kit.NVCC()
	if m.NVCC == "" {
		m.Missing = append(m.Missing, "nvcc (only for sources that NVRTC cannot compile): `kerf setup --nvcc` installs it")
	}
	if err := checkTile(m.GPUs); err != nil {
		m.Missing = append(m.Missing, "Tile kernels: "+err.Error())
	} else if tile, err := toolkit.FindTile(w); err == nil {
		m.Tile = describe(tile)
	} else {
		m.Missing = append(m.Missing, "a Tile compiler (only for Tile kernels): `kerf setup --tile` installs it")
	}
	if m.NVDisasm, err = toolkit.FindNVDisasm(w); err != nil {
		m.Missing = append(m.Missing, "nvdisasm (only for `kerf diagnose --sass`): `kerf setup --sass` installs it")
	}
	return m, fatal
}

func checkTile(cards []device.Info) error {
	if len(cards) == 0 {
		return nil
	}
	return compile.TargetOf(cards[0]).CheckTile()
}

func describe(kit *toolkit.Toolkit) *report.Toolkit {
	return &report.Toolkit{
		Root: kit.Root, Origin: kit.Origin, Major: kit.Major, Minor: kit.Minor, NVRTC: kit.NVRTC, JitLink: kit.JitLink, Includes: kit.Includes, TileIRAS: kit.TileIRAS(),
	}
}
