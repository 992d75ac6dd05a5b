// Kerf is a workbench for CUDA kernels: it compiles, checks, times and tunes them.
package main

import (
	"os"

	"kerf/internal/cli"
)

func main() { os.Exit(cli.Main()) }
