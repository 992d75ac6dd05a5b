package cli

import (
	"fmt"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/device/nvidia/driver"
	"kerf/internal/device/nvidia/nvrtc"
	"kerf/internal/result"
	"kerf/internal/result/report"

	"github.com/spf13/cobra"
)

func doctorCommand(c *console) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Show the driver, the GPUs, the compilers and what is missing",
		Example: "  kerf doctor\n  kerf doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			machine, err := examine()
			if !asJSON {
				machine.Write(c.stdout)
			} else if err := result.NewEncoder(c.stdout).Encode(machine); err != nil {
				return err
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

// examine returns an error too if no kernel could run here.
func examine() (m *report.Machine, fatal error) {
	m = &report.Machine{
		Format: result.Format, GPUs: []device.Info{}, Missing: []string{},
		Toolkits: slices.AppendSeq([]*toolkit.Toolkit{}, toolkit.All()), Cache: compile.CacheDir(),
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
		need = needOf(m.GPUs[0])
	}
	if m.Toolkit, err = toolkit.Find(need); err == nil {
		_, err = nvrtc.Open(m.Toolkit.NVRTC)
	}
	if err != nil {
		m.Missing = append(m.Missing, "a compiler: "+err.Error())
		return m, err
	}
	m.Missing = append(m.Missing, m.Toolkit.Missing()...)
	m.NVCC = m.Toolkit.NVCC()
	if m.NVCC == "" {
		m.Missing = append(m.Missing, "nvcc (only for sources that hold host code): `kerf setup --nvcc` installs it")
	}
	if m.Tile, err = toolkit.FindTile(); err != nil {
		m.Missing = append(m.Missing, "a Tile compiler (only for Tile kernels): `kerf setup --tile` installs it")
	}
	return m, fatal
}
