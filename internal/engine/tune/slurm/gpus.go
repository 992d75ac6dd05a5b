package slurm

import (
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/lazy"
)

// gpuResource matches a list of resources that has a GPU, or a share of one.
var gpuResource = lazy.Regexp(`(^|,)(gres[/:])?(gpu|shard|mps)([:=,]|$)`)

// withGPUs adds a request for so many GPUs to sbatch's options, unless they settle that themselves.
func withGPUs(options []string, count int) []string {
	if count == 0 || slices.ContainsFunc(options, func(o string) bool { return strings.HasPrefix(o, "--gpus") || strings.HasPrefix(o, "-G") }) {
		return options
	}
	gres := lastValue(options, "--gres")
	if gres == "none" || gpuResource().MatchString(gres+","+lastValue(options, "--tres-per-task")) {
		return options
	}
	// sbatch takes only the last --gres, so this one repeats the user's resources.
	return append(slices.Clone(options), "--gres="+strings.TrimPrefix(fmt.Sprint(gres, ",gpu:", count), ","))
}

func lastValue(options []string, flag string) (value string) {
	for i, option := range options {
		if joined, found := strings.CutPrefix(option, flag+"="); found {
			value = joined
		} else if option == flag && i+1 < len(options) {
			value = options[i+1]
		}
	}
	return value
}
