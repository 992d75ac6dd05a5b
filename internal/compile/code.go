package compile

import (
	"strings"

	"kerf/internal/ptx"
)

// digestKernels gives each Kernel its Code, where the program has PTX.
func (b *Binary) digestKernels(unit Unit, out *output) {
	if unit.Tile {
		return // its PTX, if any, holds the other kernels
	}
	if out.definitions == nil {
		out.definitions = ptx.ReadDefinitions(out.PTX)
	}
	for name, kernel := range b.Kernels {
		if digest := out.definitions.Digest(kernel.Symbol); digest != "" {
			kernel.Code = hash(digest, assemblerOptions(unit.Options), out.settings)
			b.Kernels[name] = kernel
		}
	}
}

// assemblerOptions picks the options that can change a kernel's results without changing its PTX.
func assemblerOptions(options []string) (picked []string) {
	for i, option := range options {
		isValue := i > 0 && !strings.Contains(options[i-1], "=") && strings.Contains(options[i-1], "ptxas")
		if isValue || strings.Contains(option, "ptxas") || strings.Contains(option, "fmad") {
			picked = append(picked, option)
		}
	}
	return picked
}
