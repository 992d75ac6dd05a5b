package trial

import (
	"cmp"
	"fmt"

	"kerf/internal/base/human"
	"kerf/internal/device"
)

func refuse(format string, args ...any) error { return device.Errorf(device.Refused, format, args...) }

// fit chooses among grids by occupancy, and names the limit that a launch is
// over. The driver would only say "invalid argument".
func fit(l *device.Launch, grids []device.Dim3, info device.Info) error {
	if err := fitBlock(l, info); err != nil {
		return err
	}
	if len(grids) > 1 || l.Cooperative {
		resident, err := l.Kernel.BlocksPerSM(l)
		if err != nil {
			return err
		}
		l.Grid = grids[min(max(resident, 1), len(grids))-1]
		if err := fitSizes("grid", l.Grid, info.MaxGrid); err == nil && l.Cooperative && l.Grid.Count() > resident*info.SMs {
			return refuse("a cooperative grid of %s is over the limit of %s (%d on each of %d SMs): use blocks_per_sm * device.sms",
				human.Of(l.Grid.Count(), "block"), human.Count(resident*info.SMs), resident, info.SMs)
		}
	}
	if err := fitSizes("grid", l.Grid, info.MaxGrid); err != nil {
		return err
	}
	return fitCluster(l, info)
}

// CheckShapes names the limit that a launch is over, as far as that can be told without loading its kernel.
func CheckShapes(calls []Call, info device.Info) error {
	for _, c := range calls {
		l := &device.Launch{Grid: c.Shape.Grids[0], Block: c.Shape.Block, Cluster: c.Shape.Cluster}
		if err := cmp.Or(fitThreads(l.Block, info), fitSizes("grid", l.Grid, info.MaxGrid), fitCluster(l, info)); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}

func fitSizes(key string, sizes, limits device.Dim3) error {
	for axis, size := range sizes {
		name := fmt.Sprintf("%s.%c", key, "xyz"[axis])
		if size == 0 {
			return refuse("%s is 0, and must be at least 1: when skips a launch that has nothing to do", name)
		}
		if size > limits[axis] {
			return refuse("%s is %s, over the limit of %s", name, human.Count(size), human.Count(limits[axis]))
		}
	}
	return nil
}

func fitThreads(block device.Dim3, info device.Info) error {
	if threads := float64(block[0]) * float64(block[1]) * float64(block[2]); threads > float64(info.ThreadsPerBlock) {
		return refuse("a block of %.0f threads is over the limit of %d threads per block", threads, info.ThreadsPerBlock)
	}
	return fitSizes("block", block, info.MaxBlock)
}

func fitBlock(l *device.Launch, info device.Info) error {
	if err := fitThreads(l.Block, info); err != nil {
		return err
	}
	needs := l.Kernel.Resources()
	if threads := l.Block.Count(); threads > needs.MaxThreads {
		const lanes = 32
		why := "its __launch_bounds__"
		if needs.MaxThreads >= lanes*device.WarpsByRegisters(needs.Registers) {
			why = fmt.Sprintf("its %d registers per thread", needs.Registers)
		}
		return refuse("a block of %d threads is over this kernel's limit of %d, set by %s", threads, needs.MaxThreads, why)
	}
	if shared := needs.SharedBytes + l.SharedBytes; shared > info.SharedPerBlock {
		return refuse("%s bytes of shared memory (%s of them static) are over the limit of %s per block",
			human.Count(shared), human.Count(needs.SharedBytes), human.Count(info.SharedPerBlock))
	}
	return nil
}

func fitCluster(l *device.Launch, info device.Info) error {
	if l.Cluster == (device.Dim3{}) {
		return nil
	}
	if info.CC < 90 {
		return device.Errorf(device.Unsupported, "clusters need sm_90 or later, and %s is %s", info.Name, info.Arch)
	}
	if err := fitSizes("cluster", l.Cluster, device.Dim3{device.LargestCluster, device.LargestCluster, device.LargestCluster}); err != nil {
		return err
	}
	if l.Cluster.Count() > device.LargestCluster {
		return refuse("a cluster of %d blocks is over the limit of %d", l.Cluster.Count(), device.LargestCluster)
	}
	for axis, size := range l.Cluster {
		if l.Grid[axis]%size != 0 {
			return refuse("grid.%c is %d, and must be a multiple of the cluster's %d", "xyz"[axis], l.Grid[axis], size)
		}
	}
	return nil
}
