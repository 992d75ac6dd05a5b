package cpu

import (
	"fmt"

	"kerf/internal/device"
)

func (e *emulator) Launch(l *device.Launch) error { return e.launch(l, nil) }

func (e *emulator) launch(l *device.Launch, o *observer) error {
	k := l.Kernel.(*kernel)
	perSM, err := k.BlocksPerSM(l)
	if err != nil {
		return err
	}
	capacity := perSM * e.card.SMs
	if err := k.checkGrid(l, capacity); err != nil {
		return err
	}
	parameters, err := k.packArguments(l.Args)
	if err != nil {
		return err
	}
	g := newGrid(e, k, l, parameters, capacity)
	g.observer = o
	if l.Cooperative {
		// Cooperative groups keep the grid's barrier here.
		workspace, err := e.allocate(256)
		if err != nil {
			return err
		}
		g.workspace = workspace.start
		defer e.Free(device.Ptr(workspace.start)) // it cannot fail: the memory is not mapped
	}
	return g.run()
}

func (k *kernel) refuse(format string, args ...any) error {
	return device.Errorf(device.Refused, "cannot launch %s: %s", k.name(), fmt.Sprintf(format, args...))
}

func triple(d device.Dim3) string { return fmt.Sprintf("(%d, %d, %d)", d[0], d[1], d[2]) }

func (k *kernel) checkShape(what string, shape, limit device.Dim3) error {
	for axis, size := range shape {
		if size < 1 || size > limit[axis] {
			return k.refuse("the %s is %s, and its %c must be from 1 to %d", what, triple(shape), "xyz"[axis], limit[axis])
		}
	}
	return nil
}

func (k *kernel) checkBlock(l *device.Launch) error {
	limits, needs := k.card(), k.Resources()
	if err := k.checkShape("block", l.Block, limits.MaxBlock); err != nil {
		return err
	}
	required, fixed := k.entry.source.Directives["reqntid"]
	switch {
	case l.Block.Count() > needs.MaxThreads:
		return k.refuse("the block has %d threads, and the limit is %d", l.Block.Count(), needs.MaxThreads)
	case fixed && dimensions(required) != l.Block:
		return k.refuse("the block is %s, and the kernel requires %s", triple(l.Block), triple(dimensions(required)))
	case l.SharedBytes < 0 || l.SharedBytes > limits.SharedPerBlock-needs.SharedBytes:
		return k.refuse("it has %d bytes of static and %d of dynamic shared memory, and the limit is %d", needs.SharedBytes, l.SharedBytes, limits.SharedPerBlock)
	}
	return nil
}

func (k *kernel) checkGrid(l *device.Launch, capacity int) error {
	if err := k.checkShape("grid", l.Grid, k.card().MaxGrid); err != nil {
		return err
	}
	if err := k.checkCluster(l); err != nil {
		return err
	}
	if l.Cooperative && l.Grid.Count() > capacity {
		return k.refuse("a cooperative grid must fit on the device at once: it has %d blocks, and %d fit", l.Grid.Count(), capacity)
	}
	return nil
}

// clusterShape is the launch's, or else the one that the kernel requires.
func (k *kernel) clusterShape(l *device.Launch) device.Dim3 {
	if l.Cluster != (device.Dim3{}) {
		return l.Cluster
	}
	return dimensions(k.entry.source.Directives["reqnctapercluster"])
}

func (k *kernel) checkCluster(l *device.Launch) error {
	shape, directives := k.clusterShape(l), k.entry.source.Directives
	if err := k.checkShape("cluster", shape, device.Dim3{device.LargestCluster, device.LargestCluster, device.LargestCluster}); err != nil {
		return err
	}
	most := device.LargestCluster
	if k.card().CC < 90 {
		most = 1
	} else if ranks := directives["maxclusterrank"]; len(ranks) == 1 {
		most = min(most, ranks[0])
	}
	switch required, fixed := directives["reqnctapercluster"]; {
	case fixed && dimensions(required) != shape:
		return k.refuse("the cluster is %s, and the kernel requires %s", triple(shape), triple(dimensions(required)))
	case shape.Count() > most:
		return k.refuse("the cluster has %d blocks, and the limit is %d", shape.Count(), most)
	case l.Grid[0]%shape[0]+l.Grid[1]%shape[1]+l.Grid[2]%shape[2] != 0:
		return k.refuse("the grid is %s, and must be a multiple of the cluster, %s", triple(l.Grid), triple(shape))
	case shape.Count() > 1 && len(k.shared.windows) > 1<<(rankShift-sharedWindowBits):
		return unsupported(k.module.functionLine(k.entry.source), "so many shared variables in a cluster")
	}
	return nil
}

func (k *kernel) packArguments(args [][]byte) ([]byte, error) {
	params := k.entry.source.Params
	if len(args) < len(params) {
		return nil, k.refuse("it takes %d arguments, and got %d", len(params), len(args))
	}
	packed := alignedBytes(int(k.parameters.size))
	for i, v := range params {
		if int64(len(args[i])) < v.Size {
			return nil, k.refuse("argument %d needs %d bytes, and has %d", i+1, v.Size, len(args[i]))
		}
		copy(packed[k.parameters.offsets[v]:][:v.Size], args[i])
	}
	return packed, nil
}
